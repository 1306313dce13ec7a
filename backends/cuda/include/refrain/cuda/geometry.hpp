#pragma once

// How each domain is mapped to threads. The host sizes a launch from this, and each thread finds
// its partition from it.

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include <refrain/core/backend/detail/domains.hpp>
#include <refrain/core/base/cost.hpp>
#include <refrain/core/base/portability.hpp>
#include <refrain/cuda/device_queue.hpp>
#include <refrain/cuda/gpu.hpp>

namespace refrain::detail::cuda {

inline constexpr int warp_size = 32;
inline constexpr int max_block_threads = 1024;

/// The largest block of a fused kernel.
inline constexpr int fused_threads = 1024;
/// The most blocks of a fused cluster.
inline constexpr int fused_cluster_blocks = 16;
/// The most blocks of a fused grid. A lean kernel's blocks have at least this many threads.
inline constexpr int fused_grid_blocks = 192;

/// The CUDA threads and shared memory that one team takes of a block. A team is `wide` if it spans
/// several warps.
struct TeamLayout {
  /// The bytes that each warp of a wide team has, to pass a value to the other warps.
  static constexpr int exchange_bytes = 16;

  /// Its CUDA threads: a power of two up to a warp, or whole warps.
  int lanes;
  /// Its shared memory: the scratch, then the exchange.
  int bytes;

  REFRAIN_FUNCTION constexpr TeamLayout(const Teams& teams, int block_threads)
      : TeamLayout(lanes_of(teams), static_cast<int>(teams.scratch_bytes), block_threads) {}
  REFRAIN_FUNCTION constexpr TeamLayout(int wanted, int scratch_bytes, int block_threads)
      : lanes(wanted <= warp_size      ? 1 << lanes_log2(wanted)
              : wanted < block_threads ? (wanted + warp_size - 1) & -warp_size
                                       : block_threads),
        bytes(scratch_bytes + (wide() ? lanes / warp_size * exchange_bytes : 0)) {}

  REFRAIN_FUNCTION constexpr bool wide() const { return lanes > warp_size; }

  /// How many such teams work at once in a block. Each wide one takes one of 15 spare barriers.
  REFRAIN_FUNCTION constexpr int per_block(int block_threads, int shared_bytes) const {
    int teams = block_threads / lanes;
    if (wide() && teams > 15) teams = 15;
    return bytes > 0 && shared_bytes / bytes < teams ? shared_bytes / bytes : teams;
  }
};

/// The CUDA threads of the widest of these teams, or a warp's if that is more.
inline Index widest_team(std::span<const Teams> all, int block_threads) {
  Index widest = warp_size;
  for (const Teams& teams : all)
    widest = std::max<Index>(widest, TeamLayout(teams, block_threads).lanes);
  return widest;
}

/// The dynamic shared memory that lets a block run as many teams of each of these steps as fit in
/// `most_bytes`.
inline int shared_bytes_for(std::span<const Teams> all, int block_threads, int most_bytes) {
  int bytes = 0;
  for (const Teams& teams : all) {
    const TeamLayout layout(teams, block_threads);
    bytes = std::max(bytes, layout.bytes * layout.per_block(block_threads, most_bytes));
  }
  return bytes;
}

/// How a Box is partitioned: each thread takes a run of points along the slowest dimension.
template <OfPoints D>
struct Runs {
  static constexpr int longest = 4;
  static constexpr int along =
      by_speed<typename D::template Layout<CudaMemory::Layout>>(D::rank, D::rank - 1);

  REFRAIN_FUNCTION static constexpr int length(const D& box) {
    return box.count < Index{1} << 21 || box.length(along) < 4 * longest ? 1 : longest;
  }
  static constexpr Index threads(const D& box) {
    if (box.count == 0) return 0;
    return box.count / box.length(along) * ((box.length(along) + length(box) - 1) / length(box));
  }
};

/// A large Box cut into tiles. A tile spans the two fastest dimensions, and in a Box of more, a
/// short run along the third. On an H100 a 7-point stencil on 512^3 points took 807 us with a
/// block to each, and 854 or more in Runs.
template <OfPoints D>
struct Tiles {
  static constexpr int width = 64, height = 4, threads = width * height;
  static constexpr int run = D::rank > 3 ? 4 : D::rank - 1, run_speed = D::rank > 2 ? 2 : 1;
  static constexpr int along =
      by_speed<typename D::template Layout<CudaMemory::Layout>>(D::rank, run_speed);

  REFRAIN_FUNCTION static constexpr int dimension(int speed) {
    return by_speed<typename D::template Layout<CudaMemory::Layout>>(D::rank, speed);
  }
  REFRAIN_FUNCTION static constexpr unsigned side(int speed) {
    return speed == 0 ? width : speed == 1 ? height : speed == run_speed ? run : 1;
  }

  /// The tiles along a dimension, and in all, of a Box that counts in 32 bits.
  REFRAIN_FUNCTION static constexpr unsigned across(const D& points, int speed) {
    return static_cast<unsigned>(points.length(dimension(speed)) - 1) / side(speed) + 1;
  }
  REFRAIN_FUNCTION static constexpr unsigned count(const D& points) {
    unsigned all = 1;
    for (int speed = 0; speed < D::rank; ++speed) all *= across(points, speed);
    return all;
  }

  /// Whether the Box is large, counts in 32 bits, and fills three quarters of its tiles.
  REFRAIN_FUNCTION static constexpr bool suit(const D& points) {
    return points.count >= Index{1} << 20 && points.count < Index{1} << 31 &&
           4 * points.count >= Index{3} * count(points) * threads * run;
  }

  /// Turns the place of a tile into the first point of one of its threads, and gives the length of
  /// that thread's run, which may be 0.
  REFRAIN_FUNCTION static unsigned enter(const D& points, Point<D::rank>& place, unsigned thread) {
    unsigned left = 0;
    for (int speed = 0; speed < D::rank; ++speed) {
      const int d = dimension(speed);
      const unsigned within = speed == 0 ? thread % width : speed == 1 ? thread / width : 0;
      const unsigned offset = static_cast<unsigned>(place[d]) * side(speed) + within;
      const auto length = static_cast<unsigned>(points.length(d));
      if (offset >= length) return 0;
      if (speed == run_speed) left = length - offset;
      place[d] = points.first[d] + offset;
    }
    return left < run ? left : run;
  }

  explicit Tiles(const D& points) : box(points), tiles{{}, {}, count(points)} {
    for (int speed = 0; speed < D::rank; ++speed)
      tiles.lengths[dimension(speed)] = Divisor(across(points, speed));
  }

  D box, tiles;
};

/// How many threads a domain can use.
template <class D>
constexpr Index threads_for(const D& domain) {
  if constexpr (Linear<D>)
    return domain.count;
  else if constexpr (OfPoints<D>)
    return Runs<D>::threads(domain);
  else if constexpr (std::same_as<D, Teams>)
    return domain.count * TeamLayout(domain, max_block_threads).lanes;
  else
    return domain.count << lanes_log2(domain.lanes);
}

// The launch of a kernel whose threads stride over a domain.

/// From this many indices a step runs for so long that a launch is nothing beside it. On an H100 a
/// 7-point stencil then gains more from a kernel of its own than from fusion.
inline constexpr Index long_step = Index{3} << 20;

/// A kernel that needs more than these is not cheap, whatever its body is marked as.
inline constexpr int many_registers = 96;

/// Whether a kernel seems to have wanted many more registers than it has.
inline bool spills(const KernelTraits& kernel) { return kernel.stack_bytes > 128; }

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

// These use programmatic dependent launch, so the kernel must begin with `await_previous_kernel`.

LaunchShape grid_of_threads(const GridRequest& request, Index threads);
/// Scratch that is too large for shared memory goes to the `Alarm::spare` of the queue's Scratch,
/// which this changes.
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

/// `shape`, or one block if that saves a small, cheap reduction the join across blocks.
LaunchShape packed(const GridRequest& request, const LaunchShape& shape, Index threads);

StepNeeds needs_of(const GridRequest& request, Index threads, bool bounded);

}  // namespace refrain::detail::cuda
