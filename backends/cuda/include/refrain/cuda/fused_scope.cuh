#pragma once

#include <cstddef>
#include <cstdint>

#include <refrain/core/patterns/scan.hpp>
#include <refrain/cuda/interleaved_partials.cuh>
#include <refrain/cuda/partition.cuh>

namespace refrain::detail::cuda {

/// Whether a fused kernel is a block, a cluster or a cooperative grid, and so which barrier it
/// uses. The branches on it are uniform, which costs less than compiling each program three times.
enum class BarrierScope : std::uint8_t { block, cluster, grid };

/// `threadIdx.x`, read here and now. nvcc would otherwise work out all that depends on it before
/// the program's loop, and a lean kernel would spill some. After a barrier, the load of a spill
/// misses the cache.
__device__ inline unsigned fresh_thread() {
  unsigned thread = 0;
  asm volatile("mov.u32 %0, %%tid.x;" : "=r"(thread));
  return thread;
}

/// Calls `work` on thread 0 while the block waits.
template <class Work>
__device__ void once_per_block(const Work& work) {
  if (threadIdx.x == 0) {
    asm volatile("" ::: "memory");  // or nvcc lets every thread do the first loads, which race
    work();
  }
  __syncthreads();
}

/// A warp finds the Prefix of value number `own`.
template <class R, class T>
__device__ Prefix<T> prefix_among(const R& reducer, const T* values, int count, int own) {
  Prefix<T> prefix{reducer.identity(), reducer.identity()};
#pragma unroll 1
  for (int first = 0; first < count; first += warp_size) {
    const int k = first + lane_in_warp();
    const T through =
        reducer.join(prefix.total, scan_warp(reducer, k < count ? values[k] : reducer.identity()));
    if (own > first && own <= first + warp_size)
      prefix.before = from_lane(through, own - first - 1);
    prefix.total = from_lane(through, warp_size - 1);
  }
  return prefix;
}

/// Scans the values of a block's warps, which all their lanes have, through shared memory.
template <class R, class T>
__device__ Prefix<T> scan_block(const R& reducer, const T& value, T* per_warp) {
  if (lane_in_warp() == 0) per_warp[warp_in_block()] = value;
  __syncthreads();
  return prefix_among(reducer, per_warp, threads_in_block() / warp_size, warp_in_block());
}

/// The barriers, reductions and scans of a fused kernel, for values of up to `value_bytes`. A
/// grid's blocks may be `narrow`, with fewer threads than there are blocks. Every thread makes
/// every call.
template <std::size_t value_bytes, bool narrow>
class FusedScope {
 public:
  static constexpr Blocks blocks = Blocks::shared;

  /// A fast block may publish its next partial result while a slow one still reads the last, so the
  /// results are double-buffered in two banks.
  struct Shared {
    alignas(64) std::byte per_warp[warp_size * value_bytes];
    alignas(64) std::byte per_block[2][fused_cluster_blocks * value_bytes];
  };

  __device__ FusedScope(BarrierScope barrier_scope, const Scratch& scratch, Shared& shared)
      : barrier_scope_(barrier_scope), scratch_(scratch), shared_(shared) {
    // The round cannot end before this block has arrived.
    if (barrier_scope == BarrierScope::grid && threadIdx.x == 0) round_ = arrivals() & round_bits;
  }

  __device__ const Scratch& scratch() const { return scratch_; }

  /// Waits for all threads, and sees what they wrote.
  __device__ void barrier() {
    if (barrier_scope_ == BarrierScope::cluster) {
      sync_cluster();
      return;
    }
    __syncthreads();
    if (barrier_scope_ == BarrierScope::grid) leave_if_any(threadIdx.x == 0 && !sync_grid());
  }

  /// A barrier that joins the warps' values. Before it opens, thread 0 of each block calls
  /// `finish(total)`, all with the same bits.
  template <class R, class T, class Finish>
  __device__ void reduce(const R& reducer, T value, const Finish& finish) {
    const unsigned thread = narrow ? threadIdx.x : fresh_thread();
    value = join_block(reducer, value, reinterpret_cast<T*>(shared_.per_warp), thread);
    if (barrier_scope_ == BarrierScope::cluster)
      value = join_cluster(reducer, value, thread);
    else if (barrier_scope_ == BarrierScope::grid)
      value = join_grid(reducer, value, thread);
    bank_ ^= 1;
    once_per_block([&] { finish(value); });
  }

  /// Scans the warps' values, which all their lanes have. A barrier must follow.
  template <class R, class T>
  __device__ Prefix<T> scan(const R& reducer, const T& value) {
    const Prefix<T> in_block = scan_block(reducer, value, reinterpret_cast<T*>(shared_.per_warp));
    if (barrier_scope_ == BarrierScope::block) return in_block;
    T* published = global_bank<T>();
    if (threadIdx.x == 0) published[blockIdx.x] = in_block.total;
    barrier();
    bank_ ^= 1;
    const Prefix<T> in_grid =
        prefix_among(reducer, published, static_cast<int>(gridDim.x), static_cast<int>(blockIdx.x));
    return {reducer.join(in_grid.before, in_block.before), in_grid.total};
  }

 private:
  /// The barrier's word holds the round in its upper half. Below that are the round's arrivals, and
  /// then `barrier_abandoned`.
  static constexpr unsigned one_round = 1U << 16, round_bits = ~(one_round - 1), one_arrival = 2;

  template <class T>
  __device__ T* global_bank() const {
    return reinterpret_cast<T*>(scratch_.partials + bank_ * (Scratch::partials_bytes / 2));
  }

  __device__ static void sync_cluster() {
#if __CUDA_ARCH__ >= 900
    __cluster_barrier_arrive();
    __cluster_barrier_wait();
#endif
  }

  __device__ unsigned arrivals() const {
    unsigned word;
    asm volatile("ld.acquire.gpu.global.u32 %0, [%1];"
                 : "=r"(word)
                 : "l"(scratch_.barrier)
                 : "memory");
    return word;
  }

  /// The grid barrier, which thread 0 of each block calls. Their additions make up exactly one
  /// round, so the word is ready for a grid of any size next. False if it has been abandoned, by
  /// this kernel or one before it.
  __device__ bool sync_grid() {
    const unsigned share =
        blockIdx.x == 0 ? one_round - (gridDim.x - 1) * one_arrival : one_arrival;
    asm volatile("red.release.gpu.global.add.u32 [%0], %1;" ::"l"(scratch_.barrier), "r"(share)
                 : "memory");
    unsigned word = 0;
    do word = arrivals() & (round_bits | barrier_abandoned);
    while (word == round_);
    round_ += one_round;
    return (word & barrier_abandoned) == 0;
  }

  /// A block barrier, after which all threads exit if any `must`.
  __device__ static void leave_if_any(bool must) {
    if (__syncthreads_or(must) != 0) asm volatile("exit;");
  }

  /// Each block writes its value into the shared memory of all.
  template <class R, class T>
  __device__ T join_cluster(const R& reducer, T value, unsigned thread) {
    T* published = reinterpret_cast<T*>(shared_.per_block[bank_]);
    if (thread / warp_size == 0) {
      value = from_lane(value, 0);
#if __CUDA_ARCH__ >= 900
      if (thread < gridDim.x)
        *static_cast<T*>(__cluster_map_shared_rank(published + blockIdx.x, thread)) = value;
#endif
    }
    sync_cluster();
    if (thread / warp_size != 0) return value;
    return join_warp(reducer, thread < gridDim.x ? published[thread] : reducer.identity());
  }

  /// Each block publishes its value in global memory. A thread reads each, so that all the loads
  /// are in flight together: one warp reading several apiece cost 0.7 us more on Hopper.
  template <class R, class T>
  __device__ T join_grid(const R& reducer, T value, unsigned thread) {
    T* published = global_bank<T>();
    T* per_warp = reinterpret_cast<T*>(shared_.per_warp);
    if (thread == 0) published[blockIdx.x] = value;
    leave_if_any(thread == 0 && !sync_grid());
    // For a small value, to test which warps have any costs more than it saves.
    const unsigned joined =
        sizeof(T) > 64 ? (gridDim.x + warp_size - 1) & ~(warp_size - 1U) : fused_grid_blocks;
    if (thread < joined) {
      value = thread < gridDim.x ? published[thread] : reducer.identity();
      if constexpr (narrow)
        for (unsigned block = thread + blockDim.x; block < gridDim.x; block += blockDim.x)
          value = reducer.join(value, published[block]);
      value = join_warp(reducer, value);
      if (thread % warp_size == 0) per_warp[thread / warp_size] = value;
    }
    __syncthreads();
    if (thread == 0)
      for (unsigned warp = 1; warp < joined / warp_size; ++warp)
        if (!narrow || warp * warp_size < blockDim.x) value = reducer.join(value, per_warp[warp]);
    return value;
  }

  // The same two for binned sums. They are several times as large, all of a warp's lanes have their
  // join, and a warp joins them faster than a thread joins a few.

  template <HasBins T>
  __device__ T join_cluster(const Sum<T>& reducer, T value, unsigned thread) {
    using Partials = InterleavedPartials<T, fused_cluster_blocks>;
#if __CUDA_ARCH__ >= 900
    if (thread < gridDim.x)
      Partials(__cluster_map_shared_rank(shared_.per_block[bank_], thread)).put(blockIdx.x, value);
#endif
    sync_cluster();
    if (thread / warp_size != 0) return value;
    return join_warp(reducer,
                     thread < gridDim.x ? Partials(shared_.per_block[bank_])[thread] : T{});
  }

  template <HasBins T>
  __device__ T join_grid(const Sum<T>& reducer, T value, unsigned thread) {
    const InterleavedPartials<T, fused_grid_blocks> published(global_bank<T>());
    T* per_warp = reinterpret_cast<T*>(shared_.per_warp);
    if (thread == 0) published.put(blockIdx.x, value);
    leave_if_any(thread == 0 && !sync_grid());
    const unsigned warps = (min(gridDim.x, blockDim.x) + warp_size - 1) / warp_size;
    if (thread / warp_size < warps) {
      value = thread < gridDim.x ? published[thread] : T{};
      if constexpr (narrow)
        for (unsigned block = thread + blockDim.x; block < gridDim.x; block += blockDim.x)
          value = value + published[block];
      value = join_warp(reducer, value);
      if (thread % warp_size == 0) per_warp[thread / warp_size] = value;
    }
    __syncthreads();
    if (thread / warp_size != 0) return value;
    return join_warp(reducer, thread < warps ? per_warp[thread] : T{});
  }

  BarrierScope barrier_scope_;
  const Scratch& scratch_;
  Shared& shared_;
  unsigned round_ = 0;
  unsigned bank_ = 0;
};

// A scan inside a fused kernel. Each warp totals a stretch of the indices, all pass a barrier, and
// each then goes over its stretch again from its prefix.

/// Returns the scan's total. A barrier must follow.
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
  leave_if_asked(scope.scratch().alarm);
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
