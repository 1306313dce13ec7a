#pragma once

#include <cmath>

#include <refrain/algorithms/linear/statements.hpp>
#include <refrain/algorithms/solvers/detail/stopping_rule.hpp>
#include <refrain/algorithms/solvers/solve.hpp>

namespace refrain {

/// Whether a number is neither a NaN nor infinite, also under -ffast-math.
using detail::is_finite;

/// The stopping rule of a Krylov method, and the base of its State.
///
/// A solve alternates between checks of the true residual and restart cycles of iterations, which
/// pause when the recurrence's residual says that a check is due. Only a check can declare
/// convergence, and only a check weights the rows by their scales. If the recurrence still agrees
/// with the true residual, the cycle then resumes with a lower target. Otherwise a new cycle starts
/// from the true residual, scaled to a norm near 1 so that its squares cannot underflow.
class Convergence : public detail::StoppingRule {
 public:
  /// Lets the method use Twinned vectors.
  statements::Twins twins;

  /// Whether a cycle is under way, even if it is paused for a monitor.
  REFRAIN_FUNCTION bool running() const { return phase_ == Phase::running; }
  /// Whether the last check resumed the cycle, instead of starting a new one.
  REFRAIN_FUNCTION bool resumed() const { return resumed_; }
  /// The iterations of this solve so far.
  REFRAIN_FUNCTION Index iterations() const { return iterations_; }
  /// The machine epsilon of the vectors' type.
  REFRAIN_FUNCTION double epsilon() const { return epsilon_; }
  /// The norm of the recurrence's residual, at the cycle's scale.
  REFRAIN_FUNCTION double residual() const { return std::sqrt(cycle_squared_); }
  /// The square of `residual()`.
  REFRAIN_FUNCTION double residual_squared() const { return cycle_squared_; }
  /// Whether a residual with this squared norm, at the cycle's scale, is small enough for a check.
  REFRAIN_FUNCTION bool is_enough(double squared) const { return squared <= aim_squared_; }

  /// Counts an iteration whose residual has this squared norm, and ends `iterating` if a check is
  /// due, as it is for a NaN. Every iteration must call it.
  REFRAIN_FUNCTION void count(double squared) {
    ++iterations_;
    cycle_squared_ = squared;
    const bool overdue = iterations_ >= check_at_;  // apart, so that a GPU needs no branch
    if (!(squared > aim_squared_) || overdue) phase_ = Phase::checking;
  }

  /// Ends the cycle as planned, so that the next check starts another.
  REFRAIN_FUNCTION void restart() {
    cut_short_ = cut_short_ || running();
    resumable_ = false;
    phase_ = Phase::checking;
  }
  /// Ends the cycle because the recurrence has broken down. It is not counted as a breakdown if a
  /// check was due anyway.
  REFRAIN_FUNCTION void break_down() {
    if (running()) {
      ++breakdowns_;
      broke_down_ = true;
    }
    restart();
  }
  /// Ends the solve with this status, unless the next check finds that it has converged. Only a
  /// check can grant `converged`, so that status just asks for one.
  REFRAIN_FUNCTION void fail(SolveStatus reason) { end_as(reason); }
  /// Whether `value` is finite. If not, the solve fails as `non_finite`.
  REFRAIN_FUNCTION bool require_finite(double value) {
    if (!is_finite(value)) fail(SolveStatus::non_finite);
    return is_finite(value);
  }
  /// Whether `value` is finite and positive. If not, the solve fails as `non_finite` or, for a
  /// finite value, with `reason`.
  REFRAIN_FUNCTION bool require_positive(double value, SolveStatus reason) {
    if (value > 0 && is_finite(value)) return true;
    fail(is_finite(value) ? reason : SolveStatus::non_finite);
    return false;
  }

  /// Announces the next update of x, in a method whose residual may rise. A solve that fails can
  /// then return the best x within a cycle, and not only the best at a check.
  REFRAIN_FUNCTION void foresee(const NextStep& step) { best_.foresee(cycle_squared_, step); }
  /// Says that the update announced by `foresee` has been made.
  REFRAIN_FUNCTION void moved() { best_.copied(); }

  /// Rescales the RowWeights so that the weighted norm of r equals its plain norm, and returns the
  /// factor. A method that uses them calls it at the start of a cycle, with `norm(w * r)`.
  REFRAIN_FUNCTION double balance_weights(double weighted) {
    if (weight_ == 0) return 1;
    const double factor = residual() / weighted;
    weight_ *= factor;
    return factor;
  }
};

}  // namespace refrain
