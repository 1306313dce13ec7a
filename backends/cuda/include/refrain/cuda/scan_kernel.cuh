#pragma once

// A single-pass scan by decoupled look-back, with a block for each tile, whose rounding does not
// depend on timing.
//
// Each tile publishes its total, the last of every 32 tiles publishes the total of those, and the
// last of every 32 such groups likewise. A tile's prefix is then the join of at most 31 totals from
// each of the three levels, always in the same order, and no tile waits on a long chain of others.
// Like every single-pass scan it relies on blocks starting in the order of their numbers.

#include <algorithm>
#include <cstdint>
#include <string_view>

#include <refrain/core/patterns/scan.hpp>
#include <refrain/cuda/block.cuh>
#include <refrain/cuda/device_queue.hpp>

namespace refrain::detail::cuda {

template <class T>
struct ScanShape {
  static constexpr int threads = sizeof(T) <= 64 ? 512 : 256, warps = threads / warp_size;
  static constexpr int levels = 3;
  /// For each thread: an odd number, which keeps a warp's runs in different banks of shared memory.
  /// On an H100, 88 bytes were best, and 72 for a body that reads its input a second time.
  template <class Body>
  static constexpr int items =
      (std::clamp<int>((is_split_scan<Body> ? 88 : 72) / sizeof(T), 1, 31) - 1) | 1;
  template <class Body>
  static constexpr int tile = threads * items<Body>;
  static constexpr int words = (sizeof(T) + 3) / 4;
  /// Where the published totals of each level begin, the tiles' own coming last.
  REFRAIN_FUNCTION static constexpr int first_total(int level) {
    return level == 2 ? 0 : level == 1 ? 32 : 32 + 1024;
  }
  /// A longer scan takes several launches.
  static constexpr Index most_tiles =
      std::min<Index>(32 * 1024, Scratch::look_back_words / words - first_total(0));
};

/// The totals that the tiles of one launch publish. Each word holds 32 bits of a value and the
/// launch's number, so it needs no fence, and the memory is never cleared.
template <class T>
class LookBack {
 public:
  __device__ explicit LookBack(const Scratch& scratch)
      : words_(scratch.look_back), halted_(scratch.alarm.halted), launch_(*scratch.scans + 1) {}

  __device__ unsigned launch() const { return launch_; }

  __device__ void publish(int level, int number, const T& value) const {
    volatile std::uint64_t* word = at(level, number);
    shuffle(value, [&, this](unsigned bits) {
      *word++ = std::uint64_t{launch_} << 32 | bits;
      return bits;
    });
  }

  /// A warp joins the published totals before `number` in its group of 32. The total is in lane 0.
  template <class R>
  __device__ T join_before(const R& reducer, int level, int number) const {
    T value = reducer.identity();
    if (lane_in_warp() < number % warp_size) {
      const volatile std::uint64_t* words = at(level, (number & -warp_size) + lane_in_warp());
      for (bool complete = false; !complete;) {
        complete = true;
        value = shuffle(value, [&, this, word = words](unsigned) mutable {
          const std::uint64_t seen = *word++;
          complete &= seen >> 32 == launch_;
          return static_cast<unsigned>(seen);
        });
        if (!complete && wait_is_abandoned(halted_)) {
          value = reducer.identity();
          break;
        }
      }
    }
#pragma unroll
    for (int bit = 1; bit < warp_size; bit *= 2)  // in this order, lane 0 joins neighbouring runs
      value = reducer.join(value, from_partner(whole_warp, value, bit));
    return value;
  }

 private:
  __device__ std::uint64_t* at(int level, int number) const {
    return words_ + (ScanShape<T>::first_total(level) + number) * ScanShape<T>::words;
  }

  std::uint64_t* words_;
  const int* halted_;
  unsigned launch_;
};

/// The join of all before this thread's `value`, in this launch and from `carried`, if not null.
template <class R, class T>
__device__ T prefix_in_grid(const R& reducer, const T& value, const T* carried,
                            const LookBack<T>& look_back, const Scratch& scratch, bool last_tile) {
  using Shape = ScanShape<T>;
  __shared__ Uninitialised<T, Shape::warps> per_warp;
  __shared__ Uninitialised<T, Shape::levels> per_level;
  const T through = scan_warp(reducer, value), lower = from_below(through, 1);
  if (lane_in_warp() == warp_size - 1) per_warp.data()[warp_in_block()] = through;
  T before = carried != nullptr && blockIdx.x == 0 ? *carried : reducer.identity();
  // If a thread has left at a failed check, the tile's prefixes would be wild.
  if (__syncthreads_count(1) != Shape::threads) asm volatile("exit;");
  T total = before;
#pragma unroll
  for (int warp = 0; warp < Shape::warps; ++warp) {
    if (warp == warp_in_block()) before = total;
    total = reducer.join(total, per_warp.data()[warp]);
  }

  const auto tile = static_cast<int>(blockIdx.x);
  if (threadIdx.x == 0) look_back.publish(0, tile, total);
  if (const int level = warp_in_block(); level < Shape::levels) {
    const T earlier = look_back.join_before(reducer, level, tile >> 5 * level);
    if (lane_in_warp() == 0) per_level.data()[level] = earlier;
    if (threadIdx.x == 0 && tile % 32 == 31)
      look_back.publish(1, tile / 32, reducer.join(earlier, total));
  }
  __syncthreads();
  const T near = reducer.join(per_level.data()[1], per_level.data()[0]);
  if (threadIdx.x == 0 && tile % 1024 == 1023)
    look_back.publish(2, tile / 1024, reducer.join(near, total));
  // Every other tile has published by now, and so has read the launch's number.
  if (threadIdx.x == 0 && last_tile) *scratch.scans = look_back.launch();
  before = reducer.join(reducer.join(per_level.data()[2], near), before);
  return lane_in_warp() == 0 ? before : reducer.join(before, lower);
}

/// This block's tile of a scan. A warp's lanes take neighbouring indices for the body, and a run
/// each for the arithmetic.
template <class R, class Body, class T = typename R::value_type>
__device__ void scan_tile(Span span, const R& reducer, const Body& body, const T* carried, T* total,
                          const Scratch& scratch) {
  constexpr int items = ScanShape<T>::template items<Body>,
                tile = ScanShape<T>::template tile<Body>;
  __shared__ Uninitialised<T, tile> values;
  const LookBack<T> look_back(scratch);
  const int offset = warp_in_block() * warp_size * items;
  T* spread = values.data() + offset + lane_in_warp();
  T* run = values.data() + offset + lane_in_warp() * items;
  const Index first = Index{blockIdx.x} * tile + offset + lane_in_warp();
  const bool last_tile = Index{blockIdx.x + 1} * tile >= span.count;
  const auto for_items = [&](const auto& visit) {
    if (last_tile) {
#pragma unroll 1
      for (int k = 0; k < items * warp_size; k += warp_size) visit(k, first + k < span.count);
    } else {
#pragma unroll
      for (int k = 0; k < items * warp_size; k += warp_size) visit(k, true);
    }
  };

  for_items([&](int k, bool exists) {
    T value = reducer.identity();
    if (exists) add_index(body, span.first + first + k, value);
    spread[k] = value;
  });
  __syncwarp();
  T sum = run[0];
#pragma unroll
  for (int k = 1; k < items; ++k) sum = reducer.join(sum, run[k]);
  sum = prefix_in_grid(reducer, sum, carried, look_back, scratch, last_tile);
#pragma unroll
  for (int k = 0; k < items; ++k) {
    const T before = sum;
    sum = reducer.join(sum, run[k]);
    run[k] = is_inclusive_scan<Body> ? sum : before;
  }
  if (last_tile && threadIdx.x + 1 == blockDim.x && total != nullptr) *total = sum;
  __syncwarp();
  for_items([&](int k, bool exists) {
    if (exists) store_index(body, span.first + first + k, spread[k]);
  });
}

template <class R, class Body, class T = typename R::value_type>
__global__ void __launch_bounds__(ScanShape<T>::threads)
    scan_kernel(Span span, R reducer, REFRAIN_DETAIL_IN_PLACE Body body, const T* carried, T* total,
                Scratch scratch) {
  if (lane_in_warp() == 0) arm_checks(scratch.alarm);  // by all, it costs a scan of doubles 4%
  __syncwarp();
  await_previous_kernel();
  scan_tile(span, reducer, body, carried, total, scratch);
}

/// Calls `launch(shape, done, count)` at least once, for the `count` indices after the first
/// `done`. Each launch carries its total to the next. Only its first tile reads that, and has
/// published its total before the last one writes it.
template <class T, class Body, class Launch>
void for_scan_launches(Index indices, const Launch& launch) {
  using Shape = ScanShape<T>;
  constexpr Index tile = Shape::template tile<Body>;
  Index done = 0;
  do {
    const Index count = std::min(indices - done, Shape::most_tiles * tile);
    launch(LaunchShape{.blocks = static_cast<int>(std::max<Index>((count + tile - 1) / tile, 1)),
                       .threads = Shape::threads,
                       .overlapped = true},
           done, count);
    done += count;
  } while (done < indices);
}

template <class R, class Body, class T = typename R::value_type>
void launch_scan_kernels(DeviceQueue& queue, std::string_view label, Span span, const R& reducer,
                         const Body& body, T* total) {
  if (span.count == 0 && total == nullptr) return;
  T* carry = reinterpret_cast<T*>(queue.scratch().partials);
  // The body may read the Scalar that gets the total, so that is changed afterwards.
  T* last = total == nullptr || total == queue.result_slot() ? total : carry;
  for_scan_launches<T, Body>(span.count, [&](const LaunchShape& shape, Index done, Index count) {
    queue.launch(label, scan_kernel<R, Body>, shape, Span{span.first + done, count}, reducer, body,
                 done > 0 ? carry : nullptr, done + count < span.count ? carry : last,
                 queue.scratch());
  });
  if (last != total) queue.copy(total, last, sizeof(T));
}

}  // namespace refrain::detail::cuda
