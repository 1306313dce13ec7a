// What goes wrong on one rank ends the call on every rank, with the cause, and the space goes on.

#include <future>
#include <new>
#include <optional>
#include <ranges>

#include "ranks_support.hpp"

using test::from_last, test::is_last;

namespace {

struct NoState {};

/// The identity, which throws at its `left`-th product.
rf::HostOperator<double> failing_after(Index rows, const std::shared_ptr<int>& left) {
  return {rows, [left](std::span<const double> in, std::span<double> out) {
            if (--*left == 0) throw std::runtime_error("the factorisation broke");
            std::ranges::copy(in, out.begin());
          }};
}

}  // namespace

TEST_CASE_TEMPLATE("bad input on one rank reaches all", Space, ALL_SPACES) {
  const rf::Mpi<Space> space = test::world<Space>();
  const test::Rows good(rf::tridiagonal(31), space.share(31));
  const auto spoiled = [&](const auto& spoil) {
    test::Rows rows = good;
    if (is_last()) spoil(rows);
    return rows.on(space);
  };
  CHECK_ERROR(spoiled([](test::Rows& rows) { rows.columns.back() = 31; }),
              from_last("DistributedMatrix: row 30 (counting from 0) has column 31"));
  CHECK_ERROR(spoiled([](test::Rows& rows) { rows.columns.back() = -1; }), "has column -1");
  CHECK_ERROR(spoiled([](test::Rows& rows) { rows.offsets.clear(); }),
              from_last("DistributedMatrix: the offsets need rows + 1 elements"));
  CHECK_ERROR(spoiled([](test::Rows& rows) { rows.values.pop_back(); }), "columns but");

  const auto singular = spoiled([](test::Rows& rows) { rows.values.back() = 0; });
  CHECK_ERROR(rf::Jacobi(space, singular), from_last("Jacobi: the diagonal entry of row 30 ("));
  CHECK_ERROR(rf::Chebyshev(space, singular),
              from_last("Chebyshev: the diagonal entry of row 30 ("));
  CHECK_ERROR(rf::BlockJacobi(space, singular),
              from_last("BlockJacobi: the diagonal block of rows 30 to 30 ("));

  const auto a = good.on(space);
  const auto b = test::upload(space, Doubles(a.rows(), 1)),
             x = test::upload(space, Doubles(a.rows()));
  const auto longer = test::upload(space, Doubles(a.rows() + (is_last() ? 1 : 0)));
  rf::ConjugateGradient cg(space, a, rf::Jacobi(space, a));
  CHECK_ERROR(a.apply(space, b, longer), from_last("DistributedMatrix: the matrix has"));
  CHECK_ERROR(a.update(space, is_last() ? b : test::upload(space, good.values)),
              "the matrix was built from");
  CHECK_ERROR(cg.solve(b, longer), from_last("ConjugateGradient: the matrix has"));
  CHECK_ERROR(cg.solve(b, x, {.rtol = is_last() ? -1 : 1e-8}),
              from_last("ConjugateGradient: rtol"));
  if (space.size() > 1)
    CHECK_ERROR(cg.solve(b, x, {.max_iterations = is_last() ? 3 : 4}),
                "every rank needs the same options");
  const auto complain = [](const rf::SolveProgress& seen) {
    if (is_last() && seen.iterations > 0) throw std::runtime_error("the log is full");
    return true;
  };
  CHECK_ERROR(cg.solve(b, x, {}, {2, complain}), from_last("the log is full"));

  const auto read_then_solve = [&] {
    if (is_last()) rf::read_matrix_market("no such file.mtx");
    return cg.solve(b, x);
  };
  CHECK_ERROR(space.collectively(read_then_solve), from_last("no such file.mtx"));
  CHECK(space.collectively([&] { return cg.solve(b, x); }).status == rf::SolveStatus::converged);

  const auto poisoned = test::upload(space, Doubles(a.rows(), is_last() ? NAN : 1));
  CHECK(cg.solve(poisoned, x).status == rf::SolveStatus::non_finite);
}

TEST_CASE("a bad policy on one rank ends a reduction or a scan on all") {
  const auto space = test::world<rf::OpenMP>();
  const Index count = is_last() ? -1 : 1;
  const auto add = REFRAIN_LAMBDA(Index, int& sum) { ++sum; };
  const auto pass = REFRAIN_LAMBDA(Index, int& sum, bool) { ++sum; };
  int total = 0;
  const test::Scalar<rf::OpenMP, int> cell(space, "cell");
  CHECK_ERROR(rf::parallel_reduce(space, "a", count, add, total), from_last("parallel_reduce"));
  CHECK_ERROR(rf::parallel_scan(space, "b", count, pass, total), from_last("parallel_scan"));
  CHECK_ERROR(rf::record(space, "c", [&] { rf::parallel_reduce(space, "d", count, add, cell); }),
              from_last("parallel_reduce"));
  rf::parallel_reduce(space, "e", 1, add, total);
  CHECK(total == space.size());
}

TEST_CASE("a rank that fails in mid-solve still serves its neighbours until all have heard") {
  const auto space = test::world<rf::OpenMP>();
  const auto a = test::Rows(rf::tridiagonal(60), space.share(60)).on(space);
  const auto b = test::upload(space, Doubles(a.rows(), 1)),
             x = test::upload(space, Doubles(a.rows()));
  const auto left = std::make_shared<int>(is_last() ? 3 : -1);
  rf::ConjugateGradient cg(space, a, failing_after(a.rows(), left));
  CHECK_ERROR(cg.solve(b, x), from_last("the factorisation broke"));
  CHECK(cg.solve(b, x).status == rf::SolveStatus::converged);
}

TEST_CASE("a kernel's fault before an exchange reaches all") {
  const auto space = test::world<rf::Checked>();
  const auto a = test::Rows(rf::tridiagonal(60), space.share(60)).on(space);
  const test::Vector<rf::Checked, double> in(space, "in", a.rows()), out(space, "out", a.rows());
  const test::Scalar<rf::Checked, NoState> state(space, "state");
  const auto fill = REFRAIN_LAMBDA(Index i, const NoState&) { in(i) = 1; };
  const rf::Recording multiply = rf::record(space, "multiply", [&] { a.apply(space, in, out); });
  const auto run_over = [&](Index count) {
    rf::run(space, state, rf::sequence(rf::for_step("fill", count, fill), multiply));
  };
  CHECK_ERROR(run_over(a.rows() + (is_last() ? 1 : 0)), "View \"in\"");
  run_over(a.rows());
  CHECK(test::joined(test::download(space, out)).back() == 1);
}

TEST_CASE("ranks leave a scope together, even if some swallow its error") {
  const auto space = test::world<rf::OpenMP>();
  const auto work = [&] {
    if (is_last()) throw std::bad_alloc();
    for (int twice = 0; twice < 2; ++twice)
      CHECK_ERROR(space.collectively([] {}), "the host has no memory left");
  };
  CHECK_ERROR(space.collectively(work), from_last("the host has no memory left"));
  const auto everywhere = [] { throw std::runtime_error("the same"); };
  CHECK(test::error_from([&] { space.collectively(everywhere); }) == "the same");
}

TEST_CASE("what throws in a recording fails the collective calls after it, on every rank") {
  const auto space = test::world<rf::OpenMP>();
  const test::Scalar<rf::OpenMP, int> total(space, "total");
  const auto count = [&](Index n) {
    rf::parallel_reduce(space, "count", n, REFRAIN_LAMBDA(Index, int& sum) { ++sum; }, total);
  };
  const rf::Recording reading = rf::record(space, "reading", [&] {
    rf::host_task(space, "read", [] {
      if (is_last()) throw rf::Error("no such file");
    });
  });
  const rf::Recording sums = rf::record(space, "sums", [&] { count(1), count(2); });
  const rf::Recording step = rf::record(space, "step", [&] {
    reading.launch();
    rf::run(space, total, rf::update_step("clear", [](int& sum) { sum = 0; }));
    sums.launch();
  });
  CHECK_ERROR(step.launch(), "no such file");
  count(10);
  CHECK(total.get() == 10 * space.size());
}

TEST_CASE("a rank that leaves makes the others throw, and waits for none of them") {
  std::optional space = test::world<rf::OpenMP>();
  const std::string complaint = "rank " + std::to_string(space->size() - 1) + " has left";
  if (is_last()) {
    space.reset();
  } else {
    int total = 0;
    const auto add = REFRAIN_LAMBDA(Index, int& sum) { ++sum; };
    CHECK_ERROR(rf::parallel_reduce(*space, "lone", 1, add, total), complaint);
    CHECK_ERROR(space->collectively([] {}), complaint);
  }
  MPI_Barrier(MPI_COMM_WORLD);
  CHECK(test::world<rf::OpenMP>().collectively([] { return 7; }) == 7);
}

TEST_CASE("MPI's own errors, and a thread that MPI was not started for, are thrown") {
  const auto space = test::world<rf::OpenMP>();
  std::array<std::byte, 1> byte{};
  CHECK_ERROR(space.detail_ranks().transport().broadcast(byte, space.size()), "a broadcast failed");
  int level = 0;
  MPI_Query_thread(&level);
  if (level >= MPI_THREAD_SERIALIZED) return;
  std::async(std::launch::async, [&] {
    CHECK_ERROR(space.collectively([] {}), "only the thread that started MPI may use it");
    CHECK_ERROR(test::world<rf::OpenMP>(), "MPI_THREAD_MULTIPLE");
    CHECK_ERROR(space.collectively([&] { space.collectively([] {}); }), "only the thread");
  }).get();
  bool ran = false;
  rf::parallel_for(space, "after a refused call", 1, [&](Index) { ran = true; });
  CHECK(ran);
  space.collectively([] {});
}

TEST_CASE("a rank that cannot convert its indices leaves no other waiting") {
  const auto space = test::world<rf::OpenMP>();
  const test::Rows rows(rf::tridiagonal(31), space.share(31));
  const auto narrow = std::views::transform(rows.columns, [](Index column) {
    if (is_last()) throw std::bad_alloc();
    return static_cast<int>(column);
  });
  CHECK_ERROR(rf::DistributedMatrix(space, rows.offsets, narrow, rows.values),
              from_last("the host has no memory left"));
  space.collectively([] {});
}
