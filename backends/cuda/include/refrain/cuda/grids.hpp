#pragma once

// The launch of a kernel whose threads stride over a domain.

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include <refrain/core/base/cost.hpp>
#include <refrain/core/base/portability.hpp>
#include <refrain/cuda/device_queue.hpp>
#include <refrain/cuda/geometry.hpp>

namespace refrain::detail::cuda {

/// From this many indices a step runs for so long that a launch is nothing beside it. On an H100 a
/// 7-point stencil then gains more from a kernel of its own than from fusion.
inline constexpr Index long_step = Index{3} << 20;

/// A kernel that needs more than these is not cheap, whatever its body is marked as.
inline constexpr int hungry_registers = 96;

/// What a step needs as a kernel of its own.
struct StepNeeds {
  std::string_view label;
  /// How many threads it can use, and whether that is only the bound of an `up_to`.
  Index threads = 0;
  bool bounded = false;
  /// A thread's registers, and how many such threads a multiprocessor holds.
  int registers = 0;
  int resident_threads = 0;
};

/// The block size, unless a kernel or a team needs another.
inline constexpr int usual_block = 256;

/// The most threads whose warps each have shared memory for a partial result of this size.
constexpr int reducing_threads(std::size_t partial_bytes) {
  return partial_bytes <= 256 ? max_block_threads : usual_block;
}

/// Whether a grid is cut to the blocks that the GPU holds at once.
enum class Waves : std::uint8_t { one, many };

struct GridRequest {
  DeviceQueue& queue;
  std::string_view label;
  const void* kernel;
  Waves waves;
  Cost cost = Cost::light;
  /// The size of the result that each block leaves.
  std::size_t partial_bytes = 0;
};

// These launches are overlapped, so the kernel must begin with `await_previous_kernel`.

LaunchShape grid_of_threads(const GridRequest& request, Index threads);
/// Throws if a team's scratch does not fit.
LaunchShape grid_of_teams(const GridRequest& request, const Teams& teams);

template <class D>
LaunchShape grid_for(const GridRequest& request, const D& domain) {
  if constexpr (std::same_as<D, Teams>)
    return grid_of_teams(request, domain);
  else
    return grid_of_threads(request, threads_for(domain));
}

template <class D>
LaunchShape tile_shape(const Tiles<D>& cut) {
  return {.blocks = static_cast<int>(cut.tiles.count),
          .threads = Tiles<D>::threads,
          .overlapped = true};
}

/// `shape`, or one block if that saves a small, cheap reduction the meeting of its blocks.
LaunchShape packed(const GridRequest& request, const LaunchShape& shape, Index threads);

StepNeeds needs_of(const GridRequest& request, Index threads, bool bounded);

}  // namespace refrain::detail::cuda
