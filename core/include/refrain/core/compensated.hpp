#pragma once

#include <cmath>

#include <refrain/core/floating_point.hpp>

namespace refrain::detail {

/// A plain sum of products, and the sum of their sizes, which bounds its rounding error.
struct Rounded {
  double value = 0;
  double magnitude = 0;

  REFRAIN_FUNCTION static Rounded product(double a, double b) { return {a * b, std::fabs(a * b)}; }

  REFRAIN_FUNCTION friend Rounded operator+(const Rounded& a, const Rounded& b) {
    return {a.value + b.value, a.magnitude + b.magnitude};
  }

  /// Whether cancellation has cost at most 30 of the 53 bits.
  REFRAIN_FUNCTION bool trustworthy() const { return std::fabs(value) >= 0x1p-30 * magnitude; }
};

/// A sum of products that carries its own rounding error, and so comes out as if computed in twice
/// the precision of a double.
struct Compensated {
  double rounded = 0;
  double error = 0;

  REFRAIN_FUNCTION static Compensated product(double a, double b) {
#ifdef __CUDA_ARCH__
    const double p = __dmul_rn(a, b);  // nvcc would contract a * b into the addition that follows
    return {p, std::fma(a, b, -p)};
#else
#ifdef __clang__
#pragma clang fp reassociate(off)  // or -ffast-math splits the fma, and the error is 0
#endif
    const double p = as_computed(a * b);
    return {p, __builtin_fma(a, b, -p)};
#endif
  }

  REFRAIN_FUNCTION friend Compensated operator+(const Compensated& a, const Compensated& b) {
    const double sum = as_computed(a.rounded + b.rounded);
    const double share_of_b = as_computed(sum - a.rounded);
    const double share_of_a = as_computed(sum - share_of_b);
    const double lost = as_computed(a.rounded - share_of_a) + as_computed(b.rounded - share_of_b);
    return {sum, as_computed(a.error + (b.error + lost))};
  }

  REFRAIN_FUNCTION double value() const { return rounded + error; }
};

}  // namespace refrain::detail
