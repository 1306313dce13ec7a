#pragma once

// Tests and roundings that hold under -ffast-math, with which users compile the library's headers.

#include <bit>
#include <concepts>
#include <cstdint>
#include <limits>
#include <type_traits>

#include <refrain/core/base/portability.hpp>

namespace refrain::detail {

template <std::floating_point T>
using FloatBits = std::conditional_t<std::same_as<T, float>, std::uint32_t, std::uint64_t>;

/// The bits of a float or a double, less the sign. Those of a NaN are above those of infinity.
template <std::floating_point T>
REFRAIN_FUNCTION FloatBits<T> magnitude_bits(T value) {
  return __builtin_bit_cast(FloatBits<T>, value) << 1 >> 1;
}

template <std::floating_point T>
inline constexpr auto infinity_bits =
    std::bit_cast<FloatBits<T>>(std::numeric_limits<T>::infinity());

/// Reads the bits, as -ffast-math turns `std::isfinite` into `true`.
template <std::floating_point T>
REFRAIN_FUNCTION bool is_finite(T value) {
  if constexpr (sizeof(T) > sizeof(double))
    return is_finite(static_cast<double>(value));
  else
    return magnitude_bits(value) < infinity_bits<T>;
}

/// Under -ffast-math a NaN may equal 0.
template <std::floating_point T>
REFRAIN_FUNCTION bool is_zero(T value) {
  return magnitude_bits(static_cast<double>(value)) == 0;
}

template <class T>
  requires std::is_arithmetic_v<T>
REFRAIN_FUNCTION bool is_nan([[maybe_unused]] T value) {
  if constexpr (!std::floating_point<T>)
    return false;
  else
#if __FINITE_MATH_ONLY__
    return magnitude_bits(static_cast<double>(value)) > infinity_bits<double>;
#else
    return value != value;  // NOLINT(misc-redundant-expression)
#endif
}

/// An optimisation barrier: the host compiler cannot reassociate `value` with what is computed from
/// it. nvcc never reassociates doubles.
REFRAIN_FUNCTION inline double as_computed(double value) {
#if defined(REFRAIN_DETAIL_ON_DEVICE)
#elif defined(__x86_64__)
  asm("" : "+x"(value));
#elif defined(__aarch64__)
  asm("" : "+w"(value));
#else
  asm("" : "+m"(value));
#endif
  return value;
}

}  // namespace refrain::detail
