#pragma once

// What the solver benchmarks share: their problems, and how they time and check a contender.

#include <algorithm>
#include <cmath>
#include <random>
#include <string>

#include <refrain/algorithms/poisson.hpp>
#include <refrain/core/error.hpp>

#include "contender.hpp"
#include "timing.hpp"

namespace refrain::perf {

/// With few enough iterations that the residual stays well above rounding, so that rows can be
/// compared.
inline Problem poisson_problem(Index side) {
  const Index iterations = side <= 32     ? 2 * side - 4
                           : side >= 4000 ? 40
                                          : std::min<Index>(2 * side, 200);
  Problem problem{poisson2d(side), std::vector<double>(side * side), iterations};
  std::mt19937_64 random(1);
  for (double& value : problem.b) value = std::uniform_real_distribution<>(-1, 1)(random);
  return problem;
}

/// |b - A x|, by a plain loop that shares nothing with the contenders.
inline double residual_norm(const Problem& problem, const std::vector<double>& x) {
  double squares = 0;
  for (Index i = 0; i < problem.a.rows; ++i) {
    double r = problem.b[i];
    for (int k = problem.a.offsets[i]; k < problem.a.offsets[i + 1]; ++k)
      r -= problem.a.values[k] * x[problem.a.column_indices[k]];
    squares += r * r;
  }
  return std::sqrt(squares);
}

struct Timed {
  /// The median of a whole solve.
  double microseconds;
  double residual;
};

/// Throws unless every solve takes the problem's iterations.
inline Timed time_solves(SetUp set_up, const Problem& problem, double seconds) {
  const std::unique_ptr<Contender> contender = set_up(problem);
  const auto solve = [&] {
    if (const Index done = contender->solve(); done != problem.iterations)
      throw Error("a solve took " + std::to_string(done) + " iterations, not " +
                  std::to_string(problem.iterations));
  };
  const double microseconds = median_microseconds(seconds, [&] { contender->reset(); }, solve);
  return {microseconds, residual_norm(problem, contender->answer())};
}

/// Contenders differ only in the order of their sums.
inline void check_agreement(const std::string& name, double residual, double expected) {
  if (!(std::fabs(residual - expected) <= 1e-6 * expected))
    throw Error(name + " ended at a residual of " + detail::to_text(residual) +
                ", but its baseline at " + detail::to_text(expected));
}

}  // namespace refrain::perf
