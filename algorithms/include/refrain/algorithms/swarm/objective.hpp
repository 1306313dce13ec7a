#pragma once

#include <concepts>
#include <type_traits>

#include <refrain/core/base/portability.hpp>

namespace refrain {

/// The point at which an objective is evaluated. It is an unmanaged view of contiguous coordinates,
/// valid until the objective returns.
template <std::floating_point T = double>
class Position {
 public:
  /// The type of a coordinate.
  using value_type = T;

  /// Refers to `size` coordinates, so that you can call an objective yourself.
  REFRAIN_FUNCTION Position(const T* coordinates, int size) : data_(coordinates), size_(size) {}

  /// The number of dimensions.
  REFRAIN_FUNCTION int size() const { return size_; }
  /// Coordinate `d`, which is not checked against `size()`.
  REFRAIN_FUNCTION T operator()(Index d) const { return data_[d]; }
  /// Coordinate `d`, as `operator()` gives it.
  REFRAIN_FUNCTION T operator[](Index d) const { return data_[d]; }

  /// The coordinates as an array.
  REFRAIN_FUNCTION const T* data() const { return data_; }
  /// The start of the coordinates as a range.
  REFRAIN_FUNCTION const T* begin() const { return data_; }
  /// The end of that range.
  REFRAIN_FUNCTION const T* end() const { return data_ + size_; }

 private:
  const T* data_;
  int size_;
};

namespace detail {

template <class F, class T>
concept PlainObjective = std::is_invocable_r_v<T, const F&, const Position<T>&>;

template <class F, class T, class Space>
concept TeamObjective =
    std::is_invocable_r_v<T, const F&, const typename Space::Team&, const Position<T>&>;

/// Lets a kernel that will run on the host call a function that only the host has, even in a file
/// that nvcc compiles.
template <class F>
struct OnHost {
  F function;

  REFRAIN_DETAIL_EITHER_SIDE
  template <class... Arguments>
  REFRAIN_FUNCTION auto operator()(const Arguments&... arguments) const {
    return function(arguments...);
  }
};

}  // namespace detail

/// A function to minimise, which kernels can call as `f(x)` or as `f(team, x)`.
///
/// The second form shares an evaluation among a team's threads, and the first thread's value
/// counts. It is the one used if the function has both.
template <class F, class T, class Space>
concept Objective = detail::TeamObjective<F, T, Space> || detail::PlainObjective<F, T>;

}  // namespace refrain
