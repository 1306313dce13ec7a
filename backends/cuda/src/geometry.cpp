#include <algorithm>
#include <string>

#include <refrain/core/base/error.hpp>
#include <refrain/cuda/geometry.hpp>

namespace refrain::detail::cuda {
namespace {

constexpr int wider_block = 384;

Cost cost_of_kernel(const GridRequest& request) {
  const bool heavy = request.queue.traits(request.kernel).registers > many_registers;
  return std::max(request.cost, heavy ? Cost::unknown : Cost::light);
}

/// How far blocks shrink to reach idle multiprocessors. Each of those has four schedulers.
int narrowest_block(const GridRequest& request) {
  const Cost cost = cost_of_kernel(request);
  return cost == Cost::costly ? warp_size : cost == Cost::unknown ? 4 * warp_size : usual_block;
}

/// `shape` with blocks for `members`, each taking `per_block` at a time.
LaunchShape with_blocks(const GridRequest& request, LaunchShape shape, Index members,
                        int per_block) {
  Index blocks = std::min<Index>((members + per_block - 1) / per_block, Index{1} << 30);
  if (request.waves == Waves::one)
    blocks = std::min<Index>(
        blocks, request.queue.resident_blocks(request.kernel, shape.threads, shape.shared_bytes));
  if (request.partial_bytes > 0)
    blocks = std::min(blocks, static_cast<Index>(Scratch::partials_bytes / request.partial_bytes));
  shape.blocks = static_cast<int>(std::max<Index>(blocks, 1));
  shape.overlapped = true;
  return shape;
}

/// Each block has one team at a time, and all together take at most 1/64 of the GPU's memory.
LaunchShape grid_with_global_scratch(GridRequest request, const Teams& teams,
                                     const TeamLayout& layout) {
  request.waves = Waves::one;
  const Index most_teams =
      static_cast<Index>(request.queue.capabilities().memory_bytes / 64) / teams.scratch_bytes;
  const LaunchShape shape = with_blocks(
      request, {.threads = std::max(layout.lanes, warp_size), .shared_bytes = layout.bytes},
      std::min(teams.count, most_teams), 1);
  request.queue.reserve_spare(request.label,
                              static_cast<std::size_t>(shape.blocks * teams.scratch_bytes));
  return shape;
}

}  // namespace

LaunchShape grid_of_threads(const GridRequest& request, Index threads) {
  const int most = request.queue.traits(request.kernel).max_threads;
  int block = std::min(usual_block, most);
  const int narrowest = narrowest_block(request);
  while (block > narrowest &&
         threads <= Index{block / 2} * request.queue.capabilities().multiprocessors)
    block /= 2;
  const LaunchShape usual = with_blocks(request, {.threads = block}, threads, block);
  if (request.waves == Waves::many || request.partial_bytes == 0 || most < wider_block ||
      reducing_threads(request.partial_bytes) < wider_block)
    return usual;
  // The blocks of a programmatic dependent launch go where there is room first, which may crowd
  // some multiprocessors. They cannot if the GPU holds little more than the grid. On an H100 that
  // is 5% of CG at 100,000 rows.
  const auto room = [&](int size) {
    return Index{size} * request.queue.resident_blocks(request.kernel, size, 0);
  };
  const bool tighter = threads <= room(wider_block) && room(wider_block) < room(block) &&
                       4 * threads > 3 * room(wider_block);
  return tighter ? with_blocks(request, {.threads = wider_block}, threads, wider_block) : usual;
}

// A wide team is a block. Narrow ones share a block, as far as a modest shared memory goes.
LaunchShape grid_of_teams(const GridRequest& request, const Teams& teams) {
  constexpr int modest_bytes = 32 * 1024;
  const int most = std::min(request.queue.traits(request.kernel).max_threads,
                            reducing_threads(request.partial_bytes));
  const TeamLayout layout(teams, most);
  if (layout.bytes > 0 && layout.bytes > request.queue.allow_shared_bytes(request.kernel))
    return grid_with_global_scratch(request, teams, TeamLayout(lanes_of(teams), 0, most));
  const int per_block = layout.per_block(layout.wide() ? layout.lanes : std::min(usual_block, most),
                                         std::max(modest_bytes, layout.bytes));
  return with_blocks(request,
                     {.threads = (per_block * layout.lanes + warp_size - 1) & -warp_size,
                      .shared_bytes = per_block * layout.bytes},
                     teams.count, per_block);
}

LaunchShape packed(const GridRequest& request, const LaunchShape& shape, Index threads) {
  constexpr int largest_block = 512;
  if (request.partial_bytes == 0 || cost_of_kernel(request) >= Cost::unknown ||
      shape.shared_bytes > 0)
    return shape;
  const int most = std::min({largest_block, reducing_threads(request.partial_bytes),
                             request.queue.traits(request.kernel).max_threads});
  if (threads > Index{most} * (request.cost == Cost::light ? 2 : 1)) return shape;
  return {.threads = std::min(shape.blocks * shape.threads, most), .overlapped = true};
}

StepNeeds needs_of(const GridRequest& request, Index threads, bool bounded) {
  const KernelTraits traits = request.queue.traits(request.kernel);
  const int block = std::min(usual_block, traits.max_threads);
  return {request.label, threads, bounded, traits.registers,
          block * request.queue.resident_blocks(request.kernel, block) /
              request.queue.capabilities().multiprocessors};
}

}  // namespace refrain::detail::cuda
