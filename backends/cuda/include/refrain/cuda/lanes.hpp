#pragma once

#include <cstddef>

#include <refrain/core/team.hpp>
#include <refrain/cuda/geometry.hpp>
#include <refrain/cuda/gpu.hpp>

#ifdef __CUDACC__
#include <refrain/cuda/block.cuh>
#endif

namespace refrain::detail::cuda {

/// How the warps of a wide team meet.
struct Meeting {
  bool wide = false;
  /// The number of its barrier, which is 0 if it is the whole block. A kernel that picks barriers
  /// at run time holds all 16, which leaves room for only four such blocks on a multiprocessor.
  int barrier = 0;
  std::byte* exchange = nullptr;
};

/// The lanes of a team: a power of two of neighbouring threads within one warp, or whole warps.
/// The host compiles these members, as it does every kernel body, but never calls them.
class Lanes {
 public:
  using Memory = CudaMemory;

  REFRAIN_FUNCTION Lanes(int lane, int size, Meeting meeting = {})
      : lane_(lane), size_(size), meeting_(meeting) {}

  REFRAIN_FUNCTION int lane() const { return lane_; }
  REFRAIN_FUNCTION int size() const { return size_; }

  REFRAIN_FUNCTION void barrier() const {
#ifdef __CUDA_ARCH__
    if (meeting_.wide)
      meet_warps();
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
    if (meeting_.wide) return join_warps(reducer, value);
    if (warp_is_together()) return join_lanes(reducer, value, whole_warp, size_);
    return join_lanes(reducer, value, mask(), size_);
#else
    return value;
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

  __device__ void meet_warps() const {
    if (meeting_.barrier == 0)
      __syncthreads();
    else
      asm volatile("bar.sync %0, %1;" ::"r"(meeting_.barrier), "r"(size_) : "memory");
  }

  /// Lane k of every warp fetches the total of warp k, a piece at a time, and each warp joins
  /// those.
  template <class R, class T>
  __device__ T join_warps(const R& reducer, T value) const {
    constexpr std::size_t piece = TeamRoom::exchange_bytes;
    value = join_lanes(reducer, value, whole_warp, warp_size);
    const bool fetches = lane_in_warp() < size_ / warp_size;
    auto* pieces = static_cast<std::byte*>(__builtin_assume_aligned(meeting_.exchange, piece));
#pragma unroll
    for (std::size_t done = 0; done < sizeof(T); done += piece) {
      std::byte* mine = reinterpret_cast<std::byte*>(&value) + done;
      const std::size_t bytes = sizeof(T) - done < piece ? sizeof(T) - done : piece;
      if (lane_in_warp() == 0) memcpy(pieces + lane_ / warp_size * piece, mine, bytes);
      meet_warps();
      if (fetches) memcpy(mine, pieces + lane_in_warp() * piece, bytes);
      meet_warps();
    }
    return join_lanes(reducer, fetches ? value : reducer.identity(), whole_warp, warp_size);
  }
#endif

  int lane_, size_;
  Meeting meeting_;
};

using Team = BasicTeam<Lanes>;

}  // namespace refrain::detail::cuda
