#include <algorithm>
#include <string>

#include <refrain/core/error.hpp>
#include <refrain/cuda/geometry.hpp>
#include <refrain/cuda_graph/choice.hpp>

namespace refrain::detail::cuda {
namespace {

/// Spreads `threads` over at most `blocks` blocks, each at least `least` wide. They are made of
/// whole warps, or of the program's widest teams, and have shared memory for as many teams as will
/// fit.
LaunchShape spread(const Situation& situation, Index threads, int blocks, int least) {
  Index unit = warp_size;
  for (const Teams& teams : situation.teams)
    unit = std::max<Index>(unit, TeamRoom(teams, fused_threads).lanes);
  const Index wanted = std::max<Index>((threads + blocks - 1) / blocks, least);
  const Index each = std::min((wanted + unit - 1) / unit, fused_threads / unit) * unit;
  LaunchShape shape{
      .blocks = static_cast<int>(std::clamp<Index>((threads + each - 1) / each, 1, blocks)),
      .threads = static_cast<int>(each)};
  for (const Teams& teams : situation.teams) {
    const TeamRoom room(teams, shape.threads);
    shape.shared_bytes = std::max(
        shape.shared_bytes, room.bytes * room.per_block(shape.threads, situation.shared_bytes));
  }
  return shape;
}

Choice not_fused(const Situation& situation, std::string_view obstacle) {
  if (situation.requested == Lowering::fused)
    fail("Lowering::fused", {},
         "this program cannot be fused, as " + std::string(obstacle) +
             "; use Lowering::automatic or Lowering::graph");
  if (situation.host_driven)
    return {Choice::Kind::stream, "one of its recordings needs the host", {}};
  if (!situation.device.conditional_nodes)
    return {Choice::Kind::stream, "REFRAIN_RACECHECK withholds conditional nodes", {}};
  return {Choice::Kind::graph, obstacle, {}};
}

Choice fused(const LaunchShape& shape) { return {Choice::Kind::fused, {}, shape}; }

}  // namespace

Choice choose(const Situation& situation) {
  const Capabilities& device = situation.device;
  if (situation.requested == Lowering::graph)
    return not_fused(situation, "Lowering::graph was asked for");
  if (!situation.obstacle.empty()) return not_fused(situation, situation.obstacle);
  if (situation.resident_blocks == 0)
    return not_fused(situation, "its kernel does not fit on a multiprocessor");
  for (const Teams& teams : situation.teams) {
    const TeamRoom room(teams, fused_threads);
    if (room.bytes > situation.shared_bytes)
      return not_fused(situation, "a team's scratch does not fit in its shared memory");
    if (room.wide() && !device.named_barriers && situation.requested == Lowering::automatic)
      return not_fused(situation, "REFRAIN_RACECHECK withholds named barriers");
  }
  if (device.kernel_time_limit && situation.requested == Lowering::automatic)
    return not_fused(situation, "this GPU ends kernels that run for long");

  // The nearer the threads, the cheaper their barrier. With CG on Hopper, a block wins up to 1,024
  // rows, and is best with half as many threads; a cluster wins while each row has a thread. A
  // costly body needs the multiprocessors more than the nearness, and moves on at half those sizes.
  const Index block_load = situation.costly ? fused_threads / 2 : fused_threads;
  if (situation.threads <= block_load)
    return fused(spread(situation, std::min<Index>(situation.threads, 512), 1, 32));

  const int cluster_blocks = std::min(situation.cluster_blocks, fused_cluster_blocks);
  if (situation.threads <= cluster_blocks * block_load) {
    LaunchShape shape = spread(situation, situation.threads, cluster_blocks, 128);
    shape.one_cluster = true;
    return fused(shape);
  }

  if (!device.cooperative_launch)
    return not_fused(situation, "it needs a cooperative launch, which this GPU lacks");
  if (device.shared_by_mps && situation.in_node_body)
    return not_fused(situation, "under MPS a loop or branch node cannot hold a cooperative kernel");
  LaunchShape shape =
      spread(situation, situation.threads,
             std::min({situation.resident_blocks, device.multiprocessors, fused_grid_blocks}),
             fused_grid_blocks);
  shape.cooperative = true;
  return fused(shape);
}

Plan Choice::plan() const {
  if (kind != Kind::fused)
    return {kind == Kind::graph ? "graph" : "stream", std::string(obstacle), kind == Kind::stream};
  const std::string blocks = std::to_string(shape.blocks) + " blocks";
  const std::string reach = shape.cooperative   ? "a grid of " + blocks
                            : shape.one_cluster ? "a cluster of " + blocks
                                                : "one block";
  return {"fused", "one kernel, as " + reach + " of " + std::to_string(shape.threads) + " threads",
          false};
}

}  // namespace refrain::detail::cuda
