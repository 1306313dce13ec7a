#pragma once

// What the solver benchmarks share: their problems, and how they time and check a contender.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string>

#include <refrain/algorithms/sparse/poisson.hpp>
#include <refrain/core/base/error.hpp>

#include "contender.hpp"
#include "report.hpp"
#include "timing.hpp"

namespace refrain::perf {

/// Uniform in [-1, 1), by a hash that rivals/problems.py can repeat.
inline std::vector<double> random_rhs(Index rows) {
  std::vector<double> b(rows);
  for (std::size_t i = 0; i < b.size(); ++i) {
    std::uint64_t bits = i + 1;
    for (int round = 0; round < 3; ++round) {
      bits *= 0x9E3779B97F4A7C15;
      bits ^= bits >> 32;
    }
    b[i] = static_cast<double>(bits >> 11) * 0x1p-52 - 1;
  }
  return b;
}

/// With few enough iterations that the residual stays well above rounding, so that rows can be
/// compared.
inline Problem poisson_problem(Index side) {
  const Index iterations = side <= 32     ? 2 * side - 4
                           : side >= 4000 ? 40
                                          : std::min<Index>(2 * side, 200);
  return {poisson2d(side), random_rhs(side * side), iterations};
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

/// Reports a whole solve's time over its iterations. Reports and gives its residual.
inline double report_cg(const std::string& processor, const std::string& name, SetUp set_up,
                        const Problem& problem, double seconds) {
  const Timed timed = time_solves(set_up, problem, seconds);
  const std::string rows = std::to_string(problem.a.rows);
  report(processor + " cg", name, rows,
         timed.microseconds / static_cast<double>(problem.iterations));
  report("cg residual", name, rows, timed.residual);
  return timed.residual;
}

/// Contenders differ only in the order of their sums.
inline void check_agreement(const std::string& name, double residual, double expected) {
  if (!(std::fabs(residual - expected) <= 1e-6 * expected))
    throw Error(name + " ended at a residual of " + detail::to_text(residual) +
                ", but its baseline at " + detail::to_text(expected));
}

}  // namespace refrain::perf
