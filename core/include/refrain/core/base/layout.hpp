#pragma once

#include <concepts>
#include <utility>

#include <refrain/core/base/portability.hpp>

namespace refrain {

/// The row-major layout: the last index is contiguous, as in C.
struct LayoutRight {};
/// The column-major layout: the first index is contiguous, as in Fortran.
struct LayoutLeft {};
/// The layout with an arbitrary stride for each dimension, which most subviews have.
struct LayoutStride {};

namespace detail {

inline constexpr int max_rank = 8;

template <class Layout>
concept DenseLayout = std::same_as<Layout, LayoutLeft> || std::same_as<Layout, LayoutRight>;

/// The dimension that is `k` places from the contiguous one.
template <DenseLayout Layout>
REFRAIN_FUNCTION constexpr int by_speed(int rank, int k) {
  return std::same_as<Layout, LayoutLeft> ? k : rank - 1 - k;
}

/// An Index for each dimension.
template <int rank>
struct Point {
  Index at[rank > 0 ? rank : 1];

  REFRAIN_FUNCTION constexpr Index& operator[](int k) { return at[k]; }
  REFRAIN_FUNCTION constexpr Index operator[](int k) const { return at[k]; }
};

/// A View's mapping from indices to offsets.
template <int rank, class Layout>
struct Shape {
  Point<rank> extents = {};

  REFRAIN_FUNCTION Index stride(int dimension) const {
    Index stride = 1;
    for (int k = 0; k < rank; ++k)
      if (by_speed<Layout>(rank, k) < by_speed<Layout>(rank, dimension)) stride *= extents[k];
    return stride;
  }

  /// A sum of products, most of which a stencil's neighbouring points share; with Horner's rule
  /// they would share none. The host uses fold expressions, as loops make a user's function too
  /// large for g++ to inline. The device uses loops, as with folds nvcc gives a WENO5 flux 131
  /// registers, not 70.
  REFRAIN_FUNCTION Index offset(const Point<rank>& point) const {
#ifdef __CUDA_ARCH__
    Index offset = 0;
    for (int k = 0; k < rank; ++k) offset += point[k] * stride(k);
    return offset;
#else
    return sum_of_products(point, std::make_integer_sequence<int, rank>{});
#endif
  }
  template <int... k>
  REFRAIN_FUNCTION Index
  sum_of_products([[maybe_unused]] const Point<rank>& point,
                  [[maybe_unused]] std::integer_sequence<int, k...> all) const {
    return (Index{0} + ... + (point[k] * product_before<k>(all)));
  }
  template <int dimension, int... k>
  REFRAIN_FUNCTION Index product_before(std::integer_sequence<int, k...>) const {
    return (Index{1} * ... *
            ((std::same_as<Layout, LayoutLeft> ? k < dimension : k > dimension) ? extents[k] : 1));
  }
};

template <int rank>
struct Shape<rank, LayoutStride> {
  Point<rank> extents = {}, strides = {};

  REFRAIN_FUNCTION Index stride(int dimension) const { return strides[dimension]; }

  REFRAIN_FUNCTION Index offset(const Point<rank>& point) const {
    Index offset = 0;
    for (int k = 0; k < rank; ++k) offset += point[k] * strides[k];
    return offset;
  }
};

}  // namespace detail
}  // namespace refrain
