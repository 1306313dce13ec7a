#pragma once

#include <refrain/core/policies.hpp>
#include <refrain/core/team.hpp>

#ifdef __CUDACC__
#include <refrain/cuda/warp.cuh>
#endif

namespace refrain::detail::cuda {

/// The lanes of a team: a power of two of neighbouring threads within one warp.
/// The host compiles these members, as it does every kernel body, but never calls them.
class WarpLanes {
 public:
  REFRAIN_FUNCTION WarpLanes(int lane, int size) : lane_(lane), size_(size) {}

  REFRAIN_FUNCTION int lane() const { return lane_; }
  REFRAIN_FUNCTION int size() const { return size_; }

  REFRAIN_FUNCTION void barrier() const {
#ifdef __CUDA_ARCH__
    if (warp_is_together())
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
#endif

  int lane_, size_;
};

using Team = BasicTeam<WarpLanes>;

/// The team size granted for a request, as a power of two.
REFRAIN_FUNCTION constexpr int lanes_log2(Teams teams) {
  const int lanes = teams.lanes;
  return (lanes > 1) + (lanes > 2) + (lanes > 4) + (lanes > 8) + (lanes > 16);
}

/// How many threads a policy can use.
constexpr Index threads_for(Extent extent) { return extent.count; }
constexpr Index threads_for(Teams teams) { return teams.count << lanes_log2(teams); }

}  // namespace refrain::detail::cuda
