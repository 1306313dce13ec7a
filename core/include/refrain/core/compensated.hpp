#pragma once

#include <cmath>

#include <refrain/core/portability.hpp>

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
/// the precision of a double. Flags like -ffast-math defeat it.
struct Compensated {
  double rounded = 0;
  double error = 0;

  REFRAIN_FUNCTION static Compensated product(double a, double b) {
#ifdef __CUDA_ARCH__
    const double p = __dmul_rn(a, b);  // nvcc would contract a * b into the addition that follows
#else
    const double p = a * b;
#endif
    return {p, std::fma(a, b, -p)};
  }

  REFRAIN_FUNCTION friend Compensated operator+(const Compensated& a, const Compensated& b) {
    const double sum = a.rounded + b.rounded;
    const double share_of_b = sum - a.rounded;
    const double lost = (a.rounded - (sum - share_of_b)) + (b.rounded - share_of_b);
    return {sum, a.error + (b.error + lost)};
  }

  REFRAIN_FUNCTION double value() const { return rounded + error; }
};

}  // namespace refrain::detail
