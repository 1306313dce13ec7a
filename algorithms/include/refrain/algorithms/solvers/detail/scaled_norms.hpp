#pragma once

// A small |b - A x| says nothing of rows whose entries are tiny beside the others', as when
// boundary values are held by a diagonal of 1e30. So with d the rows' scales, t the relative
// tolerance and a slack of up to 100, a solve must also reach
//
//   |r / d| <= slack t |b / d|                which scaling the rows does not change, and
//   |r / sqrt d| <= slack t |b / sqrt d|      which scaling rows and columns alike does not.
//
// Each is weighted so that it reads `norm <= t |b|`, and the weighted residual is the largest norm.
// The slack spares iterations while the plain test still says much of every row.

#include <cmath>
#include <concepts>
#include <cstdint>
#include <limits>

#include <refrain/algorithms/linear/detail/sums_over_rows.hpp>
#include <refrain/core/base/detail/floating_point.hpp>

namespace refrain::detail {

// The sums that a check reduces for a Convergence. On a GPU each word adds to a solve's fixed cost,
// so a norm is a single sum, and a maximum has 32 bits.

/// The power of two that entries are multiplied by, so that the sum of their squares neither
/// overflows nor underflows. It is 1 until a sum is out of range, which is then taken again.
class Gain {
 public:
  REFRAIN_FUNCTION double operator()(double entry) const { return as_computed(entry * factor_); }
  REFRAIN_FUNCTION double squared(double entry) const {
    const double scaled = (*this)(entry);
    return scaled * scaled;
  }

  /// Whether a sum of such squares cannot be used. If so, the gain is changed for the next.
  REFRAIN_FUNCTION bool adjusts_to(double sum) {
    const bool finite = is_finite(sum);
    if (finite ? sum > 0x1p-900 || factor_ == step : is_nan(sum) || inverse_ == step) return false;
    factor_ *= finite ? step : 1 / step;
    inverse_ *= finite ? 1 / step : step;
    return true;
  }

  REFRAIN_FUNCTION double norm(double sum) const { return as_computed(std::sqrt(sum)) * inverse_; }

 private:
  static constexpr double step = 0x1p600;
  double factor_ = 1, inverse_ = 1;
};

/// The largest of some magnitudes, to six digits.
class Largest {
 public:
  REFRAIN_FUNCTION void add(double value) {
    const auto bits = static_cast<std::uint32_t>(magnitude_bits(value) >> 32);
    if (bits > bits_) bits_ = bits;
  }
  REFRAIN_FUNCTION friend Largest operator+(Largest a, Largest b) {
    return a.bits_ < b.bits_ ? b : a;
  }
  REFRAIN_FUNCTION double value() const {
    return __builtin_bit_cast(double, std::uint64_t{bits_} << 32);
  }

 private:
  std::uint32_t bits_ = 0;
};

/// The result of a check's reduction. r is the true residual, and d the rows' scales.
template <class Total>
struct BasicFindings {
  /// |v|^2, |v / sqrt d|^2 and |v / d|^2, where v is b in a solve's first pass and r afterwards.
  Total plain{}, both_ways{}, by_rows{};
  /// The squared norm of r in the first pass, and afterwards of r minus the recurrence's residual.
  Total gap{};
  /// x . A x - 2 x . b, which CG lowers at every step.
  Total energy{};
  /// The largest 1 / d in the first pass, or 0 if none is known. The largest d |x|, with a d of 1
  /// for a row that was added without its scale.
  Largest inverse, term;

  REFRAIN_FUNCTION friend BasicFindings operator+(const BasicFindings& a, const BasicFindings& b) {
    return {a.plain + b.plain,   a.both_ways + b.both_ways, a.by_rows + b.by_rows, a.gap + b.gap,
            a.energy + b.energy, a.inverse + b.inverse,     a.term + b.term};
  }

  template <std::same_as<double> Rounded>
  REFRAIN_FUNCTION operator BasicFindings<Rounded>() const {
    return {plain, both_ways, by_rows, gap, energy, inverse, term};
  }

  static constexpr bool detail_has_bins = HasBins<Total>;
  template <class Visit>
  REFRAIN_FUNCTION void detail_each_part(const Visit& visit) {
    for_each_part(plain, visit), for_each_part(both_ways, visit), for_each_part(by_rows, visit);
    for_each_part(gap, visit), for_each_part(energy, visit);
    for_each_part(inverse, visit), for_each_part(term, visit);
  }
};

/// Findings holds the partial sums, and Found the totals as doubles.
using Findings = BasicFindings<SumOverRows>;
using Found = BasicFindings<double>;

/// 1 / d for a row, in the row-scaled test and in the symmetrically scaled one. Both are 0 if d is
/// unknown, and the row then counts in the plain test alone.
struct InverseScale {
  double by_rows = 0, both_ways = 0;
};

/// The residual of an iterate: its 2-norm, and the weighted one.
struct Residual {
  double plain = 0, weighted = 0;
};

class ScaledNorms {
 public:
  /// Adds an entry of b or of r.
  REFRAIN_FUNCTION void add(Findings& found, double entry, const InverseScale& per_d) const {
    const double scaled = both_ways_gain_(entry);
    found.plain += plain_gain_.squared(entry);
    found.both_ways += scaled * as_computed(scaled * per_d.both_ways);
    found.by_rows += by_rows_gain_.squared(as_computed(entry * per_d.by_rows));
  }

  /// Whether the sums must be taken again. `scaled` says that rows were added with their scales.
  REFRAIN_FUNCTION bool adjusts_to(const Found& found, bool scaled) {
    const bool first = plain_gain_.adjusts_to(found.plain);
    const bool second = scaled && both_ways_gain_.adjusts_to(found.both_ways);
    return (scaled && by_rows_gain_.adjusts_to(found.by_rows)) || first || second;
  }

  REFRAIN_FUNCTION double plain(const Found& found) const { return plain_gain_.norm(found.plain); }

  /// Takes the weights from the sums for b.
  REFRAIN_FUNCTION void set_weights(const Found& rhs, double rhs_norm, double tolerance) {
    const auto weight_for = [&](double norm) {
      const double weight = as_computed(rhs_norm / most_slack) / norm;
      return is_finite(weight) ? weight : 0;
    };
    both_ways_ = weight_for(both_ways_gain_.norm(rhs.both_ways));
    by_rows_ = weight_for(by_rows_gain_.norm(rhs.by_rows));
    const double inverse = rhs.inverse.value();
    heaviest_ = largest(1, both_ways_ * std::sqrt(inverse), by_rows_ * inverse);
    if (even()) return;
    // There is no slack if the plain test is blind to some rows, and less at a loose tolerance.
    const double wanted = heaviest_ * tolerance >= 1 ? most_slack : tolerance / slackest_tolerance;
    tightening_ = std::fmin(std::fmax(wanted, 1.0), most_slack);
    both_ways_ *= tightening_;
    by_rows_ *= tightening_;
    heaviest_ = largest(0, 0, heaviest_ * tightening_);
  }

  /// The most that the weighted residual can be, over the plain one.
  REFRAIN_FUNCTION double heaviest() const { return heaviest_; }
  /// Whether the plain test is enough, as it is unless a scale is 100 times under the others.
  REFRAIN_FUNCTION bool even() const { return heaviest_ == 1; }
  /// A scale of the order of those that b's largest entries have.
  REFRAIN_FUNCTION double usual_scale() const { return by_rows_; }
  /// The factor to apply to `Found::term`. Rows of even scale are added without their scales, and
  /// this is their typical one.
  REFRAIN_FUNCTION double untold_scale() const { return even() ? most_slack * by_rows_ : 1; }

  REFRAIN_FUNCTION Residual residual(const Found& found) const {
    const double norm = plain(found);
    if (even()) return {norm, norm};
    return {norm, largest(norm, both_ways_ * both_ways_gain_.norm(found.both_ways),
                          by_rows_ * by_rows_gain_.norm(found.by_rows))};
  }

  /// The weighted residual with all the slack.
  REFRAIN_FUNCTION double with_slack(const Found& found) const {
    if (even()) return plain(found);
    const double second = both_ways_ * both_ways_gain_.norm(found.both_ways);
    return largest(plain(found), by_rows_ * by_rows_gain_.norm(found.by_rows) / tightening_,
                   second / tightening_);
  }

  /// The most that an entry adds to the square of any of the weighted norms.
  REFRAIN_FUNCTION double weighted_square(double entry, const InverseScale& per_d) const {
    const double first = entry * both_ways_, second = entry * by_rows_ * per_d.by_rows;
    return largest(entry * entry, first * first * per_d.both_ways, second * second);
  }

 private:
  static constexpr double most_slack = 100, slackest_tolerance = 1e-7;

  /// It is finite, and an overflow counts as the most.
  REFRAIN_FUNCTION static double largest(double a, double b, double c) {
    if (!is_finite(a + b + c)) return std::numeric_limits<double>::max();
    const double most = a < b ? b : a;
    return most < c ? c : most;
  }

  double both_ways_ = 0, by_rows_ = 0, heaviest_ = 1, tightening_ = 1;
  Gain plain_gain_, both_ways_gain_, by_rows_gain_;
};

}  // namespace refrain::detail
