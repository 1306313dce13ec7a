#pragma once

#include <cmath>

#include <refrain/core/base/detail/floating_point.hpp>

namespace refrain::detail {

/// A 2-norm in one pass that neither overflows nor underflows: very large and very small entries
/// are scaled by a power of two and summed apart from the rest.
class Norm {
 public:
  REFRAIN_FUNCTION void add(double value) {
    const double size = std::fabs(value);
    if (size > 0x1p480)
      large_ += square(value * down);
    else if (size < 0x1p-480)
      small_ += square(value * up);
    else
      medium_ += value * value;
  }

  REFRAIN_FUNCTION friend Norm operator+(Norm a, const Norm& b) {
    a.small_ += b.small_;
    a.medium_ += b.medium_;
    a.large_ += b.large_;
    return a;
  }

  REFRAIN_FUNCTION double value() const {
    // Under -ffast-math the tests below could pass over a NaN.
    if (const double all = small_ + medium_ + large_; !is_finite(all)) return all;
    if (large_ != 0) return std::sqrt(large_ + as_computed(medium_ * down) * down) * up;
    if (medium_ != 0) return std::sqrt(medium_ + as_computed(small_ * down) * down);
    return std::sqrt(small_) * down;
  }

 private:
  static constexpr double up = 0x1p600;
  static constexpr double down = 0x1p-600;

  REFRAIN_FUNCTION static double square(double scaled) {
    scaled = as_computed(scaled);
    return scaled * scaled;
  }

  double small_ = 0;
  double medium_ = 0;
  double large_ = 0;
};

}  // namespace refrain::detail
