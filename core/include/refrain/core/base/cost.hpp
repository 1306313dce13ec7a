#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <type_traits>

namespace refrain {

/// A hint of how much work a body does for each index. It changes speed, and perhaps the order of a
/// sum, but never what is computed. A program of cheap bodies runs on fewer threads, as barriers
/// are then most of its time. Give the hint with `light` or `costly`, or in a functor, an operator
/// or an objective as `static constexpr Cost cost = Cost::light`.
enum class Cost : std::uint8_t {
  /// A few loads and operations, like a row of a sparse product.
  light,
  /// Some tens of operations, like a random draw and a cosine.
  moderate,
  /// No hint was given. The work is spread out in case it is costly.
  unknown,
  /// Microseconds, like an ODE's steps or a dense solve.
  costly,
};

namespace detail {

/// The cost that `F` states, or else `presumed`.
template <class F, Cost presumed = Cost::unknown>
inline constexpr Cost cost_of = presumed;
template <class F, Cost presumed>
  requires std::same_as<decltype(F::cost), const Cost>
inline constexpr Cost cost_of<F, presumed> = F::cost;

/// The cost of a body of the library's that costs `own` by itself, and calls a user's `F`.
template <class F, Cost own = Cost::light>
inline constexpr Cost cost_around = std::max(own, cost_of<F, own>);

template <class F, Cost mark>
struct Marked : F {
  static constexpr Cost cost = mark;
};

template <class F>
concept Markable = std::is_class_v<F> && !std::is_final_v<F>;

}  // namespace detail

/// Returns a copy of a lambda or a functor with the hint `Cost::light`.
template <detail::Markable F>
detail::Marked<F, Cost::light> light(const F& function) {
  return {function};
}

/// Returns a copy of a lambda or a functor with the hint `Cost::costly`.
template <detail::Markable F>
detail::Marked<F, Cost::costly> costly(const F& function) {
  return {function};
}

}  // namespace refrain
