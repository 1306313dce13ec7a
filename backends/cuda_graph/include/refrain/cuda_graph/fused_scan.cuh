#pragma once

// A scan inside a fused kernel. Each warp totals a stretch of the indices, all meet, and each then
// goes over its stretch again from its prefix.

#include <refrain/core/patterns/scan_bodies.hpp>
#include <refrain/cuda/block.cuh>
#include <refrain/cuda_graph/fused_scope.cuh>

namespace refrain::detail::cuda {

/// It gives the total. A barrier must follow.
template <class Scope, class R, class Body, class T = typename R::value_type>
__device__ T fused_scan(Scope& scope, Span span, const R& reducer, const Body& body) {
  const Index rounds = (span.count - 1) / threads_in_grid() + 1;
  const Index begin = (thread_in_grid() - lane_in_warp()) * rounds;
  const Index end =
      begin + rounds * warp_size < span.count ? begin + rounds * warp_size : span.count;
  const auto through_own_lane = [&](Index k) {
    T value = reducer.identity();
    if (k < end) add_index(body, span.first + k, value);
    return scan_warp(reducer, value);
  };

  T sum = reducer.identity();
#pragma unroll 1
  for (Index k = begin; k < end; k += warp_size)
    sum = reducer.join(sum, from_lane(through_own_lane(k + lane_in_warp()), warp_size - 1));

  const Prefix<T> all = scope.scan(reducer, sum);
  sum = all.before;
#pragma unroll 1
  for (Index k = begin; k < end; k += warp_size) {
    const T through = reducer.join(sum, through_own_lane(k + lane_in_warp()));
    const T lower = from_below(through, 1);
    if (k + lane_in_warp() < end)
      store_index(body, span.first + k + lane_in_warp(),
                  is_inclusive_scan<Body> ? through
                  : lane_in_warp() == 0   ? sum
                                          : lower);
    sum = from_lane(through, warp_size - 1);
  }
  return all.total;
}

}  // namespace refrain::detail::cuda
