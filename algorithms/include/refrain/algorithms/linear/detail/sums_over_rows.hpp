#pragma once

// What a solve adds up over the rows, in types that REFRAIN_REPRODUCIBLE chooses.

#include <cmath>
#include <type_traits>

#include <refrain/algorithms/linear/detail/sums.hpp>
#include <refrain/algorithms/linear/reproducible.hpp>
#include <refrain/core/base/reproducible_sum.hpp>

namespace refrain::detail {

/// A Norm that does not depend on order. One sum has the range for all the squares.
class BinnedNorm {
 public:
  REFRAIN_FUNCTION void add(double value) {
    const double size = std::fabs(value);
    const int power = size > 0x1p480 ? step : size < 0x1p-480 ? -step : 0;
    const double scaled = value * two_to(-power);
    squares_.add(scaled * scaled, 2 * power);
  }

  REFRAIN_FUNCTION friend BinnedNorm operator+(BinnedNorm a, const BinnedNorm& b) {
    a.squares_ = a.squares_ + b.squares_;
    return a;
  }

  REFRAIN_FUNCTION double value() const {
    const int power = squares_.unit() > 800 ? step : squares_.unit() < -800 ? -step : 0;
    return std::sqrt(squares_.rounded(-2 * power)) * two_to(power);
  }

  static constexpr bool detail_has_bins = true;
  template <class Visit>
  REFRAIN_FUNCTION void detail_each_part(const Visit& visit) {
    for_each_part(squares_, visit);
  }

 private:
  static constexpr int step = 600;

  REFRAIN_FUNCTION static double two_to(int power) {
    return power == step ? 0x1p600 : power == -step ? 0x1p-600 : 1;
  }

  Bins squares_;
};

using SumOverRows = std::conditional_t<reproducible, BinnedSum<double>, double>;
using NormOverRows = std::conditional_t<reproducible, BinnedNorm, Norm>;

}  // namespace refrain::detail
