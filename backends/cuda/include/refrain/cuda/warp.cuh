#pragma once

#include <cstring>

#include <refrain/cuda/geometry.hpp>

namespace refrain::detail::cuda {

inline constexpr unsigned whole_warp = ~0U;

__device__ inline int thread_in_block() { return static_cast<int>(threadIdx.x); }
__device__ inline int threads_in_block() { return static_cast<int>(blockDim.x); }
__device__ inline int lane_in_warp() { return thread_in_block() % warp_size; }
__device__ inline int warp_in_block() { return thread_in_block() / warp_size; }

/// Moves any trivially copyable value between lanes, with `move(word)` for each of its words.
template <class T, class Move>
__device__ T shuffle(T value, Move move) {
  unsigned words[(sizeof(T) + 3) / 4] = {};
  memcpy(words, &value, sizeof(T));
  for (unsigned& word : words) word = move(word);
  memcpy(static_cast<void*>(&value), words, sizeof(T));
  return value;
}

/// The value of the lane whose number differs from this one's in `bit`.
template <class T>
__device__ T from_partner(unsigned lanes, const T& value, int bit) {
  return shuffle(value, [&](unsigned word) { return __shfl_xor_sync(lanes, word, bit); });
}

/// The value of the lane `distance` below this one, if there is one.
template <class T>
__device__ T from_below(const T& value, int distance) {
  return shuffle(value, [&](unsigned word) { return __shfl_up_sync(whole_warp, word, distance); });
}

/// The value of one of the warp's lanes.
template <class T>
__device__ T from_lane(const T& value, int lane) {
  return shuffle(value, [&](unsigned word) { return __shfl_sync(whole_warp, word, lane); });
}

/// The join of the values of this lane and the lower ones.
template <class R, class T>
__device__ T scan_warp(const R& reducer, T value) {
#pragma unroll
  for (int distance = 1; distance < warp_size; distance *= 2) {
    const T lower = from_below(value, distance);
    if (lane_in_warp() >= distance) value = reducer.join(lower, value);
  }
  return value;
}

/// Joins the values of a warp's lanes 0, `stride`, 2 `stride` and so on. The total is in lane 0.
template <class R, class T>
__device__ T join_warp(const R& reducer, T value, int stride = 1) {
#pragma unroll
  for (int bit = warp_size / 2; bit > 0; bit /= 2)
    if (bit >= stride) value = reducer.join(value, from_partner(whole_warp, value, bit));
  return value;
}

/// Joins `size` neighbouring lanes, and gives all of them the same bits.
template <class R, class T>
__device__ T join_lanes(const R& reducer, T value, unsigned lanes, int size) {
  static_cast<void>(reducer.identity());  // so that one that only the host has is an error
  for (int bit = size / 2; bit > 0; bit /= 2) {
    const T other = from_partner(lanes, value, bit);
    value =
        (thread_in_block() & bit) == 0 ? reducer.join(value, other) : reducer.join(other, value);
  }
  return value;
}

}  // namespace refrain::detail::cuda
