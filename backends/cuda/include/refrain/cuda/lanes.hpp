#pragma once

#include <cstddef>

#include <refrain/core/base/detail/kernel_exit.hpp>
#include <refrain/core/team.hpp>
#include <refrain/cuda/geometry.hpp>
#include <refrain/cuda/gpu.hpp>

#ifdef __CUDACC__
#include <refrain/cuda/block.cuh>
#endif

namespace refrain::detail::cuda {

/// How the warps of a wide team synchronise.
struct TeamSync {
  bool wide = false;
  std::byte* exchange = nullptr;
  /// The number of its barrier, which is 0 if it is the whole block. A kernel that picks barriers
  /// at run time holds all 16, which leaves room for only four such blocks on a multiprocessor.
  int barrier = 0;
  /// A slower counter in its place, as such a barrier would wait for ever for a warp that has left
  /// at a failed check.
  unsigned* arrivals = nullptr;
};

/// The CUDA threads of a team, one for each vector lane of each of its threads: a power of two of
/// neighbours within one warp, or whole warps. The host compiles these members, as it does every
/// kernel body, but never calls them.
class Lanes {
 public:
  using Memory = CudaMemory;
  /// Small teams get the lanes that they ask for, and `join` adds the upper half to the lower.
  static constexpr bool joins_by_halves = true;

  REFRAIN_FUNCTION Lanes(int lane, int size, TeamSync sync = {})
      : lane_(lane), size_(size), sync_(sync) {}

  REFRAIN_FUNCTION int lane() const { return lane_; }
  REFRAIN_FUNCTION int size() const { return size_; }
  REFRAIN_FUNCTION Lanes of_thread(int bits) const {
    return {lane_ & ((1 << bits) - 1), 1 << bits};
  }

  REFRAIN_FUNCTION void barrier() const {
#ifdef __CUDA_ARCH__
    if (sync_.wide)
      sync_warps();
    else if (warp_is_together())
      __syncwarp();
    else
      __syncwarp(mask());
#endif
  }

  template <class Body, class... Arguments>
  REFRAIN_FUNCTION static void call(const Body& body, Arguments&... arguments) {
    call_user(body, arguments...);
  }

  template <class R, class T>
  REFRAIN_FUNCTION T join([[maybe_unused]] const R& reducer, const T& value) const {
#ifdef __CUDA_ARCH__
    if (sync_.wide) {
      const T own = join_lanes(reducer, value, whole_warp, warp_size);
      return join_lanes(reducer, total_of_warp(reducer, own), whole_warp, warp_size);
    }
    if (warp_is_together()) return join_lanes(reducer, value, whole_warp, size_);
    return join_lanes(reducer, value, mask(), size_);
#else
    return value;
#endif
  }

  template <class R, class T>
  REFRAIN_FUNCTION Prefix<T> scan([[maybe_unused]] const R& reducer, const T& value) const {
#ifdef __CUDA_ARCH__
    if (!sync_.wide) return scan_lanes(reducer, value, mask(), size_);
    const Prefix<T> in_warp = scan_lanes(reducer, value, whole_warp, warp_size);
    const Prefix<T> of_warps =
        scan_lanes(reducer, total_of_warp(reducer, in_warp.total), whole_warp, warp_size);
    return {reducer.join(from_lane(of_warps.before, lane_ / warp_size), in_warp.before),
            of_warps.total};
#else
    return {value, value};
#endif
  }

 private:
#ifdef __CUDA_ARCH__
  /// Whether all the warp's teams have come here at once, as they mostly do. They can then act as
  /// one, which saves matching their masks before each shuffle.
  __device__ static bool warp_is_together() { return __activemask() == whole_warp; }

  __device__ unsigned mask() const {
    return whole_warp >> (warp_size - size_) << (lane_in_warp() - lane_);
  }

  __device__ void sync_warps() const {
    if (sync_.arrivals != nullptr)
      count_arrivals();
    else if (sync_.barrier == 0)
      __syncthreads();
    else
      asm volatile("bar.sync %0, %1;" ::"r"(sync_.barrier), "r"(size_) : "memory");
  }

  /// The warps' additions make up 256 in each round.
  __device__ void count_arrivals() const {
    const auto word = static_cast<unsigned>(__cvta_generic_to_shared(sync_.arrivals));
    const auto round = [word] {
      unsigned arrivals = 0;
      asm volatile("ld.acquire.cta.shared.u32 %0, [%1];" : "=r"(arrivals) : "r"(word) : "memory");
      return arrivals >> 8;
    };
    const unsigned before = round(), share = lane_ == 0 ? 257 - size_ / warp_size : 1;
    __syncwarp();
    if (lane_in_warp() == 0)
      asm volatile("red.release.cta.shared.add.u32 [%0], %1;" ::"r"(word), "r"(share) : "memory");
    while (round() == before)
      if (asked_to_leave != 0) leave_kernel();
  }

  /// Each warp brings its total, and lane k of each gets that of warp k, a piece at a time.
  template <class R, class T>
  __device__ T total_of_warp(const R& reducer, T value) const {
    constexpr std::size_t piece = TeamLayout::exchange_bytes;
    const bool fetches = lane_in_warp() < size_ / warp_size;
    auto* pieces = static_cast<std::byte*>(__builtin_assume_aligned(sync_.exchange, piece));
#pragma unroll
    for (std::size_t done = 0; done < sizeof(T); done += piece) {
      std::byte* mine = reinterpret_cast<std::byte*>(&value) + done;
      const std::size_t bytes = sizeof(T) - done < piece ? sizeof(T) - done : piece;
      if (lane_in_warp() == 0) memcpy(pieces + lane_ / warp_size * piece, mine, bytes);
      sync_warps();
      if (fetches) memcpy(mine, pieces + lane_in_warp() * piece, bytes);
      sync_warps();
    }
    return fetches ? value : reducer.identity();
  }
#endif

  int lane_, size_;
  TeamSync sync_;
};

using Team = BasicTeam<Lanes>;

}  // namespace refrain::detail::cuda
