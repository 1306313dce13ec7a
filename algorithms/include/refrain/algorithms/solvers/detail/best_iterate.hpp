#pragma once

#include <cmath>
#include <cstdint>
#include <limits>

#include <refrain/algorithms/solvers/detail/scaled_norms.hpp>
#include <refrain/algorithms/solvers/solve.hpp>

namespace refrain::detail {

/// What is to be done with x and the kept vector, after a check.
enum class Exchange : std::uint8_t { none, keep, swap, clear };

/// Tracks the one spare vector, which holds the best x so far for a solve that fails to return.
///
/// The vector starts as the guess. A check that finds a better x has it copied there. Between
/// checks only the recurrence's residual is known, so x is copied just before that rises from a new
/// low, and only if rounding cannot have made x worse than the guess, or the guess was 0.
class BestIterate {
 public:
  /// `noise` bounds the error of a residual near the guess, and `heaviest` is as in ScaledNorms.
  REFRAIN_FUNCTION void set_up(bool guess_is_zero, double noise, double heaviest) {
    guess_is_zero_ = guess_is_zero;
    noise_ = noise;
    heaviest_ = heaviest;
  }
  REFRAIN_FUNCTION void set_guess(const Residual& guess) { guess_ = kept_ = guess; }

  REFRAIN_FUNCTION const Residual& guess() const { return guess_; }
  /// An upper bound, unless a check has measured it.
  REFRAIN_FUNCTION const Residual& kept() const { return kept_; }

  /// Begins the iterations between two checks. Their residuals are multiplied by `scale`, and have
  /// a relative error of up to `precision`.
  REFRAIN_FUNCTION void watch(double scale, double precision) {
    const double safe = guess_is_zero_ ? guess_.plain : guess_.weighted / heaviest_;
    const double bar = std::fmax(std::fmin(kept_.plain, safe) - noise_, 0.0) * scale;
    bar_ = bar * bar;
    precision_ = precision * precision;
    longest_ = 0;
  }

  /// Keeps no x until the next check.
  REFRAIN_FUNCTION void ignore_stretch() { bar_ = 0; }

  /// Notes an update of x from a residual whose square is `now`. It is branch-free, as it is on a
  /// GPU's critical path in every iteration.
  REFRAIN_FUNCTION void foresee(double now, const NextStep& step) {
    const double longest = longest_, unit = unit_ < step.unit ? unit_ : step.unit;
    // The recurrence never sees the rounding of a long step, as along a null vector.
    const double bar = precision_ * longest <= bar_ * unit ? bar_ : 0;
    const bool record = (now < step.residual) & (now < bar);
    claim_ = record ? now : claim_;
    bar_ = record ? now : bar;
    copy_due_ = record;
    longest_ = longest < step.length ? step.length : longest;
    unit_ = unit;
  }

  /// Whether the step that next changes x must copy it first. `copied` clears that.
  REFRAIN_FUNCTION bool copy_due() const { return copy_due_; }
  REFRAIN_FUNCTION void copied() { copy_due_ = false; }

  /// Ends the iterations at a check. `drift` is the gap between the recurrence's residual and the
  /// true one, which grows if x is too large for small updates to register.
  REFRAIN_FUNCTION void stop_watching(double unscale, double drift) {
    if (claim_ > 0) {
      const double plain = std::sqrt(claim_) * unscale + noise_;
      kept_ = {plain, plain * heaviest_};
      measured_ = false;
    }
    noise_ = is_finite(drift) ? std::fmax(noise_, 4 * drift) : std::numeric_limits<double>::max();
    claim_ = 0;
    copy_due_ = false;
  }

  /// Considers the x of a check after which the solve goes on.
  REFRAIN_FUNCTION Exchange offer(const Residual& x) {
    if (!better(x, kept_)) return Exchange::none;
    kept_ = x;
    measured_ = true;
    return Exchange::keep;
  }

  /// At each check once the solve has failed, until it gives `none`. It tries the kept vector, goes
  /// back to the last x if that was better, and to a guess of 0 if both were worse.
  REFRAIN_FUNCTION Exchange choose(const Residual& x) {
    const int trial = trials_++;
    if (trial == 0) {
      last_ = x;
      const Residual at_best = measured_ ? kept_ : Residual{kept_.plain, kept_.plain};
      if (better(at_best, x)) return Exchange::swap;
      trials_ = 2;
    }
    // The kept vector is finite, so if its residual is not, the operator is at fault and not x.
    if (trial == 1 && !is_finite(x.plain)) guess_is_zero_ = false;
    if (trial == 1 && !better(x, last_)) return Exchange::swap;
    if (!guess_is_zero_ || !better(guess_, x)) return Exchange::none;
    guess_is_zero_ = false;
    return Exchange::clear;
  }

 private:
  /// Compares by the weighted norm, except that an iterate whose plain residual exceeds the guess's
  /// loses to one whose does not.
  REFRAIN_FUNCTION bool better(const Residual& a, const Residual& b) const {
    if (!is_finite(a.plain) || !is_finite(b.plain)) return is_finite(a.plain);
    const bool a_sound = a.plain <= guess_.plain, b_sound = b.plain <= guess_.plain;
    return a_sound != b_sound ? a_sound : a.weighted < b.weighted;
  }

  Residual guess_, kept_, last_;
  double noise_ = 0, heaviest_ = 1, precision_ = 0;
  /// Squares of the recurrence's residual: what x must beat to be copied, and what the last to be
  /// copied had, if any.
  double bar_ = 0, claim_ = 0;
  /// The longest update since the last check, and the least `NextStep::unit` of the solve.
  double longest_ = 0, unit_ = std::numeric_limits<double>::max();
  std::uint8_t trials_ = 0;
  bool guess_is_zero_ = false, measured_ = true, copy_due_ = false;
};

}  // namespace refrain::detail
