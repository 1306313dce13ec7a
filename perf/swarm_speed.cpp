// Times a particle swarm on Rastrigin's function on a GPU, beside two hand-written kernels.

#include <CLI/CLI.hpp>

#include <cmath>
#include <functional>

#include <refrain/refrain.hpp>

#include "../cli/standard_functions.hpp"
#include "guarded_main.hpp"
#include "report.hpp"
#include "swarm_baseline.hpp"
#include "timing.hpp"

namespace refrain::perf {

using standard::Rastrigin;

/// The same function as most users would first write it.
struct PlainRastrigin {
  REFRAIN_FUNCTION double operator()(const Position<double>& x) const {
    double sum = 0;
    for (const double xd : x) sum += xd * xd + 10 * (1 - std::cos(2 * std::numbers::pi * xd));
    return sum;
  }
};

namespace {

/// Runs a swarm from the start, and gives its best value.
using Minimize = std::function<double()>;

struct Row {
  const char* name;
  Minimize (*set_up)(const SwarmOptions<double>&);
};

Minimize two_kernels(const SwarmOptions<double>& options) {
  return [swarm = std::make_shared<TwoKernelSwarm>(options)] { return swarm->minimize(); };
}

template <class F, class Space>
Minimize refrain_on(const Space& space, const SwarmOptions<double>& options) {
  return [swarm = std::make_shared<ParticleSwarm<Space>>(space, options)] {
    return swarm->minimize(F{}).value;
  };
}

template <class F>
Minimize on_stream(const SwarmOptions<double>& options) {
  return refrain_on<F>(Cuda{}, options);
}

template <class F, Lowering lowering>
Minimize lowered(const SwarmOptions<double>& options) {
  return refrain_on<F>(CudaGraph({.lowering = lowering}), options);
}

/// The first is the baseline.
constexpr Row rows[] = {
    {"two kernels, two waits", two_kernels},
    {"team objective, `Cuda`", on_stream<Rastrigin>},
    {"team objective, `graph`", lowered<Rastrigin, Lowering::graph>},
    {"team objective, `automatic`", lowered<Rastrigin, Lowering::automatic>},
    {"plain objective, `Cuda`", on_stream<PlainRastrigin>},
    {"plain objective, `graph`", lowered<PlainRastrigin, Lowering::graph>},
    {"plain objective, `automatic`", lowered<PlainRastrigin, Lowering::automatic>}};

struct Size {
  int particles, dimensions;
};
constexpr Size sizes[] = {{256, 2}, {1024, 8}, {1024, 32}, {65536, 32}};

SwarmOptions<double> options_for(Size size, Index iterations) {
  return {.lower = std::vector(size.dimensions, -5.12),
          .upper = std::vector(size.dimensions, 5.12),
          .particles = size.particles,
          .seed = 1,
          .stop = {.max_iterations = iterations}};
}

/// A swarm amplifies rounding, so only a short run can be compared.
void check_against_baseline(const Row& row, Size size) {
  const SwarmOptions<double> options = options_for(size, 15);
  const double value = row.set_up(options)(), expected = two_kernels(options)();
  if (!(std::fabs(value - expected) <= 1e-8 * (1 + expected)))
    throw Error(std::string(row.name) + " reached " + detail::to_text(value) +
                ", but the baseline " + detail::to_text(expected));
}

int run(int count, char** words) {
  double seconds = 0.3;
  int iterations = 1000;
  CLI::App app("Times a particle swarm on Rastrigin's function.");
  app.add_option("--seconds", seconds, "How long to time each figure")->capture_default_str();
  app.add_option("--iterations", iterations, "The length of a run")
      ->check(CLI::PositiveNumber)
      ->capture_default_str();
  CLI11_PARSE(app, count, words);

  if (!runs("gpu", CudaGraph::available())) return 0;
  for (const Row& row : rows) {
    for (const Size size : sizes) {
      check_against_baseline(row, size);
      const Minimize minimize = row.set_up(options_for(size, iterations));
      report("swarm", row.name,
             std::to_string(size.particles) + " x " + std::to_string(size.dimensions),
             median_microseconds(seconds, [] {}, minimize) / iterations);
    }
  }
  return 0;
}

}  // namespace
}  // namespace refrain::perf

int main(int count, char** words) {
  return refrain::perf::guarded_main(refrain::perf::run, count, words);
}
