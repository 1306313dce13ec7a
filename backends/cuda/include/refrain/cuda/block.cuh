#pragma once

// The building blocks of every kernel: warp, block and grid reductions, and programmatic dependent
// launch. Blocks are whole warps.

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include <refrain/core/base/cost.hpp>
#include <refrain/core/base/detail/bins.hpp>
#include <refrain/core/base/detail/kernel_exit.hpp>
#include <refrain/core/base/reducers.hpp>
#include <refrain/core/patterns/detail/team_context.hpp>
#include <refrain/cuda/device_queue.hpp>
#include <refrain/cuda/geometry.hpp>

// Lets a kernel refer to its parameter without a copy for each thread.
#if defined(__NVCC__) && defined(__CUDA_ARCH__)
#define REFRAIN_DETAIL_IN_PLACE const __grid_constant__
#else
#define REFRAIN_DETAIL_IN_PLACE const
#endif

// Lets a kernel have all the registers that it can use. Its launch then sizes the block to fit.
#ifdef __NVCC__
#define REFRAIN_DETAIL_ALL_REGISTERS __maxnreg__(255)
#else
#define REFRAIN_DETAIL_ALL_REGISTERS
#endif

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 700
#error "Refrain needs a GPU of compute capability 7.0 or later"
#endif

namespace refrain::detail::cuda {

inline constexpr unsigned whole_warp = ~0U;

__device__ inline int thread_in_block() { return static_cast<int>(threadIdx.x); }
__device__ inline int threads_in_block() { return static_cast<int>(blockDim.x); }
__device__ inline int lane_in_warp() { return thread_in_block() % warp_size; }
__device__ inline int warp_in_block() { return thread_in_block() / warp_size; }

/// Shuffles any trivially copyable value between lanes, with `move(word)` for each of its words.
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

template <class T>
concept ArrayOfSums = T::detail_is_array && sizeof(T) > sizeof(double) && sizeof(T) <= 256;

/// The same for an array of sums, in about half the shuffles and one more round of them. Partners
/// swap halves of what they have left, until each holds one total.
template <ArrayOfSums T>
__device__ T join_array(T array, int stride = 1) {
  constexpr int count = sizeof(T) / sizeof(double);
  double sums[count] = {};
  if (lane_in_warp() % stride == 0) memcpy(sums, &array, sizeof array);
  int holders[count] = {}, shifts[count] = {};  // sum k is at k - shifts[k] in the lane holders[k]
#pragma unroll
  for (int bit = warp_size / 2, left = count; bit > 0; bit /= 2, left = (left + 1) / 2) {
    const int half = (left + 1) / 2;
    const bool upper = (lane_in_warp() & bit) != 0;
#pragma unroll
    for (int k = 0; k < count; ++k) {
      if (k < half) {
        const double low = sums[k], high = k + half < left ? sums[k + half] : 0;
        sums[k] = (upper ? high : low) + from_partner(whole_warp, upper ? low : high, bit);
      }
      if (k - shifts[k] >= half) holders[k] += bit, shifts[k] += half;
    }
  }
#pragma unroll
  for (int k = count - 1; k >= 0; --k) sums[k] = from_lane(sums[0], holders[k]);
  memcpy(static_cast<void*>(&array), sums, sizeof array);
  return array;
}

template <class R, ArrayOfSums T>
  requires(sizeof(T) > 64)
__device__ T join_warp(const R&, T array, int stride = 1) {
  return join_array(array, stride);
}

#if __CUDA_ARCH__ >= 800
/// 0 for an integer in [-2^80, 2^80).
__device__ inline std::uint64_t excess_of(Int128 value) {
  return static_cast<std::uint64_t>((value >> 64) + (1 << 16)) >> 17;
}

/// The sum of the lanes' integers, which have no excess. The hardware adds a warp's words, so
/// they go in three pieces of 27 bits.
__device__ inline Int128 add_lanes(Int128 own) {
  constexpr unsigned piece = 1U << 27;
  const unsigned first = __reduce_add_sync(whole_warp, static_cast<unsigned>(own) % piece);
  const unsigned second = __reduce_add_sync(whole_warp, static_cast<unsigned>(own >> 27) % piece);
  const int third = __reduce_add_sync(whole_warp, static_cast<int>(own >> 54));
  const std::uint64_t low = first + std::uint64_t{second} * piece;
  const std::int64_t high = static_cast<unsigned>(low >> 32) + std::int64_t{third} * (1 << 22);
  return Int128{high} << 32 | static_cast<unsigned>(low);
}

/// The same for binned sums, which agree on their highest bin and are then integers. A lane needs
/// over 100,000 terms to be too large for `add_lanes`.
template <HasBins T>
__device__ T join_warp(const Sum<T>&, T total, int stride = 1) {
  if ((lane_in_warp() & (stride - 1)) != 0) total = T{};
  std::uint64_t excess = 0;
  for_each_part(total, [&]<class Part>(Part& part) {
    if constexpr (std::same_as<Part, Bins>) {
      part.raise(__reduce_max_sync(whole_warp, part.top));
      excess |= excess_of(part.upper) | excess_of(part.lower);
    } else {
      part = join_warp(Sum<Part>{}, part);
    }
  });
  const auto for_each_sum = [&](const auto& change) {
    for_each_part(total, [&]<class Part>(Part& part) {
      if constexpr (std::same_as<Part, Bins>) change(part.upper), change(part.lower);
    });
  };
  if (__all_sync(whole_warp, excess == 0)) {
    for_each_sum([](Tally& sum) { sum = add_lanes(sum); });
  } else {
#pragma unroll 1
    for (int bit = warp_size / 2; bit > 0; bit /= 2)
      for_each_sum([bit](Tally& sum) { sum = sum + from_partner(whole_warp, sum, bit); });
  }
  return total;
}
#endif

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

/// Scans `size` neighbouring lanes.
template <class R, class T>
__device__ Prefix<T> scan_lanes(const R& reducer, const T& value, unsigned lanes, int size) {
  Prefix<T> prefix{reducer.identity(), value};
  for (int bit = 1; bit < size; bit *= 2)
    prefix.widen(reducer, from_partner(lanes, prefix.total, bit), (thread_in_block() & bit) != 0);
  return prefix;
}

__device__ inline Index thread_in_grid() { return Index{blockIdx.x} * blockDim.x + threadIdx.x; }
__device__ inline Index threads_in_grid() { return Index{gridDim.x} * blockDim.x; }

/// Programmatic dependent launch: lets the next kernel start, and run until it waits for this one.
__device__ inline void launch_dependents() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

/// Programmatic dependent launch: waits until the previous kernel has ended. A kernel that may be
/// launched so calls this before it touches memory.
__device__ inline void await_previous_kernel(Cost cost = Cost::light) {
  // A small grid triggers its dependent launch before the wait, and a large one only after its own
  // work: waiting blocks would crowd it, which on Hopper cost CG a fifth of its speed at 100,000
  // rows. Kernels that are triggered before the wait pile up, and leave some multiprocessors with
  // several blocks of one: 2.7 times a costly body's time at 128 blocks. A swarm's rounds are
  // steadiest if none is triggered before the wait.
  const unsigned early = cost == Cost::light ? 128 : cost == Cost::moderate ? 0 : 32;
  if (gridDim.x <= early) launch_dependents();
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
  if (cost > Cost::light && gridDim.x > early && gridDim.x <= 128) launch_dependents();
}

/// Tells a spinning thread to stop because the one that it waits for has exited at a fault. It
/// checks about every half millisecond, by the clock, since a loop counter would cost a scan one
/// resident block on each multiprocessor.
__device__ inline bool wait_is_abandoned(const volatile int* halted) {
  return (clock() & 0xFE000) == 0 && *halted != 0;
}

/// Room for `count` values of a type that shared memory could not construct.
template <class T, int count = 1>
struct Uninitialised {
  alignas(T) std::byte bytes[count * sizeof(T)];
  __device__ T* data() { return reinterpret_cast<T*>(bytes); }
};

/// Joins the values of a block's warps through `per_warp`, in shared memory. The total is in thread
/// 0. A barrier must come before `per_warp` is used again.
template <class R, class T>
__device__ T join_block(const R& reducer, T value, T* per_warp, unsigned thread = threadIdx.x) {
  if (thread % warp_size == 0) per_warp[thread / warp_size] = value;
  __syncthreads();
  if (thread >= warp_size) return value;
  return join_warp(reducer,
                   thread * warp_size < blockDim.x ? per_warp[thread] : reducer.identity());
}

/// Counts a block as finished, from its thread 0. True for the last, which then sees what the
/// others' threads 0 wrote.
__device__ inline bool finishes_last(const Scratch& scratch) {
  const unsigned last = gridDim.x - 1;
  unsigned before = 0;
  asm volatile("atom.acq_rel.gpu.global.inc.u32 %0, [%1], %2;"
               : "=r"(before)
               : "l"(scratch.finished), "r"(last)
               : "memory");
  return before == last;
}

/// Joins the values of a grid's warps in an order that does not depend on timing. It returns true
/// on one thread, after all others have given their values, and leaves the total in that thread's
/// `value`. That thread's block calls `meanwhile()`, if given, when the grid's work is done and a
/// barrier is yet to come.
template <class R, class T, class... Meanwhile>
__device__ bool join_grid(const R& reducer, T& value, const Scratch& scratch,
                          const Meanwhile&... meanwhile) {
  __shared__ Uninitialised<T, reducing_threads(sizeof(T)) / warp_size> per_warp;
  __shared__ bool last;
  if (gridDim.x == 1) ((__syncthreads(), meanwhile()), ...);
  value = join_block(reducer, value, per_warp.data());
  if (gridDim.x == 1) return threadIdx.x == 0;

  T* partials = reinterpret_cast<T*>(scratch.partials);
  if (threadIdx.x == 0) {
    partials[blockIdx.x] = value;
    last = finishes_last(scratch);
  }
  __syncthreads();
  if (!last) return false;
  (meanwhile(), ...);
  value = reducer.identity();
  for (unsigned block = threadIdx.x; block < gridDim.x; block += blockDim.x)
    value = reducer.join(value, partials[block]);
  value = join_block(reducer, join_warp(reducer, value), per_warp.data());
  return threadIdx.x == 0;
}

}  // namespace refrain::detail::cuda
