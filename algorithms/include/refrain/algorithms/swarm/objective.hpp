#pragma once

#include <concepts>
#include <type_traits>

#include <refrain/core/base/portability.hpp>

namespace refrain {

/// The point at which an objective is evaluated. Its coordinates are contiguous, and are borrowed
/// for the length of the call.
template <std::floating_point T = double>
class Position {
 public:
  /// The type of a coordinate.
  using value_type = T;

  /// Borrows the coordinates, so that an objective can be called by hand.
  REFRAIN_FUNCTION Position(const T* coordinates, int size) : data_(coordinates), size_(size) {}

  /// The number of dimensions.
  REFRAIN_FUNCTION int size() const { return size_; }
  /// One coordinate, as in a View or as in an array; `d` is not checked.
  REFRAIN_FUNCTION T operator()(Index d) const { return data_[d]; }
  REFRAIN_FUNCTION T operator[](Index d) const { return data_[d]; }

  /// The coordinates as an array, and as a range.
  REFRAIN_FUNCTION const T* data() const { return data_; }
  REFRAIN_FUNCTION const T* begin() const { return data_; }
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

/// A function to minimise, which kernels can call: `f(x)`, or `f(team, x)` to share the work among
/// the lanes of a team, of which lane 0's value counts. If it has both forms the second is used.
template <class F, class T, class Space>
concept Objective = detail::TeamObjective<F, T, Space> || detail::PlainObjective<F, T>;

}  // namespace refrain
