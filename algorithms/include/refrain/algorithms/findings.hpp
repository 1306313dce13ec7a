#pragma once

// What one pass over the rows tells a Convergence. On a GPU each word of it adds to a solve's fixed
// cost, so a norm is one sum, and a bound is half a double.

#include <cmath>
#include <cstdint>
#include <cstring>

#include <refrain/core/floating_point.hpp>

namespace refrain::detail {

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
    const std::uint64_t bits = std::uint64_t{bits_} << 32;
    double value = 0;
    std::memcpy(&value, &bits, sizeof value);
    return value;
  }

 private:
  std::uint32_t bits_ = 0;
};

/// With r the true residual, and d as for ScaledNorms.
struct Findings {
  /// |v|^2, |v / sqrt d|^2 and |v / d|^2, where v is b in a solve's first pass and r afterwards.
  double plain = 0, both_ways = 0, by_rows = 0;
  /// The squared norm of r less what it is held against: 0 at first, and then the recurrence's r.
  double gap = 0;
  /// x . A x - 2 x . b, which CG lowers at every step.
  double energy = 0;
  /// In the first pass, the largest 1 / d, which is 0 if none is known, and the largest d |x|.
  Largest inverse, term;

  REFRAIN_FUNCTION friend Findings operator+(const Findings& a, const Findings& b) {
    return {a.plain + b.plain,   a.both_ways + b.both_ways, a.by_rows + b.by_rows, a.gap + b.gap,
            a.energy + b.energy, a.inverse + b.inverse,     a.term + b.term};
  }
};

}  // namespace refrain::detail
