#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <string_view>

#include <refrain/algorithms/linear/detail/sums.hpp>
#include <refrain/algorithms/solvers/detail/best_iterate.hpp>
#include <refrain/algorithms/solvers/detail/scaled_norms.hpp>
#include <refrain/algorithms/solvers/solve.hpp>
#include <refrain/core/base/reducers.hpp>

namespace refrain {
class Convergence;
}

namespace refrain::detail {

/// What a solver's own steps decide at each check of the true residual: whether the solve has
/// converged or failed, or how it goes on. Convergence adds the calls of a method.
class StoppingRule {
 public:
  /// What a solver knows of its method, its type and its preconditioner.
  struct Setting {
    std::string_view solver;
    Matrices matrices;
    double epsilon;
    int largest_exponent;
    bool diagonal_preconditioner;
  };

  StoppingRule() = default;
  /// Throws if an option is out of range.
  StoppingRule(const Setting& setting, const SolveOptions& options, Index rows);

  REFRAIN_FUNCTION bool checking() const { return phase_ == Phase::checking; }
  REFRAIN_FUNCTION bool starting() const { return !resumed_; }
  REFRAIN_FUNCTION bool iterating() const {
    return phase_ == Phase::running && iterations_ < pause_at_;
  }
  REFRAIN_FUNCTION bool finished() const { return phase_ == Phase::finished; }
  /// Neither finished nor paused.
  REFRAIN_FUNCTION bool active() const { return checking() || iterating(); }
  REFRAIN_FUNCTION Exchange exchange() const { return exchange_; }
  REFRAIN_FUNCTION bool exchange_due() const { return exchange_ != Exchange::none; }
  REFRAIN_FUNCTION bool copy_due() const { return best_.copy_due(); }
  REFRAIN_FUNCTION double scale() const { return scale_; }
  REFRAIN_FUNCTION double unscale() const { return unscale_; }
  /// What the preconditioner is multiplied by in the RowWeights, or 0 if they are 1.
  REFRAIN_FUNCTION double weight() const { return weight_; }
  REFRAIN_FUNCTION int breakdowns() const { return breakdowns_; }
  /// A diagonal entry this far under its row's largest counts as 0. In a positive definite matrix
  /// it cannot be mere rounding or regularisation, and is the row's scale however small.
  REFRAIN_FUNCTION double negligible() const { return definite_ ? 0 : root_epsilon_; }

  /// Makes the program return after this many more iterations. Run again, it goes on from there.
  void pause_after(Index count) {
    pause_at_ = count < limit_ - iterations_ ? iterations_ + count : highest<Index>;
  }

  /// Replaces the options' relative tolerance, before the first check.
  REFRAIN_FUNCTION void set_rtol(double rtol) {
    rtol_ = rtol < 0 ? 0 : rtol;
    second_rtol_ = 0;
    if (rtol < 0) end_as(SolveStatus::invalid_tolerance);
  }

  /// Whether the host goes on without waiting for the result.
  void mark_enqueued() { enqueued_ = true; }
  REFRAIN_FUNCTION bool enqueued() const { return enqueued_; }

  /// Whether this check is the first, which measures b and the rows' scales, and saves the guess.
  REFRAIN_FUNCTION bool surveying() const { return !surveyed_; }
  REFRAIN_FUNCTION bool needs_scales() const { return !surveyed_ || !norms_.even(); }

  /// Whether a row's residual meets the tolerance relative to the magnitudes of that row's own
  /// terms.
  REFRAIN_FUNCTION bool solves_row(const Rounded& r) const {
    return surveyed_ && std::fabs(r.value) <= std::fmax(rtol_, precision()) * r.magnitude;
  }

  /// Adds a row to a check, given its true residual and the recurrence's.
  REFRAIN_FUNCTION void examine(Findings& found, double b, double x, double r, double carried,
                                const InverseScale& per_d) const {
    norms_.add(found, surveyed_ ? r : b, per_d);
    found.energy -= x * (b + r);
    if (surveyed_) {
      found.gap += norms_.weighted_square(r * scale_ - carried, per_d);
    } else {
      found.gap += guess_gain_.squared(r);
      found.inverse.add(per_d.both_ways);
    }
    found.term.add(per_d.by_rows > 0 ? x / per_d.by_rows : x);
  }

  /// Finishes the solve, resumes the cycle or starts one, or leaves another check due.
  REFRAIN_FUNCTION void check(const Found& found) {
    exchange_ = Exchange::none;
    if (!measure(found)) return;
    const bool first = !checked_;
    checked_ = true;
    if (first) {
      best_.set_guess(residual_);
      guess_energy_ = found.energy;
    }
    if (!is_finite(rhs_norm_)) return finish(SolveStatus::non_finite);
    if (first && rhs_norm_ == 0) return ask_for(Exchange::clear);  // if b is 0 then so is x
    const double rounding = rounding_of(found);
    const Residual merit{is_finite(rounding) ? residual_.plain : rounding,
                         residual_.weighted + rounding};
    if (is_finite(merit.plain) && residual_.weighted <= goal_)
      return finish(SolveStatus::converged);
    if (!failed_) {
      if (started_) best_.stop_watching(unscale_, std::sqrt(found.gap) * unscale_);
      bool resumes = can_resume(found.gap);
      const bool least_squares = status_ == SolveStatus::least_squares;
      // Only a recurrence that is still true can know that x is a least-squares solution.
      if (least_squares && resumes && residual_.plain + rounding <= best_.guess().plain)
        return finish(status_);
      if (least_squares || status_ == SolveStatus::converged) {  // the method's claim was wrong
        status_ = SolveStatus::iteration_limit;
        resumes = false;
      }
      failed_ = fails(resumes, rounding);
      if (!failed_) return go_on(resumes, first ? Exchange::none : best_.offer(merit));
      if (is_finite(rounding) && settles_for(found)) return finish(SolveStatus::converged);
      if (first || (resumes && last_is_best(found.energy))) return finish(status_);
    }
    ask_for(best_.choose(merit));
    if (exchange_ == Exchange::none) finish(verdict());
  }

  REFRAIN_FUNCTION SolveResult result() const {
    const double unit = rhs_norm_ == 0 ? 1 : rhs_norm_;
    return {status_, iterations_, residual_.plain / unit, residual_.weighted / unit};
  }

  /// Whether a solve that did not converge ended as its options asked: with no tolerance to meet,
  /// and a number of iterations.
  REFRAIN_FUNCTION bool ended_as_asked() const {
    return limit_given_ && goal_ == 0 &&
           (status_ == SolveStatus::iteration_limit || status_ == SolveStatus::stagnated);
  }

  /// Notes a pass of a method's loop, and ends one that goes round and round without `count`.
  REFRAIN_FUNCTION void note_pass() {
    if (++passes_ / 1024 > iterations_) end_as(SolveStatus::count_not_called);
  }

  /// For a cycle that is under way.
  SolveProgress progress() const {
    return {iterations_, as_computed(std::sqrt(cycle_squared_) * unscale_) / rhs_norm_};
  }

 private:
  friend class refrain::Convergence;
  enum class Phase : std::uint8_t { checking, running, finished };

  /// A cycle is idle unless it brings the true residual below this fraction of the best so far.
  static constexpr double least_progress = 0.9;
  /// The fraction for a cycle that its method restarted by plan, as GMRES does. A fall in the plain
  /// residual also counts.
  static constexpr double least_creep = 0.999;
  /// This many idle cycles in a row mean stagnation; one is common near the limit of rounding.
  /// Breakdowns get two more, as each restart has a new random shadow vector.
  static constexpr int patience = 3;
  /// A solve that stalls at this multiple of its least residual is reported as a breakdown.
  static constexpr double lost_ground = 1024;
  /// A restart's target lies between the two margins times the goal. After a drift it is at least
  /// `short_cycle` times the residual.
  static constexpr double widest_margin = 0.25, narrowest_margin = 0.8, short_cycle = 1.0 / 64;

  /// The relative error of the recurrence's residual after many iterations.
  REFRAIN_FUNCTION double precision() const { return 256 * epsilon_; }

  /// Makes a check due, which ends the solve with this status unless it has converged.
  REFRAIN_FUNCTION void end_as(SolveStatus status) {
    status_ = status;
    phase_ = Phase::checking;
  }
  REFRAIN_FUNCTION void finish(SolveStatus status) {
    status_ = status;
    phase_ = Phase::finished;
  }
  REFRAIN_FUNCTION void ask_for(Exchange exchange) { exchange_ = exchange; }

  /// Takes the residual from a check, unless that has to be repeated.
  REFRAIN_FUNCTION bool measure(const Found& found) {
    if (!surveyed_) return survey(found);
    if (norms_.adjusts_to(found, !norms_.even())) return false;
    residual_ = norms_.residual(found);
    return true;
  }

  /// The first pass has only the plain residual. Where the weighted one may differ, another
  /// follows.
  REFRAIN_FUNCTION bool survey(const Found& found) {
    const bool known = found.inverse.value() > 0, guess_is_zero = found.term.value() == 0;
    const bool again = guess_gain_.adjusts_to(found.gap);
    if (norms_.adjusts_to(found, known) || again) return false;
    surveyed_ = true;
    rhs_norm_ = norms_.plain(found);
    const bool relative = goal_ <= rtol_ * rhs_norm_;
    norms_.set_weights(found, rhs_norm_, relative ? rtol_ : goal_ / rhs_norm_);
    if (relative) goal_ = rtol_ * rhs_norm_;
    const double terms = std::fmax(rhs_norm_, found.term.value() * root_rows_);
    best_.set_up(guess_is_zero, known ? precision() * terms : root_epsilon_ * rhs_norm_,
                 norms_.heaviest());
    residual_.plain = residual_.weighted = guess_gain_.norm(found.gap);
    return norms_.even() || guess_is_zero;
  }

  /// What rounding in the SpMV may add to the residual of this x. Iterates are ranked with it, or
  /// one that has grown huge along a null vector could win by chance. It is not finite if x is not,
  /// even in an unknown that appears in no equation.
  REFRAIN_FUNCTION double rounding_of(const Found& found) const {
    const double term = found.term.value();
    return is_finite(term) ? 4 * epsilon_ * norms_.untold_scale() * term : term;
  }

  /// Whether the recurrence is near the true residual, and far from underflow.
  REFRAIN_FUNCTION bool can_resume(double drift_squared) const {
    if (!resumable_ || !is_finite(drift_squared)) return false;
    const double scaled = as_computed(residual_.weighted * scale_);
    return cycle_squared_ > least_squared_ && 16 * drift_squared < scaled * scaled;
  }

  /// Whether a solve that has not converged must stop. `status_` then says why.
  REFRAIN_FUNCTION bool fails(bool resumes, double rounding) {
    const double norm = residual_.weighted;
    const bool idle = cut_short_ && !broke_down_ ? norm >= least_creep * reached_ &&
                                                       residual_.plain >= least_creep * least_plain_
                                                 : norm >= least_progress * reached_;
    if (!resumes) idle_cycles_ = idle ? idle_cycles_ + 1 : 0;
    if (started_) reached_ = std::fmin(reached_, norm);
    least_plain_ = std::fmin(least_plain_, residual_.plain);
    const double least = std::fmin(reached_, best_.guess().weighted);
    if (!is_finite(residual_.plain) || (!started_ && !is_finite(rounding)))
      status_ = SolveStatus::non_finite;
    else if (status_ != SolveStatus::iteration_limit)
      return true;  // the cycle failed
    else if (!is_finite(rounding) || (residual_.plain + rounding) * epsilon_ > least)
      status_ = SolveStatus::breakdown;  // x has diverged, and has no digit left of what it was
    else if (iterations_ >= limit_)
      status_ = SolveStatus::iteration_limit;
    else if (idle_cycles_ >= (broke_down_ ? patience + 2 : patience))
      status_ = broke_down_ || norm > lost_ground * least ? SolveStatus::breakdown
                                                          : SolveStatus::stagnated;
    else
      return false;
    return true;
  }

  /// CG's last x is its best in the matrix's own norm, though its residual may have risen. That
  /// holds unless it has failed, or has gone astray on a matrix that is singular or not symmetric.
  REFRAIN_FUNCTION bool last_is_best(double energy) const {
    const bool cut_short =
        status_ == SolveStatus::iteration_limit || status_ == SolveStatus::cancelled;
    const double guess = best_.guess().plain, kept = best_.kept().plain, last = residual_.plain;
    const bool diverged = last > guess && (energy > guess_energy_ || last * root_epsilon_ > guess);
    const bool relapsed = kept * lost_ground < std::fmin(last, std::fmax(guess, rhs_norm_));
    return definite_ && cut_short && !diverged && !relapsed;
  }

  REFRAIN_FUNCTION bool stalled() const {
    return status_ == SolveStatus::stagnated || status_ == SolveStatus::breakdown;
  }

  /// Whether a solve that has stalled still meets the stopping rule at its loosest; see
  /// ScaledNorms.
  REFRAIN_FUNCTION bool settles_for(const Found& found) {
    if (!stalled()) return false;
    const double weighted = norms_.with_slack(found);
    const bool plain_enough = residual_.plain <= std::fmax(goal_, second_rtol_ * rhs_norm_);
    if (!plain_enough || weighted > std::fmax(goal_, residual_.plain)) return false;
    residual_.weighted = weighted;
    return true;
  }

  /// The status of a failed solve.
  REFRAIN_FUNCTION SolveStatus verdict() const {
    return hides_rows_ && stalled() ? SolveStatus::badly_scaled : status_;
  }

  REFRAIN_FUNCTION void go_on(bool resumes, Exchange exchange) {
    hides_rows_ = hides_rows_ || residual_.plain <= goal_;
    ask_for(exchange);
    resumed_ = resumes;
    if (resumes)
      resume_cycle();
    else
      start_cycle();
    best_.watch(scale_, precision());
    if (weight_ != 0 && !definite_) best_.ignore_stretch();  // its residuals may be weighted
    phase_ = Phase::running;
  }

  /// The recurrence's residual must fall by the factor that the weighted one still needs. As it may
  /// lag, the next check is also due after one iteration for each halving needed, and after more as
  /// checks add up.
  REFRAIN_FUNCTION void resume_cycle() {
    const double share = std::fmax(least_progress * (goal_ / residual_.weighted), epsilon_);
    aim_at(share);
    const Index more = -std::ilogb(share) * Index{1 + resumptions_++ / 4};
    check_at_ = more < limit_ - iterations_ ? iterations_ + more : limit_;
  }

  /// A restart aims below the goal, since the last cycle missed it. No cycle reduces its residual
  /// by more than epsilon. After a cycle that drifted from the true residual, the next is short, to
  /// learn cheaply whether rounding allows any more progress.
  REFRAIN_FUNCTION void start_cycle() {
    const bool missed = started_ && !cut_short_;
    const bool drifted = missed && residual_.weighted > 2 * expected_;
    const int exponent = std::ilogb(residual_.plain);
    const int bounded = exponent > largest_exponent_    ? largest_exponent_
                        : exponent < -largest_exponent_ ? -largest_exponent_
                                                        : exponent;
    scale_ = std::ldexp(1.0, -bounded);
    unscale_ = std::ldexp(1.0, bounded);
    const double scaled = as_computed(residual_.plain * scale_), share = goal_ / residual_.weighted;
    cycle_squared_ = scaled * scaled;
    const double margin = missed ? std::fmin(std::fmax(share, widest_margin), narrowest_margin) : 1;
    aim_at(std::fmax(margin * share, drifted ? short_cycle : epsilon_));
    check_at_ = limit_;
    started_ = resumable_ = true;
    broke_down_ = cut_short_ = false;
    // On systems with random scales, plain dot products did as well up to a weight of 1e14, until
    // only the small rows were left.
    const bool uneven = norms_.heaviest() * epsilon_ > 1e-2 || residual_.plain <= goal_;
    weight_ = may_weigh_ && uneven ? norms_.usual_scale() : 0;
  }

  /// Sets the next check for when the recurrence's residual is this share of what it is.
  REFRAIN_FUNCTION void aim_at(double share) {
    aim_squared_ = share * share * cycle_squared_;
    expected_ = share * residual_.weighted;
  }

  // What an iteration uses.
  double unscale_ = 1, aim_squared_ = 0, cycle_squared_ = 0, epsilon_ = 0, weight_ = 0;
  Index iterations_ = 0, check_at_ = 0, pause_at_ = highest<Index>;
  Phase phase_ = Phase::checking;
  /// What is reported unless something else happens first.
  SolveStatus status_ = SolveStatus::iteration_limit;
  bool surveyed_ = false, checked_ = false, started_ = false, resumable_ = false, resumed_ = false;
  bool broke_down_ = false, cut_short_ = false, failed_ = false;
  BestIterate best_;

  /// `goal_` is the absolute tolerance until |b| is known. `second_rtol_` is enough for a solve
  /// that has stagnated. A cycle that is under `least_squared_` is near underflow.
  double rtol_ = 0, goal_ = 0, second_rtol_ = 0;
  double rhs_norm_ = 0, least_squared_ = 0, root_rows_ = 0, root_epsilon_ = 0, scale_ = 1;
  Gain guess_gain_;
  ScaledNorms norms_;
  Residual residual_;
  /// The least weighted residual that a cycle has reached, and the one that is expected at the next
  /// check.
  double reached_ = std::numeric_limits<double>::max(), expected_ = 0;
  double least_plain_ = std::numeric_limits<double>::max(), guess_energy_ = 0;
  Index limit_ = 0;
  int largest_exponent_ = 0, idle_cycles_ = 0, breakdowns_ = 0, resumptions_ = 0;
  unsigned passes_ = 0;
  Exchange exchange_ = Exchange::none;
  bool definite_ = false, may_weigh_ = false, limit_given_ = false, enqueued_ = false;
  /// Whether the plain residual has met the goal while the weighted one had not.
  bool hides_rows_ = false;
};

}  // namespace refrain::detail
