#pragma once

// Relaxed atomic operations on a number in a space's memory or in a team's scratch.

#include <concepts>
#include <cstring>
#include <type_traits>

#include <refrain/core/base/complex.hpp>
#include <refrain/core/base/portability.hpp>
#include <refrain/core/patterns/detail/atomic_observer.hpp>

namespace refrain {
namespace detail {

/// An integer or floating-point type of 4 or 8 bytes.
template <class T>
concept AtomicNumber = std::is_arithmetic_v<T> && (sizeof(T) == 4 || sizeof(T) == 8);

template <class T>
concept AtomicInteger = AtomicNumber<T> && std::integral<T>;

/// The types that CUDA's atomic functions take.
template <class T>
using UnsignedWord = std::conditional_t<sizeof(T) == 4, unsigned, unsigned long long>;
template <class T>
using IntegerWord =
    std::conditional_t<std::is_signed_v<T>, std::make_signed_t<UnsignedWord<T>>, UnsignedWord<T>>;

}  // namespace detail

/// Atomically reads `*place`. Like all of Refrain's atomics it takes an integer or floating-point
/// number of 4 or 8 bytes, and orders no other access.
template <detail::AtomicNumber T>
REFRAIN_FUNCTION T atomic_load(const T* place) {
  const detail::ObservedAtomic<detail::AtomicKind::idempotent, T> observed(place);
#ifdef __CUDA_ARCH__
  return *static_cast<const volatile T*>(place);
#else
  T found;
  __atomic_load(place, &found, __ATOMIC_RELAXED);
  return found;
#endif
}

/// Atomically sets `*place` to `value`, and returns the old value.
template <detail::AtomicNumber T>
REFRAIN_FUNCTION T atomic_exchange(T* place, std::type_identity_t<T> value) {
  const detail::ObservedAtomic<detail::AtomicKind::exchange, T> observed(place);
#ifdef __CUDA_ARCH__
  using Word = detail::UnsignedWord<T>;
  return __builtin_bit_cast(
      T, atomicExch(reinterpret_cast<Word*>(place), __builtin_bit_cast(Word, value)));
#else
  T found;
  __atomic_exchange(place, &value, &found, __ATOMIC_RELAXED);
  return found;
#endif
}

/// Atomically sets `*place` to `desired` if it has the bits of `expected`, and returns the old
/// value.
template <detail::AtomicNumber T>
REFRAIN_FUNCTION T atomic_compare_exchange(T* place, std::type_identity_t<T> expected,
                                           std::type_identity_t<T> desired) {
  const detail::ObservedAtomic<detail::AtomicKind::compare_exchange, T> observed(place);
#ifdef __CUDA_ARCH__
  using Word = detail::UnsignedWord<T>;
  return __builtin_bit_cast(
      T, atomicCAS(reinterpret_cast<Word*>(place), __builtin_bit_cast(Word, expected),
                   __builtin_bit_cast(Word, desired)));
#else
  __atomic_compare_exchange(place, &expected, &desired, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
  return expected;
#endif
}

namespace detail {

/// Replaces `*place` by `next(*place)`.
template <class T, class Next>
REFRAIN_FUNCTION T atomic_update(T* place, const Next& next) {
  const auto same = [](T a, T b) {
    return __builtin_bit_cast(UnsignedWord<T>, a) == __builtin_bit_cast(UnsignedWord<T>, b);
  };
  for (T seen = atomic_load(place);;) {
    const T desired = next(seen);
    const T found = same(desired, seen) ? seen : atomic_compare_exchange(place, seen, desired);
    if (same(found, seen)) return seen;
    seen = found;
  }
}

}  // namespace detail

/// Atomically adds `value` to `*place`, and returns the old value. Integers wrap round. The
/// rounding of a floating-point sum depends on timing.
template <detail::AtomicNumber T>
REFRAIN_FUNCTION T atomic_add(T* place, std::type_identity_t<T> value) {
  const detail::ObservedAtomic<detail::AtomicKind::accumulate, T> observed(place);
#ifdef __CUDA_ARCH__
  // The hardware flushes subnormal floats to 0, which can change a sum only with so small a value.
  if constexpr (std::same_as<T, float>)
    if (fabsf(value) < 0x1p-100F)
      return detail::atomic_update(place, [value](T seen) { return seen + value; });
  using Word = std::conditional_t<std::integral<T>, detail::UnsignedWord<T>, T>;
  return static_cast<T>(atomicAdd(reinterpret_cast<Word*>(place), static_cast<Word>(value)));
#else
  if constexpr (std::integral<T>)
    return __atomic_fetch_add(place, value, __ATOMIC_RELAXED);
  else
    return detail::atomic_update(place, [value](T seen) { return seen + value; });
#endif
}

/// Adds to a complex number, with one atomic addition for each part. It returns nothing.
template <detail::AtomicNumber T>
REFRAIN_FUNCTION void atomic_add(Complex<T>* place, std::type_identity_t<Complex<T>> value) {
  atomic_add(&place->real(), value.real());
  atomic_add(&place->imag(), value.imag());
}

/// Atomically sets `*place` to `value` if that is less, and returns the old value.
template <detail::AtomicNumber T>
REFRAIN_FUNCTION T atomic_min(T* place, std::type_identity_t<T> value) {
  const detail::ObservedAtomic<detail::AtomicKind::idempotent, T> observed(place);
#ifdef __CUDA_ARCH__
  using Word = detail::IntegerWord<T>;
  if constexpr (std::integral<T>)
    return static_cast<T>(atomicMin(reinterpret_cast<Word*>(place), static_cast<Word>(value)));
  else
#endif
    return detail::atomic_update(place, [value](T seen) { return value < seen ? value : seen; });
}

/// Atomically sets `*place` to `value` if that is greater, and returns the old value.
template <detail::AtomicNumber T>
REFRAIN_FUNCTION T atomic_max(T* place, std::type_identity_t<T> value) {
  const detail::ObservedAtomic<detail::AtomicKind::idempotent, T> observed(place);
#ifdef __CUDA_ARCH__
  using Word = detail::IntegerWord<T>;
  if constexpr (std::integral<T>)
    return static_cast<T>(atomicMax(reinterpret_cast<Word*>(place), static_cast<Word>(value)));
  else
#endif
    return detail::atomic_update(place, [value](T seen) { return seen < value ? value : seen; });
}

/// Atomically sets `*place` to `*place & bits`, and returns the old value.
template <detail::AtomicInteger T>
REFRAIN_FUNCTION T atomic_and(T* place, std::type_identity_t<T> bits) {
  const detail::ObservedAtomic<detail::AtomicKind::idempotent, T> observed(place);
#ifdef __CUDA_ARCH__
  using Word = detail::UnsignedWord<T>;
  return static_cast<T>(atomicAnd(reinterpret_cast<Word*>(place), static_cast<Word>(bits)));
#else
  return __atomic_fetch_and(place, bits, __ATOMIC_RELAXED);
#endif
}

/// Atomically sets `*place` to `*place | bits`, and returns the old value.
template <detail::AtomicInteger T>
REFRAIN_FUNCTION T atomic_or(T* place, std::type_identity_t<T> bits) {
  const detail::ObservedAtomic<detail::AtomicKind::idempotent, T> observed(place);
#ifdef __CUDA_ARCH__
  using Word = detail::UnsignedWord<T>;
  return static_cast<T>(atomicOr(reinterpret_cast<Word*>(place), static_cast<Word>(bits)));
#else
  return __atomic_fetch_or(place, bits, __ATOMIC_RELAXED);
#endif
}

/// Atomically sets `*place` to `*place ^ bits`, and returns the old value.
template <detail::AtomicInteger T>
REFRAIN_FUNCTION T atomic_xor(T* place, std::type_identity_t<T> bits) {
  const detail::ObservedAtomic<detail::AtomicKind::accumulate, T> observed(place);
#ifdef __CUDA_ARCH__
  using Word = detail::UnsignedWord<T>;
  return static_cast<T>(atomicXor(reinterpret_cast<Word*>(place), static_cast<Word>(bits)));
#else
  return __atomic_fetch_xor(place, bits, __ATOMIC_RELAXED);
#endif
}

}  // namespace refrain
