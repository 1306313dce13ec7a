// Times batches of small solves, with Jacobi to a true residual of 1e-8, and of swarms.

#include <CLI/CLI.hpp>

#include <cmath>
#include <numbers>

#include <refrain/refrain.hpp>

#include "guarded_main.hpp"
#include "report.hpp"
#include "timing.hpp"

namespace refrain::perf {

/// Five-point diffusion on a small grid. Each system has its own coefficients, which span up to
/// three decades, its own shift of 1e-4 to 1 and right-hand side, and if `windy` an upwind wind.
/// rivals/batches_in_jax.py has the same.
struct Diffusion {
  int nx, ny;
  bool windy;

  static double draw(std::uint32_t system, std::uint32_t key) {
    std::uint32_t bits = system * 0x9E3779B9U + key * 0x7FEB352DU + 1;
    for (const auto& [shift, factor] : {std::pair{16, 0x85EBCA6BU}, {13, 0xC2B2AE35U}})
      bits = (bits ^ bits >> shift) * factor;
    return (bits ^ bits >> 16) * 0x1p-32;
  }
  int key(int x, int y) const { return 8 + 4 * (y * (nx + 1) + x); }
  double rhs(int system, int i) const { return 2 * draw(system, key(i % nx, i / nx) + 2) - 1; }

  /// Calls `add(column, value)` for each entry of a row, in order.
  template <class Add>
  void row(int system, int i, const Add& add) const {
    const int x = i % nx, y = i / nx;
    const auto link = [&](int dx, int dy) {
      const int vertical = dy != 0 ? 1 : 0;
      const double wind = windy ? 2 * draw(system, 2 + vertical) - 1 : 0;
      const double place = draw(system, key(x + std::max(dx, 0), y + std::max(dy, 0)) + vertical);
      return std::pow(10.0, 3 * draw(system, 0) * (place - 0.5)) + std::fmax(-(dx + dy) * wind, 0);
    };
    const double south = link(0, -1), west = link(-1, 0), east = link(1, 0), north = link(0, 1);
    if (y > 0) add(i - nx, -south);
    if (x > 0) add(i - 1, -west);
    add(i, south + west + east + north + std::pow(10.0, -4 * draw(system, 1)));
    if (x + 1 < nx) add(i + 1, -east);
    if (y + 1 < ny) add(i + nx, -north);
  }
};

struct Rastrigin {
  REFRAIN_FUNCTION double operator()(const Position<double>& x) const {
    double sum = 0;
    for (const double xd : x) sum += xd * xd + 10 * (1 - std::cos(2 * std::numbers::pi * xd));
    return sum;
  }
};

namespace {

using Columns = View<double**, Host, LayoutLeft>;

struct Systems {
  std::vector<int> offsets{0}, columns;
  Columns values, b;

  Systems(const Diffusion& family, int count) : b("b", family.nx * family.ny, count) {
    for (int i = 0; i < b.extent(0); ++i) {
      family.row(0, i, [this](int j, double) { columns.push_back(j); });
      offsets.push_back(static_cast<int>(columns.size()));
    }
    values = Columns("values", columns.size(), count);
    parallel_for(OpenMP{}, "generate", count, [&, this](Index system) {
      const int s = static_cast<int>(system);
      for (int i = 0, k = 0; i < b.extent(0); ++i) {
        family.row(s, i, [&, this](int, double value) { values(k++, s) = value; });
        b(i, s) = family.rhs(s, i);
      }
    });
  }

  void check(const Columns& x) const {
    for (Index s = 0; s < b.extent(1); ++s) {
      double rr = 0, bb = 0;
      for (Index i = 0; i < b.extent(0); ++i) {
        double r = b(i, s);
        for (int k = offsets[i]; k < offsets[i + 1]; ++k) r -= values(k, s) * x(columns[k], s);
        rr += r * r, bb += b(i, s) * b(i, s);
      }
      if (!(rr <= 1.001e-16 * bb)) throw Error("system " + std::to_string(s) + " is not solved");
    }
  }
};

struct Race {
  std::string table, contender;
  double seconds;

  /// The time includes Jacobi's update, but not the packing of the matrices.
  template <class Method, class Space>
  void solve(const Space& space, const std::string& row, const Systems& systems) const {
    const BatchMatrix a(space, detail::upload<int>(space, "offsets", systems.offsets),
                        detail::upload<int>(space, "columns", systems.columns),
                        create_mirror_view_and_copy(space, systems.values));
    const auto b = create_mirror_view_and_copy(space, systems.b);
    const decltype(b) x(space, "x", b.extent(0), b.extent(1));
    const Jacobi m(space, a);
    auto solver = make_solver<Method>(space, a, m);
    solver.tolerate_failures();  // every x is checked below
    const Recording all = record(space, "batch", [&] { m.update(space, a), solver.enqueue(b, x); });
    const double time = median_microseconds(
        seconds, [&] { deep_copy(space, x, 0.0), space.fence(); },
        [&] { all.launch(), space.fence(); });
    systems.check(create_mirror_view_and_copy(space, x));
    double iterations = 0;
    for (const SolveResult& result : solver.results())
      iterations += static_cast<double>(result.iterations);
    show(row, detail::words(b.extent(0), " x ", b.extent(1)), time,
         iterations / static_cast<double>(b.extent(1)));
  }

  template <class Space>
  void minimize(const Space& space, int count) const {
    SwarmBatch swarms(space, count,
                      SwarmOptions<>{.lower = std::vector(8, -5.12),
                                     .upper = std::vector(8, 5.12),
                                     .stop = {.max_iterations = 500}});
    std::vector<SwarmResult<>> results;
    const double time =
        median_microseconds(seconds, [] {}, [&] { results = swarms.minimize(Rastrigin{}); });
    double mean = 0;
    for (const SwarmResult<>& result : results) mean += result.value / count;
    show("swarm", detail::words(count, " swarms"), time, mean);
  }

  void show(const std::string& row, const std::string& column, double time, double mean) const {
    report(table, row + ", " + contender, column, time / 1000);
    if (table == "batches") report("batch checks", row + ", " + contender, column, mean);
  }
};

int run(int count, char** words) {
  std::string processor = "gpu";
  int systems = 10'000, swarms = 1000;
  double seconds = 0.2;
  CLI::App app("Times batches of solves and of swarms.");
  app.add_option("--on", processor)->check(CLI::IsMember({"gpu", "host"}))->capture_default_str();
  app.add_option("--systems", systems)->check(CLI::PositiveNumber)->capture_default_str();
  app.add_option("--swarms", swarms)->check(CLI::PositiveNumber)->capture_default_str();
  app.add_option("--seconds", seconds, "How long to time each figure")->capture_default_str();
  CLI11_PARSE(app, count, words);

  const auto race_all = [&](const auto& space, const Race& race) {
    for (const auto& [nx, ny] : {std::pair{8, 4}, {16, 16}, {32, 32}}) {
      race.solve<methods::Cg>(space, "CG", Systems({nx, ny, false}, systems));
      race.solve<methods::BiCGStab>(space, "BiCGStab", Systems({nx, ny, true}, systems));
    }
    race.minimize(space, swarms);
  };
  if (processor == "host" && runs("host", OpenMP::available())) {
    race_all(OpenMP({.threads = 1}), {"host batches", "one thread", seconds});
    race_all(OpenMP{}, {"host batches", "all threads", seconds});
  }
#ifdef REFRAIN_HAS_CUDA
  if (processor == "gpu" && runs("gpu", CudaGraph::available()))
    race_all(CudaGraph{}, {"batches", "Refrain", seconds});
#endif
  return 0;
}

}  // namespace
}  // namespace refrain::perf

int main(int count, char** words) {
  return refrain::perf::guarded_main(refrain::perf::run, count, words);
}
