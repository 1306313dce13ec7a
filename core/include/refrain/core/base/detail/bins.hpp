#pragma once

// A sum whose bits do not depend on the order or the grouping of its terms, after Demmel and
// Nguyen's binning (2015).
//
// The binary places of all doubles are cut into fixed bins of 63. A term is sliced at those cuts,
// and its slices in the highest bin that any term reaches, and in the one below, are added as
// integers. No operation rounds, so no compiler flag or rounding mode changes the result.

#include <cstdint>

#include <refrain/core/base/portability.hpp>

namespace refrain::detail {

__extension__ using Int128 = __int128;

/// A 128-bit integer with the alignment of a double.
class Tally {
 public:
  REFRAIN_FUNCTION Tally(Int128 value = 0)
      : low_(static_cast<std::uint64_t>(value)), high_(static_cast<std::int64_t>(value >> 64)) {}
  REFRAIN_FUNCTION operator Int128() const { return Int128{high_} << 64 | low_; }

 private:
  std::uint64_t low_;
  std::int64_t high_;
};

class Bins {
 public:
  /// The sums of the slices in the highest bin and in the next, each in units of its bin's lowest
  /// place. They have room for 2^63 terms.
  Tally upper, lower;
  /// The number of the highest bin.
  int top = 0;
  /// In place of padding, which nvcc would copy through a thread's stack.
  int unused = 0;

  /// The power of two that `upper` counts.
  REFRAIN_FUNCTION int unit() const { return width * top - place_of_one; }

  /// Makes `bin`, which is no lower than `top`, the highest bin.
  REFRAIN_FUNCTION void raise(int bin) {
    lower = bin == top ? lower : bin == top + 1 ? upper : Tally{};
    upper = bin == top ? upper : Tally{};
    top = bin;
  }

  /// Adds `term` times 2^`power`, which is within the range of a double's square.
  REFRAIN_FUNCTION void add(double term, int power = 0) {
    std::uint64_t bits = bits_of(term);
    if (exponent_of(bits) == 0 || exponent_of(bits) == last_exponent) {
      if (bits << 1 == 0) return;
      if (exponent_of(bits) == 0) {
        bits = (bits & sign) | bits_of(static_cast<double>(std::int64_t(bits & fraction)));
        power += least_power;
      } else {
        bits = bits_of(bits == infinity ? 1.0 : bits == (sign | infinity) ? 1.5 : 1.25);
        power = width * non_finite - place_of_one;
      }
    }
    const int place = exponent_of(bits) - bias + power + place_of_one;
    if (place >= width * (top + 1)) raise(static_cast<std::uint16_t>(place) / width);

    const int above = place - width * top, exponent = bias + (above < -64 ? -64 : above);
    const double units = double_of((bits & (sign | fraction)) | std::uint64_t(exponent) << 52);
    const auto whole = static_cast<std::int64_t>(units);
    upper = upper + whole;
    lower = lower + static_cast<std::int64_t>((units - static_cast<double>(whole)) * 0x1p63);
  }

  REFRAIN_FUNCTION friend Bins operator+(Bins a, Bins b) {
    const int highest = a.top < b.top ? b.top : a.top;
    a.raise(highest);
    b.raise(highest);
    return {a.upper + b.upper, a.lower + b.lower, highest};
  }

  /// The double nearest to the sum times 2^`power`, which must be 0 or at least the least double.
  REFRAIN_FUNCTION double rounded(int power = 0) const {
    if (top == non_finite)
      return double_of(infinity | (lower == 0 ? 0 : lower == upper << (width - 1) ? sign : quiet));
    Int128 whole = upper + (lower >> width);
    std::uint64_t part = static_cast<std::uint64_t>(lower) << 1;
    const bool negative = whole < 0;
    if (negative) whole = -whole - (part != 0 ? 1 : 0), part = -part;

    const auto high = static_cast<std::uint64_t>(whole >> 64),
               low = static_cast<std::uint64_t>(whole);
    if ((high | low | part) == 0) return 0;
    const std::uint64_t first = high != 0 ? high : low != 0 ? low : part;
    const std::uint64_t second = high != 0 ? low | (part != 0 ? 1 : 0) : low != 0 ? part : 0;
    const int scale = unit() + power + (high != 0 ? 64 : low != 0 ? 0 : -64);
    return double_of((negative ? sign : 0) | nearest(first, second, scale));
  }

 private:
  static constexpr int width = 63;
  /// Places are counted from below the square of the least double, with 1 well inside its bin.
  static constexpr int place_of_one = 35 * width + 30;
  /// A bin far above the rest, where +inf counts as 1, -inf as 1.5 and a NaN as 1.25. Only
  /// infinities of one sign have a mean of 1 or 1.5.
  static constexpr int non_finite = 99;

  // The parts of a double.
  static constexpr int bias = 1023, last_exponent = 2047, least_power = -1074;
  static constexpr std::uint64_t sign = 1ULL << 63, fraction = (1ULL << 52) - 1,
                                 infinity = ~(sign | fraction), quiet = 1ULL << 51;

  REFRAIN_FUNCTION static std::uint64_t bits_of(double value) {
    auto bits = __builtin_bit_cast(std::uint64_t, value);
#ifndef REFRAIN_DETAIL_ON_DEVICE
    // Otherwise clang compares the double itself with 0, which under -ffast-math a subnormal
    // equals.
    asm("" : "+r"(bits));
#endif
    return bits;
  }
  REFRAIN_FUNCTION static double double_of(std::uint64_t bits) {
    return __builtin_bit_cast(double, bits);
  }
  REFRAIN_FUNCTION static int exponent_of(std::uint64_t bits) {
    return static_cast<int>(bits >> 52) & last_exponent;
  }

  /// The bits of the double nearest to (first + second / 2^64) 2^scale, where `first` is not 0.
  REFRAIN_FUNCTION static std::uint64_t nearest(std::uint64_t first, std::uint64_t second,
                                                int scale) {
#ifdef __CUDA_ARCH__
    const int zeros = __clzll(static_cast<long long>(first));
#else
    const int zeros = __builtin_clzll(first);
#endif
    const std::uint64_t digits =
        first << zeros | second >> 1 >> (63 - zeros) | (second << zeros != 0 ? 1 : 0);
    const int exponent = scale + 63 - zeros + bias;
    if (exponent >= last_exponent) return infinity;
    const int stored = exponent < 1 ? 1 : exponent, cut = 11 + stored - exponent;
    const std::uint64_t kept = digits >> cut, rest = digits << (64 - cut);
    // The leading digit adds 1 to the exponent, and rounding up may carry into it.
    return (std::uint64_t(stored - 1) << 52) + kept + ((rest | (kept & 1)) > sign ? 1 : 0);
  }
};

/// A total that contains Bins, and whose `detail_each_part(visit)` visits its parts. A backend may
/// join the parts one by one.
template <class T>
concept HasBins = T::detail_has_bins;

/// Calls `visit` for each part of a total that has no parts of its own.
REFRAIN_DETAIL_EITHER_SIDE
template <class T, class Visit>
REFRAIN_FUNCTION void for_each_part(T& total, const Visit& visit) {
  if constexpr (HasBins<T>)
    total.detail_each_part(visit);
  else
    visit(total);
}

}  // namespace refrain::detail
