// Times Jacobi CG on 3-D Poisson over the ranks that mpirun starts, with a thread each, beside one
// process with as many threads and beside PETSc. Start it with --bind-to none, so that rank 0 may
// use every core while the others sleep.

#include "ranks.hpp"

#include <CLI/CLI.hpp>

#include <chrono>
#include <cmath>
#include <numeric>
#include <thread>

#include <refrain/mpi.hpp>

#include "guarded_main.hpp"
#include "memory_use.hpp"
#include "report.hpp"

namespace refrain::perf {
namespace {

using Ranks = Mpi<OpenMP>;
using Vector = View<double*, OpenMPMemory>;

template <class Space, class Matrix>
class RefrainCg final : public Contender {
 public:
  RefrainCg(const Space& space, const Matrix& a, Index iterations)
      : space_(space),
        b_(space, "b", a.rows()),
        x_(space, "x", a.rows()),
        cg_(space, a, Jacobi(space, a), {.rtol = 0, .max_iterations = iterations}) {
    deep_copy(space, b_, 1.0);
  }

  void reset() override { deep_copy(space_, x_, 0.0); }
  Index solve() override { return cg_.solve(b_, x_).iterations; }
  std::vector<double> answer() override { return detail::download(space_, x_); }

 private:
  Space space_;
  Vector b_, x_;
  ConjugateGradient<Space, Matrix, Jacobi<double, OpenMPMemory>> cg_;
};

template <class Space, class Matrix>
std::unique_ptr<Contender> refrain_cg(const Space& space, const Matrix& a, Index iterations) {
  return std::make_unique<RefrainCg<Space, Matrix>>(space, a, iterations);
}

Slab slab_of(const Ranks& ranks, Index side, Index iterations) {
  const detail::Laplacian a("poisson3d", 3, side);
  const Range own = ranks.share(a.rows());
  Slab slab{.iterations = iterations};
  slab.b.assign(own.end - own.begin, 1);
  slab.columns.reserve(slab.b.size() * a.longest_row());
  slab.values.reserve(slab.b.size() * a.longest_row());
  for (Index i = own.begin; i < own.end; ++i) {
    a.row(i, [&](Index column, double value) {
      slab.columns.push_back(column);
      slab.values.push_back(value);
    });
    slab.offsets.push_back(std::ssize(slab.values));
  }
  return slab;
}

/// A barrier that leaves the cores to whoever still works.
void sleep_until_all_are_here() {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Ibarrier(MPI_COMM_WORLD, &request);
  for (int done = 0; done == 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE))
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  MPI_Barrier(MPI_COMM_WORLD);
}

struct Row {
  const char* name;
  /// Null on the ranks that take no part.
  std::unique_ptr<Contender> contender;
  std::vector<double> milliseconds = {};

  void time_a_solve() {
    if (contender) contender->reset();
    sleep_until_all_are_here();
    if (!contender) return;
    const double start = MPI_Wtime();
    const Index iterations = contender->solve();
    milliseconds.push_back(1e3 * (MPI_Wtime() - start) / static_cast<double>(iterations));
  }

  double sum_of_x(const Ranks& ranks) const {
    const std::vector<double> x = contender ? contender->answer() : std::vector<double>{};
    return ranks.detail_ranks().join(Sum<double>{}, std::reduce(x.begin(), x.end()));
  }
};

/// The seconds of one call, over many.
template <class Work>
double mean_seconds(int calls, const Work& work) {
  work();
  MPI_Barrier(MPI_COMM_WORLD);
  const double start = MPI_Wtime();
  for (int call = 0; call < calls; ++call) work();
  return (MPI_Wtime() - start) / calls;
}

/// What the scaling model is made of: a reduction, and a swap with both neighbours.
void time_messages(const Ranks& ranks) {
  constexpr int calls = 5000;
  detail::mpi::Transport& transport = ranks.detail_ranks().transport();
  const auto swap = [&](std::size_t bytes, int times) {
    std::vector<std::byte> out(bytes), in(2 * bytes);
    return mean_seconds(times, [&] {
      for (const int side : {0, 1}) {
        const int neighbour = (ranks.rank() + ranks.size() + 2 * side - 1) % ranks.size();
        transport.receive(std::span(in).subspan(side * bytes, bytes), neighbour);
        transport.send(out, neighbour);
      }
      transport.complete();
    });
  };
  constexpr std::size_t large = 320'000;
  const double reduction =
      mean_seconds(calls, [&] { ranks.detail_ranks().join(Sum<double>{}, 1.0); });
  const double latency = swap(8, calls), bandwidth = 2 * large / swap(large, calls / 50 + 1);
  if (ranks.rank() != 0) return;
  const std::string column = std::to_string(ranks.size());
  report("rank costs", "a reduction, microseconds", column, 1e6 * reduction);
  report("rank costs", "an 8-byte halo, microseconds", column, 1e6 * latency);
  report("rank costs", "a large halo, GB/s into each rank", column, bandwidth / 1e9);
}

int compare(Index side, Index iterations, int rounds) {
  const Ranks ranks(MPI_COMM_WORLD, OpenMP({.threads = 1}));
  const bool leads = ranks.rank() == 0;
  const double idle = status_bytes("VmRSS:");
  std::vector<Row> rows;
  {
    const Slab slab = slab_of(ranks, side, iterations);
    rows.push_back(
        {"ranks",
         refrain_cg(ranks, DistributedMatrix(ranks, slab.offsets, slab.columns, slab.values),
                    iterations)});
  }
  const double peak = ranks.detail_ranks().join(Max<double>{}, status_bytes("VmHWM:") - idle);
  const std::string column = std::to_string(ranks.size());
  if (leads) report("rank costs", "the most memory of a rank, MB", column, peak / 1e6);
  time_messages(ranks);
  if (rounds == 0) return 0;

  const OpenMP threads({.threads = ranks.size()});
  rows.push_back(
      {"threads",
       leads ? refrain_cg(threads, SparseMatrix(threads, poisson3d(side)), iterations) : nullptr});
#ifdef WITH_PETSC
  rows.push_back({"PETSc", petsc(slab_of(ranks, side, iterations))});
#endif
  for (int round = 0; round < rounds; ++round)
    for (Row& row : rows) row.time_a_solve();
  sleep_until_all_are_here();

  const double expected = rows[0].sum_of_x(ranks);
  for (Row& row : rows) {
    if (!(std::fabs(row.sum_of_x(ranks) / expected - 1) < 1e-8))
      throw Error(std::string(row.name) + " ends at another x");
    if (!leads) continue;
    std::ranges::sort(row.milliseconds);
    report("ranks", column + " cores", row.name, row.milliseconds[rounds / 2]);
  }
  return 0;
}

int run(int count, char** words) {
  CLI::App app("Times Jacobi CG over ranks, beside threads and PETSc. Run it under mpirun.");
  Index side = 200, iterations = 100;
  int rounds = 7;
  app.add_option("--side", side, "Of the cube")->check(CLI::PositiveNumber);
  app.add_option("--iterations", iterations, "Of each solve")->check(CLI::PositiveNumber);
  app.add_option("--rounds", rounds, "The solves of each row; 0 times only messages")
      ->check(CLI::NonNegativeNumber);
  CLI11_PARSE(app, count, words);
  int granted = 0;
  MPI_Init_thread(&count, &words, MPI_THREAD_FUNNELED, &granted);
  const int status = compare(side, iterations, rounds);
  MPI_Finalize();
  return status;
}

}  // namespace
}  // namespace refrain::perf

int main(int count, char** words) {
  return refrain::perf::guarded_main(refrain::perf::run, count, words);
}
