#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include <refrain/core/base/portability.hpp>

namespace refrain {

/// The default `rtol`, which suits the solver's type: 1e-8 in double, and in float 1e-5, or 3.5e-4
/// if rounding allows no better. It is the double next to 1e-8, so that 1e-8 still means itself.
inline constexpr double default_rtol = 0x1.5798ee2308c39p-27;

/// When a solve stops: at the limit, or at `|b - A x| <= max(rtol |b|, atol)` in the 2-norm, once
/// no row is hidden by the scale of the others; see <scaled_norms.hpp>.
struct SolveOptions {
  /// The tolerances, relative and absolute, which are finite and at least 0.
  double rtol = default_rtol;
  double atol = 0;
  /// Ten times the rows, unless set.
  std::optional<Index> max_iterations = std::nullopt;
};

/// Why a solve stopped.
enum class SolveStatus : std::uint8_t {
  /// Only in a SolveReport that has seen no such solve.
  not_run,
  /// The true residual, computed afresh from x, meets the tolerance.
  converged,
  /// `max_iterations` were used.
  iteration_limit,
  /// Rounding keeps the true residual above the tolerance, or restarts gain nothing.
  stagnated,
  /// CG met a direction p with p . A p <= 0.
  matrix_not_positive_definite,
  /// CG or MINRES met a residual r with r . M r <= 0.
  preconditioner_not_positive_definite,
  /// A NaN or an infinity was in the matrix, b or the guess, or arose by overflow.
  non_finite,
  /// The solve diverged, or broke down and restarts did not help.
  breakdown,
  /// A monitor ended the solve.
  cancelled,
  /// The rows of large scale were solved, but those of small scale could not be.
  badly_scaled,
  /// The `rtol` that came from the device was negative or not finite.
  invalid_tolerance,
  /// MINRES found no solution, as the matrix is singular. x has the least r . M r.
  least_squares,
};

/// The enumerator's name.
std::string_view to_string(SolveStatus status);

/// How a solve ended. Failing to converge is a result, not an exception, and leaves the best x
/// seen.
struct SolveResult {
  /// Why it stopped, and after how many iterations.
  SolveStatus status;
  Index iterations;
  /// `|b - A x| / |b|` for the x returned, and 0 if b is 0.
  double relative_residual;
  /// The same with the rows weighted by their scale. It is no less, and is what must meet the
  /// tolerance.
  double weighted_residual = 0;
};

/// What a monitor sees of a solve.
struct SolveProgress {
  /// Those done so far.
  Index iterations;
  /// `|b - A x| / |b|` as the recurrence has it. Rounding may keep the true one higher.
  double relative_residual;
};

/// A solver's last result and running totals, so that a failure inside a graph does not go unseen.
struct SolveReport {
  /// The latest solve, and how many have finished.
  SolveResult last;
  Index solves;
  /// The sum over all solves.
  Index iterations;
  /// The solves that did not converge.
  Index failures;
  /// If there was a failure, how the first ended, and how many solves came before it.
  SolveResult first_failure;
  Index first_failure_index;
};

}  // namespace refrain
