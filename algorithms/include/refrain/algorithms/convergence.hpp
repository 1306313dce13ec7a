#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <string_view>

#include <refrain/algorithms/solve.hpp>
#include <refrain/core/reducers.hpp>

namespace refrain::detail {

enum class Phase : std::uint8_t { fresh, checking, running, finished };

/// The stopping rule of a Krylov solver, as part of its State.
///
/// A solve alternates between checks of the true residual and runs of the recurrence. A run starts
/// from the true residual, scaled to a norm near 1 so that its squares cannot underflow, and ends
/// when its own residual says that a check is due. Only a check can declare convergence.
class Convergence {
 public:
  Convergence() = default;

  /// For vectors of `T`. Throws, in the name of `solver`, if an option is out of range.
  template <class T>
  static Convergence start(std::string_view solver, const SolveOptions& options, Index rows) {
    return {solver, options, rows, std::numeric_limits<T>::epsilon(),
            std::numeric_limits<T>::max_exponent - 2};
  }

  REFRAIN_FUNCTION Phase phase() const { return phase_; }
  /// Whether a run is under way, even if paused.
  REFRAIN_FUNCTION bool running() const { return phase_ == Phase::running; }
  /// Whether the next thing to do is an iteration.
  REFRAIN_FUNCTION bool iterating() const { return running() && iterations_ < pause_at_; }
  REFRAIN_FUNCTION bool finished() const { return phase_ == Phase::finished; }
  REFRAIN_FUNCTION bool rhs_is_zero() const { return rhs_norm_ == 0; }
  /// What this run multiplies the true residual by, a power of two, and its inverse.
  REFRAIN_FUNCTION double scale() const { return scale_; }
  REFRAIN_FUNCTION double unscale() const { return unscale_; }
  REFRAIN_FUNCTION double epsilon() const { return epsilon_; }
  REFRAIN_FUNCTION int breakdowns() const { return breakdowns_; }
  /// The norm of the recurrence's scaled residual.
  REFRAIN_FUNCTION double run_residual() const { return std::sqrt(run_squared_); }

  REFRAIN_FUNCTION void set_rhs_norm(double norm) {
    rhs_norm_ = norm;
    phase_ = Phase::checking;
  }

  /// Makes the program return after this many more iterations. Run again, it goes on from there.
  void pause_after(Index count) {
    pause_at_ = count < limit_ - iterations_ ? iterations_ + count : highest<Index>;
  }

  /// Finishes the solve or starts a run, given the norm of the true residual.
  REFRAIN_FUNCTION void check(double norm) {
    const double goal = std::fmax(rtol_ * rhs_norm_, atol_);
    idle_runs_ = norm >= least_progress * best_ ? idle_runs_ + 1 : 0;
    if (started_) best_ = std::fmin(best_, norm);
    least_ = std::fmin(least_, norm);
    residual_ = norm;
    phase_ = Phase::finished;
    if (!std::isfinite(norm) || !std::isfinite(rhs_norm_))
      status_ = SolveStatus::non_finite;
    else if (norm <= goal)
      status_ = SolveStatus::converged;
    else if (status_ != SolveStatus::iteration_limit)
      return;  // the run failed
    else if (norm * epsilon_ > least_)
      status_ = SolveStatus::breakdown;  // x has diverged, and has no digit left of what it was
    else if (iterations_ >= limit_)
      status_ = SolveStatus::iteration_limit;
    else if (idle_runs_ >= (broke_down_ ? patience + 2 : patience))
      status_ = broke_down_ || norm > lost_ground * least_ ? SolveStatus::breakdown
                                                           : SolveStatus::stagnated;
    else
      start_run(norm, goal);
  }

  /// Whether a scaled residual with this square is small enough for a check.
  REFRAIN_FUNCTION bool is_enough(double squared) const { return squared <= aim_squared_; }

  /// Counts an iteration whose scaled residual has this square, and ends the run if a check is due.
  REFRAIN_FUNCTION void count(double residual_squared) {
    ++iterations_;
    run_squared_ = residual_squared;
    if (is_enough(residual_squared) || iterations_ >= limit_) phase_ = Phase::checking;
  }

  /// Ends a run whose recurrence cannot go on, so that another starts.
  REFRAIN_FUNCTION void break_down() {
    ++breakdowns_;
    broke_down_ = true;
    phase_ = Phase::checking;
  }

  /// Ends the run, for a reason that stands unless the check finds convergence.
  REFRAIN_FUNCTION void fail(SolveStatus reason) {
    status_ = reason;
    phase_ = Phase::checking;
  }

  /// Whether `value` is positive and finite. If not, the run fails with `reason` or as non-finite.
  REFRAIN_FUNCTION bool require_positive(double value, SolveStatus reason) {
    if (value > 0 && std::isfinite(value)) return true;
    fail(std::isfinite(value) ? reason : SolveStatus::non_finite);
    return false;
  }

  REFRAIN_FUNCTION SolveResult result() const {
    return {status_, iterations_, rhs_norm_ == 0 ? residual_ : residual_ / rhs_norm_};
  }

  /// For a run that is under way.
  SolveProgress progress() const { return {iterations_, run_residual() * (unscale_ / rhs_norm_)}; }

 private:
  /// A run is idle unless it brings the true residual below this share of the best that runs have.
  static constexpr double least_progress = 0.9;
  /// This many idle runs in a row mean stagnation. Near the limit of rounding one is common.
  /// Breakdowns get two more, as each restart draws new luck.
  static constexpr int patience = 3;
  /// A solve that stalls this many times above its least residual has broken down instead.
  static constexpr double lost_ground = 1024;
  /// What a restart aims at as a share of the goal, and after a drift as a share of the residual.
  static constexpr double widest_margin = 0.25, narrowest_margin = 0.8, short_run = 1.0 / 64;

  Convergence(std::string_view solver, const SolveOptions& options, Index rows, double epsilon,
              int largest_exponent);

  REFRAIN_FUNCTION void start_run(double norm, double goal) {
    const bool missed = started_ && !broke_down_;
    const bool drifted = missed && norm * scale_ > 2 * std::sqrt(aim_squared_);
    const int exponent = std::ilogb(norm);
    const int bounded = exponent > largest_exponent_    ? largest_exponent_
                        : exponent < -largest_exponent_ ? -largest_exponent_
                                                        : exponent;
    scale_ = std::ldexp(1.0, -bounded);
    unscale_ = std::ldexp(1.0, bounded);
    // A restart aims under the goal, since the last run missed it. No run goes further than the
    // recurrence can follow the true residual; and after one that drifted, the next goes only a
    // short way, to learn cheaply whether rounding allows any more.
    const double margin =
        missed ? std::fmin(std::fmax(goal / norm, widest_margin), narrowest_margin) : 1;
    const double deepest = drifted ? short_run : epsilon_;
    const double aim = std::fmax(margin * goal * scale_, deepest * (norm * scale_));
    aim_squared_ = aim * aim;
    run_squared_ = (norm * scale_) * (norm * scale_);
    started_ = true;
    broke_down_ = false;
    phase_ = Phase::running;
  }

  double rtol_ = 0, atol_ = 0, epsilon_ = 0;
  double rhs_norm_ = 0, residual_ = 0;
  /// The least true residual that a run has reached, and the same counting the guess's.
  double best_ = highest<double>, least_ = highest<double>;
  double scale_ = 1, unscale_ = 1, aim_squared_ = 0, run_squared_ = 0;
  Index iterations_ = 0, limit_ = 0, pause_at_ = highest<Index>;
  int largest_exponent_ = 0;
  int idle_runs_ = 0, breakdowns_ = 0;
  bool started_ = false, broke_down_ = false;
  /// What is reported unless something else happens first.
  SolveStatus status_ = SolveStatus::iteration_limit;
  Phase phase_ = Phase::fresh;
};

}  // namespace refrain::detail
