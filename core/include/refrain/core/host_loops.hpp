#pragma once

// Loops over part of a domain, for the backends whose kernels run on the host.

#include <concepts>
#include <utility>

#include <refrain/core/backend/detail/domains.hpp>

// Tells the vectoriser what every kernel promises: no index reads what another writes.
#if defined(__GNUC__) && !defined(__clang__) && !defined(__CUDA_ARCH__)
#define REFRAIN_DETAIL_INDEPENDENT _Pragma("GCC ivdep")
#else
#define REFRAIN_DETAIL_INDEPENDENT
#endif

namespace refrain::detail {

/// A body over points, as a body over the indices along `dimension` through `point`.
template <int dimension, int rank, class Body>
struct AlongRow {
  const Body& body;
  Point<rank> point;

  template <class... Rest>
  void operator()(Index i, Rest&... rest) const {
    call(std::make_integer_sequence<int, rank>{}, i, rest...);
  }
  template <int... k, class... Rest>
  void call(std::integer_sequence<int, k...>, Index i, Rest&... rest) const {
    body((k == dimension ? i : point[k])..., rest...);
  }
};

/// Cuts the members [begin, end) into rows, and calls `loop(first, last, row_body)` for each.
/// `row_body(i, rest...)` calls `body` for the row's member at index `i`.
template <class DefaultLayout, class D, class Body, class Loop>
void for_each_row(const D& domain, Index begin, Index end, const Body& body, const Loop& loop) {
  if constexpr (Linear<D>) {
    loop(domain.first + begin, domain.first + end, body);
  } else if (begin < end) {
    using Layout = typename D::template Layout<DefaultLayout>;
    constexpr int along = by_speed<Layout>(D::rank, 0);
    Point<D::rank> point = domain.template point<DefaultLayout>(begin);
    for (Index left = end - begin; left > 0;) {
      const Index in_row = domain.end(along) - point[along];
      const Index length = in_row < left ? in_row : left;
      loop(point[along], point[along] + length, AlongRow<along, D::rank, Body>{body, point});
      left -= length;
      point[along] = domain.first[along];
      for (int speed = 1; speed < D::rank; ++speed) {
        const int d = by_speed<Layout>(D::rank, speed);
        if (++point[d] < domain.end(d)) break;
        point[d] = domain.first[d];
      }
    }
  }
}

/// Calls `body(member, extra...)` for the members [begin, end) of a domain of indices or points.
template <class DefaultLayout, class D, class Body, class... Extra>
void for_members(const D& domain, Index begin, Index end, const Body& body, const Extra&... extra) {
  for_each_row<DefaultLayout>(domain, begin, end, body,
                              [&](Index first, Index last, const auto& row_body) {
                                REFRAIN_DETAIL_INDEPENDENT
                                for (Index i = first; i < last; ++i) row_body(i, extra...);
                              });
}

/// Reduces the indices [first, last).
template <class R, class Body, class... Extra>
typename R::value_type reduce_row(Index first, Index last, const R& reducer, const Body& body,
                                  const Extra&... extra) {
  using Value = typename R::value_type;
  Value total = reducer.identity();
  Index i = first;
  // One running total is a serial dependency. An array of them lets the loop vectorise, provided it
  // is too long for g++ to unroll first, which it does up to 16.
  if constexpr (std::default_initializable<Value> && sizeof(Value) <= 32) {
    constexpr int ways = 32;
    if (last - first >= 2 * ways) {
      Value partials[ways];
      for (Value& partial : partials) partial = reducer.identity();
      for (; i <= last - ways; i += ways) {
        REFRAIN_DETAIL_INDEPENDENT
        for (int way = 0; way < ways; ++way) body(i + way, extra..., partials[way]);
      }
      for (const Value& partial : partials) total = reducer.join(total, partial);
    }
  }
  for (; i < last; ++i) body(i, extra..., total);
  return total;
}

/// Reduces the members [begin, end) of a domain of indices or points.
template <class DefaultLayout, class D, class R, class Body, class... Extra>
typename R::value_type reduce_members(const D& domain, Index begin, Index end, const R& reducer,
                                      const Body& body, const Extra&... extra) {
  typename R::value_type total = reducer.identity();
  for_each_row<DefaultLayout>(
      domain, begin, end, body, [&](Index first, Index last, const auto& row_body) {
        total = reducer.join(total, reduce_row(first, last, reducer, row_body, extra...));
      });
  return total;
}

}  // namespace refrain::detail
