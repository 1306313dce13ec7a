#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include <refrain/core/base/portability.hpp>

namespace refrain {

/// The default `rtol`, which stands for a tolerance that suits the solver's type.
///
/// That is 1e-8 in double. In float it is 1e-5, or 3.5e-4 if rounding allows no better. Its value
/// is the double next to 1e-8, so that an explicit 1e-8 keeps its meaning.
inline constexpr double default_rtol = 0x1.5798ee2308c39p-27;

/// The tolerances and the iteration limit of a solve.
///
/// A solve converges when `|b - A x| <= max(rtol |b|, atol)` in the 2-norm. If the rows differ
/// widely in scale, the residual must also be small after they are scaled by the diagonal.
struct SolveOptions {
  /// The tolerance relative to the norm of `b`: finite and at least 0.
  double rtol = default_rtol;
  /// The absolute tolerance: finite and at least 0.
  double atol = 0;
  /// The most iterations. If it is not set, ten times the number of rows.
  std::optional<Index> max_iterations = std::nullopt;
};

/// The class of matrices that a Krylov method is for.
enum class Matrices : bool {
  /// Any, which may have zeros on its diagonal.
  any,
  /// Symmetric positive definite ones, whose error the method lowers in the energy norm.
  positive_definite,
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
  /// A method of your own went round its loop a thousand times without calling `count`.
  count_not_called,
};

/// The enumerator's name.
std::string_view to_string(SolveStatus status);

/// How a solve ended. Failing to converge is a result, not an exception, and leaves the best x
/// seen.
struct SolveResult {
  /// Why it stopped.
  SolveStatus status;
  /// The number of iterations, over all restart cycles.
  Index iterations;
  /// `|b - A x| / |b|` for the x returned, and 0 if b is 0.
  double relative_residual;
  /// The relative residual with the rows weighted by their scales. It is at least
  /// `relative_residual`, and is what must meet the tolerance.
  double weighted_residual = 0;
};

/// What a monitor sees of a solve.
struct SolveProgress {
  /// The number of iterations so far.
  Index iterations;
  /// `|b - A x| / |b|` by the method's recurrence. Rounding may keep the true one higher.
  double relative_residual;
};

/// A solver's last result and running totals, so that a failure inside a graph does not go unseen.
struct SolveReport {
  /// The result of the latest solve.
  SolveResult last;
  /// The number of solves that have finished.
  Index solves;
  /// The iterations of all those solves together.
  Index iterations;
  /// The number of solves that did not converge.
  Index failures;
  /// The result of the first solve that did not converge, if there is one.
  SolveResult first_failure;
  /// The number of solves before that one.
  Index first_failure_index;
};

/// The next update of x, as a method describes it to `Convergence::foresee`.
///
/// Each field is a squared norm at the cycle's scale. The last two tell when rounding may have
/// parted the recurrence from the true residual. For `x += alpha * M p` they are `alpha^2 p . p`
/// and `alpha^2`.
struct NextStep {
  /// The residual that it leads to.
  double residual;
  /// The length of the update, before the preconditioner is applied.
  double length;
  /// About the length of an update that changes the residual by 1.
  double unit;
};

}  // namespace refrain
