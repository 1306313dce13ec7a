// Compares the results and the host speed of ParticleSwarm with pagmo's generational PSO. Both get
// the same functions, boxes, settings and number of evaluations.

#include <CLI/CLI.hpp>
#include <pagmo/algorithms/pso_gen.hpp>
#include <pagmo/population.hpp>
#include <pagmo/problem.hpp>

#include <algorithm>
#include <chrono>
#include <cmath>

#include <refrain/refrain.hpp>

#include "../cli/standard_functions.hpp"
#include "guarded_main.hpp"
#include "report.hpp"

namespace refrain::perf {
namespace {

using standard::Function;
using Options = SwarmOptions<double>;

struct Outcome {
  double value;
  Index evaluations;
};

/// A function and its box, in the form that pagmo asks for.
struct PagmoProblem {
  Function function;
  pagmo::vector_double lower, upper;

  pagmo::vector_double fitness(const pagmo::vector_double& x) const {
    return {function(detail::SoloTeam<OpenMP::Memory>(0), {x.data(), static_cast<int>(x.size())})};
  }
  std::pair<pagmo::vector_double, pagmo::vector_double> get_bounds() const {
    return {lower, upper};
  }
};

Outcome run_pagmo(Function function, const Options& options) {
  constexpr unsigned with_inertia = 1, global = 1, ring = 2, neighbours = 2;
  const auto seed = static_cast<unsigned>(options.seed);
  const pagmo::pso_gen pso(static_cast<unsigned>(options.stop.max_iterations), options.inertia,
                           options.cognitive, options.social, options.max_velocity, with_inertia,
                           options.topology == Topology::global ? global : ring, neighbours, false,
                           ~seed);  // the population's seed would repeat its draws
  const pagmo::population first(PagmoProblem{function, options.lower, options.upper},
                                options.particles, seed);
  const pagmo::population last = pso.evolve(first);
  return {last.champion_f().front(), static_cast<Index>(last.get_problem().get_fevals())};
}

Outcome run_refrain(const OpenMP& space, Function function, const Options& options) {
  const SwarmResult result = ParticleSwarm(space, options).minimize(function);
  return {result.value, result.evaluations};
}

/// The best values over the seeds, in order, and what they cost.
struct Sample {
  std::vector<double> values;
  double nanoseconds_per_evaluation = 0;

  double quartile(std::size_t k) const { return values[(values.size() - 1) * k / 4]; }
};

template <class Run>
Sample sample(Options options, int seeds, const Run& run) {
  using Clock = std::chrono::steady_clock;
  const Index evaluations = options.particles * (options.stop.max_iterations + 1);
  Sample result;
  std::vector<double> times;
  for (int seed = 1; seed <= seeds; ++seed) {
    options.seed = seed;
    const Clock::time_point start = Clock::now();
    const Outcome outcome = run(options);
    times.push_back(std::chrono::duration<double, std::nano>(Clock::now() - start).count());
    if (outcome.evaluations != evaluations)
      throw Error("a run made " + std::to_string(outcome.evaluations) + " evaluations, not " +
                  std::to_string(evaluations));
    result.values.push_back(outcome.value);
  }
  std::ranges::sort(result.values);
  std::ranges::sort(times);
  result.nanoseconds_per_evaluation = times[times.size() / 2] / static_cast<double>(evaluations);
  return result;
}

/// What Wilcoxon's rank-sum test says of Refrain's values, at the 1% level.
const char* verdict(const Sample& ours, const Sample& theirs) {
  double losses = 0;
  for (const double a : ours.values)
    for (const double b : theirs.values) losses += a > b ? 1 : a == b ? 0.5 : 0;
  const auto n = static_cast<double>(ours.values.size());
  const double z = (losses - n * n / 2) / std::sqrt(n * n * (2 * n + 1) / 12);
  return z > 2.576 ? "worse" : z < -2.576 ? "better" : "alike";
}

void compare(const standard::Problem& problem, int dimensions, Options options, int seeds) {
  options.lower.assign(dimensions, problem.lower);
  options.upper.assign(dimensions, problem.upper);
  const auto on = [&](const OpenMP& space) {
    return sample(options, seeds,
                  [&](const Options& one) { return run_refrain(space, problem.function, one); });
  };
  const Sample theirs =
      sample(options, seeds, [&](const Options& one) { return run_pagmo(problem.function, one); });
  const Sample serial = on(OpenMP({.threads = 1})), ours = on(OpenMP{});
  if (serial.values != ours.values) throw Error("the number of threads changed a result");

  const std::string row = std::string(problem.name) + ", " + std::to_string(dimensions) +
                          (options.topology == Topology::global ? ", global" : ", ring");
  const auto figure = [&](const char* column, const auto& value) {
    report("quality", row, column, value);
  };
  figure("Refrain", ours.quartile(2));
  figure("pagmo", theirs.quartile(2));
  figure("Its lower quartile", theirs.quartile(1));
  figure("Its upper quartile", theirs.quartile(3));
  figure("Verdict", verdict(ours, theirs));
  figure("pagmo, ns", theirs.nanoseconds_per_evaluation);
  figure("Speed-up on one thread",
         theirs.nanoseconds_per_evaluation / serial.nanoseconds_per_evaluation);
  figure("On all", theirs.nanoseconds_per_evaluation / ours.nanoseconds_per_evaluation);
}

int run(int count, char** words) {
  Options options;
  int seeds = 25;
  CLI::App app("Compares ParticleSwarm with pagmo's pso_gen.");
  const auto add_count = [&](const char* flag, auto& value, const char* help) {
    app.add_option(flag, value, help)->check(CLI::PositiveNumber)->capture_default_str();
  };
  add_count("--seeds", seeds, "How many runs of each");
  add_count("--particles", options.particles, "The size of a swarm");
  add_count("--iterations", options.stop.max_iterations, "The length of a run");
  CLI11_PARSE(app, count, words);

  runs("host", OpenMP::available());
  for (const Topology topology : {Topology::global, Topology::ring}) {
    options.topology = topology;
    for (const auto& problem : standard::problems)
      for (const int dimensions : {10, 30}) compare(problem, dimensions, options, seeds);
  }
  return 0;
}

}  // namespace
}  // namespace refrain::perf

int main(int count, char** words) {
  return refrain::perf::guarded_main(refrain::perf::run, count, words);
}
