#pragma once

#include <concepts>
#include <limits>
#include <type_traits>

#include <refrain/core/base/detail/floating_point.hpp>
#include <refrain/core/base/portability.hpp>

namespace refrain {

/// A type that says how a reduction or a scan combines partial results. It has a trivially copyable
/// `value_type`, `identity()` and `join(a, b)`. `join` must be associative, up to rounding, and
/// except in a scan also commutative.
template <class R>
concept Reducer = std::is_trivially_copyable_v<typename R::value_type> &&
                  requires(const R reducer, const typename R::value_type value) {
                    { reducer.identity() } -> std::same_as<typename R::value_type>;
                    { reducer.join(value, value) } -> std::same_as<typename R::value_type>;
                  };

namespace detail {

template <class T>
inline constexpr T highest =
    std::numeric_limits<T>::has_infinity ? std::numeric_limits<T>::infinity()
                                         : std::numeric_limits<T>::max();
template <class T>
inline constexpr T lowest =
    std::numeric_limits<T>::has_infinity ? -std::numeric_limits<T>::infinity()
                                         : std::numeric_limits<T>::lowest();

template <class T>
concept Arithmetic = std::is_arithmetic_v<T>;

template <class T>
REFRAIN_DETAIL_CALLS_USER T zero() {
  return T{};
}
template <class T>
REFRAIN_DETAIL_CALLS_USER T plus(const T& a, const T& b) {
  return static_cast<T>(a + b);
}

/// The base of Refrain's reducers. Its constructor explains the error in Kokkos's `Max<T>(result)`.
template <class T>
struct ReducerBase {
  using value_type = T;

  ReducerBase() = default;
  template <std::same_as<T> Result>
  ReducerBase(Result&) {
    static_assert(sizeof(Result) == 0,
                  "a reducer holds no result, and goes before the body: write "
                  "rf::parallel_reduce(space, label, n, rf::Max<T>{}, body, result)");
  }
};

}  // namespace detail

/// The reducer that adds, and the default one. `T` is a number, or a struct that has `operator+`
/// and is zero when value-initialised.
template <class T>
struct Sum : detail::ReducerBase<T> {
  REFRAIN_FUNCTION static T identity() { return detail::zero<T>(); }
  REFRAIN_FUNCTION static T join(const T& a, const T& b) { return detail::plus(a, b); }
};

/// The reducer that finds the least value, or a NaN if there is one. A comparison in the body would
/// drop a NaN, so write `least = Min<T>::join(least, value)`.
template <detail::Arithmetic T>
struct Min : detail::ReducerBase<T> {
  REFRAIN_FUNCTION static T identity() { return detail::highest<T>; }
  REFRAIN_FUNCTION static T join(T a, T b) { return b < a || detail::is_nan(b) ? b : a; }
};

/// The reducer that finds the greatest value, or a NaN if there is one. A comparison in the body
/// would drop a NaN, so write `most = Max<T>::join(most, value)`.
template <detail::Arithmetic T>
struct Max : detail::ReducerBase<T> {
  REFRAIN_FUNCTION static T identity() { return detail::lowest<T>; }
  REFRAIN_FUNCTION static T join(T a, T b) { return a < b || detail::is_nan(b) ? b : a; }
};

/// The result of MinLoc or MaxLoc: a value, and the index where it was found.
template <class T>
struct Located {
  T value;
  Index index;
};

/// The reducer that finds the least value and its index. A NaN counts as least, and ties go to the
/// lowest index.
template <detail::Arithmetic T>
struct MinLoc : detail::ReducerBase<Located<T>> {
  REFRAIN_FUNCTION static Located<T> identity() {
    return {detail::highest<T>, detail::highest<Index>};
  }
  REFRAIN_FUNCTION static Located<T> join(const Located<T>& a, const Located<T>& b) {
    const bool a_nan = detail::is_nan(a.value), b_nan = detail::is_nan(b.value);
    if (a_nan || b_nan) return b_nan && (!a_nan || b.index < a.index) ? b : a;
    return b.value < a.value || (b.value == a.value && b.index < a.index) ? b : a;
  }
};

/// The reducer that finds the greatest value and its index. A NaN counts as greatest, and ties go
/// to the lowest index.
template <detail::Arithmetic T>
struct MaxLoc : detail::ReducerBase<Located<T>> {
  REFRAIN_FUNCTION static Located<T> identity() {
    return {detail::lowest<T>, detail::highest<Index>};
  }
  REFRAIN_FUNCTION static Located<T> join(const Located<T>& a, const Located<T>& b) {
    if (detail::is_nan(a.value) || detail::is_nan(b.value) || a.value == b.value)
      return MinLoc<T>::join(a, b);
    return a.value < b.value ? b : a;
  }
};

/// The result of MinMax: the least and the greatest value.
template <class T>
struct Extremes {
  T min, max;
};

/// The reducer that finds both the least and the greatest value, as Min and Max do. A body writes
/// `both = MinMax<T>::join(both, {value, value})`.
template <detail::Arithmetic T>
struct MinMax : detail::ReducerBase<Extremes<T>> {
  REFRAIN_FUNCTION static Extremes<T> identity() {
    return {Min<T>::identity(), Max<T>::identity()};
  }
  REFRAIN_FUNCTION static Extremes<T> join(const Extremes<T>& a, const Extremes<T>& b) {
    return {Min<T>::join(a.min, b.min), Max<T>::join(a.max, b.max)};
  }
};

/// The reducer for logical AND. Over an empty range the result is true.
template <std::integral T = bool>
struct LAnd : detail::ReducerBase<T> {
  REFRAIN_FUNCTION static T identity() { return true; }
  REFRAIN_FUNCTION static T join(T a, T b) { return a && b; }
};

/// The reducer for logical OR. Over an empty range the result is false.
template <std::integral T = bool>
struct LOr : detail::ReducerBase<T> {
  REFRAIN_FUNCTION static T identity() { return false; }
  REFRAIN_FUNCTION static T join(T a, T b) { return a || b; }
};

}  // namespace refrain
