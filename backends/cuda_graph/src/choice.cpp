#include <algorithm>
#include <optional>
#include <string>

#include <refrain/core/base/error.hpp>
#include <refrain/cuda/geometry.hpp>
#include <refrain/cuda_graph/choice.hpp>

namespace refrain::detail::cuda {
namespace {

/// A fused scan reads its input twice, with one load in flight for each thread.
constexpr Index longest_fused_scan = Index{1} << 20;

/// Spreads `threads` over at most `blocks` blocks, each at least `least` wide. They are made of
/// whole warps, or of the program's widest teams, and have shared memory for as many teams as will
/// fit.
LaunchShape spread(const Situation& situation, Index threads, int blocks, int least) {
  const int most = situation.kernel.max_threads;
  const Index unit = widest_team(situation.teams, most);
  const Index wanted = std::max<Index>((threads + blocks - 1) / blocks, least);
  const Index each = std::min((wanted + unit - 1) / unit, most / unit) * unit;
  LaunchShape shape{
      .blocks = static_cast<int>(std::clamp<Index>((threads + each - 1) / each, 1, blocks)),
      .threads = static_cast<int>(each)};
  shape.shared_bytes = shared_bytes_for(situation.teams, shape.threads, situation.shared_bytes);
  return shape;
}

Choice not_fused(const Situation& situation, std::string_view obstacle) {
  if (situation.requested == Lowering::fused)
    fail("Lowering::fused", {}, "this program cannot be fused, as ", obstacle,
         "; use Lowering::automatic or Lowering::graph");
  if (situation.host_driven)
    return {Choice::Kind::stream, "one of its recordings needs the host", {}};
  if (!situation.device.conditional_nodes)
    return {Choice::Kind::stream, "REFRAIN_RACECHECK withholds conditional nodes", {}};
  return {Choice::Kind::graph, std::string(obstacle), {}};
}

/// How a fused kernel grows with its widest step. The nearer the threads, the cheaper their
/// barrier: two steps cost an H100 0.3 us in a block, 1.6 in a cluster and 2.4 in a grid. The
/// costlier the bodies, the more they need multiprocessors instead.
struct Growth {
  std::string_view bodies;
  /// The threads' worth of work that one block takes, alone or in a cluster.
  Index load;
  /// The narrowest block of a cluster, and of a grid.
  int in_cluster, in_grid;
};

Growth growth_of(const Situation& situation) {
  // CG is best in one block up to 1,024 rows, and in a cluster while each row has a thread. To
  // join large values, as GMRES does, keeps a multiprocessor busy sooner.
  if (situation.cost == Cost::light)
    return {"light", situation.reduction_bytes > 64 ? 512 : 1024, 128, fused_grid_blocks};
  if (situation.cost == Cost::moderate) return {"moderate", 512, 128, fused_grid_blocks};
  if (situation.cost == Cost::costly) return {"costly", warp_size, warp_size, warp_size};
  return {"possibly costly", 128, 64, 128};  // a warp for each scheduler
}

Choice fused(const Situation& situation, const LaunchShape& shape) {
  return {Choice::Kind::fused,
          std::string(growth_of(situation).bodies) + " steps up to " +
              std::to_string(situation.threads) + " threads wide, in " +
              std::to_string(situation.kernel.registers) + " registers",
          shape, situation.cost};
}

Index wave_of(const Situation& situation) {
  return Index{situation.kernel.max_threads} * situation.device.multiprocessors;
}

/// Whether a step would lose more by the fused kernel's few threads than it gains by fusion. To
/// give up a quarter of them pays, unless the step is long. One with `up_to` may be far shorter
/// than its bound, as a search's frontier is.
bool is_crowded(const Situation& situation, const StepNeeds& step) {
  const int threads = situation.kernel.max_threads;
  if (step.threads <= wave_of(situation) || step.resident_threads <= threads) return false;
  return threads < fused_threads * 3 / 4 || (!step.bounded && step.threads >= long_step);
}

/// Why the steps run better as kernels of their own, if they do. A fused kernel holds the registers
/// of its most demanding step throughout, and has one block on each multiprocessor.
std::optional<std::string> case_for_a_graph(const Situation& situation) {
  const int threads = situation.kernel.max_threads;
  for (const StepNeeds& step : situation.steps) {
    const std::string name = "step " + in_quotes(step.label);
    if (situation.cost == Cost::light) {
      if (step.registers > many_registers)
        return words(name, " needs ", step.registers,
                     " registers, and a fused kernel of light steps has ",
                     situation.kernel.registers);
    } else if (is_crowded(situation, step)) {
      return words(name, " takes several waves, and a multiprocessor holds ", step.resident_threads,
                   " threads of its own kernel but ", threads, " of a fused one");
    }
  }
  if (situation.tiled_step)
    return "step " + in_quotes(*situation.tiled_step) +
           " is so large that it wants a block for each tile";
  if (situation.scanned > longest_fused_scan)
    return "a scan of " + std::to_string(situation.scanned) + " indices is faster in a single pass";
  return std::nullopt;
}

}  // namespace

bool needs_survey(const Situation& situation) {
  if (situation.requested != Lowering::automatic) return false;
  return situation.cost == Cost::light ? spills(situation.kernel)
                                       : situation.threads > wave_of(situation);
}

Choice choose(const Situation& situation) {
  const Capabilities& device = situation.device;
  if (situation.requested == Lowering::graph)
    return not_fused(situation, "Lowering::graph was asked for");
  if (!situation.obstacle.empty()) return not_fused(situation, situation.obstacle);
  if (situation.resident_blocks == 0)
    return not_fused(situation, "its kernel does not fit on a multiprocessor");
  for (const Teams& teams : situation.teams) {
    const TeamLayout layout(teams, situation.kernel.max_threads);
    if (layout.bytes > situation.shared_bytes)
      return not_fused(situation, "a team's scratch does not fit in its shared memory");
    if (layout.wide() && !device.fused_wide_teams && situation.requested == Lowering::automatic)
      return not_fused(situation, "REFRAIN_RACECHECK withholds the fusion of wide teams");
  }
  if (device.kernel_time_limit && situation.requested == Lowering::automatic)
    return not_fused(situation, "this GPU ends kernels that run for long");
  if (situation.requested == Lowering::automatic)
    if (const std::optional<std::string> cause = case_for_a_graph(situation))
      return not_fused(situation, *cause);

  const Growth growth = growth_of(situation);
  if (situation.threads <= growth.load ||
      situation.threads <= widest_team(situation.teams, situation.kernel.max_threads))
    return fused(situation,
                 spread(situation, std::min<Index>(situation.threads, 512), 1, warp_size));

  const int cluster_blocks = std::min(situation.cluster_blocks, fused_cluster_blocks);
  if (situation.threads <= cluster_blocks * growth.load) {
    LaunchShape shape = spread(situation, situation.threads, cluster_blocks, growth.in_cluster);
    shape.one_cluster = true;
    return fused(situation, shape);
  }

  if (!device.cooperative_launch)
    return not_fused(situation, "it needs a cooperative launch, which this GPU lacks");
  if (device.shared_by_mps && situation.in_node_body)
    return not_fused(situation, "under MPS a loop or branch node cannot hold a cooperative kernel");
  LaunchShape shape =
      spread(situation, situation.threads,
             std::min({situation.resident_blocks, device.multiprocessors, fused_grid_blocks}),
             growth.in_grid);
  shape.cooperative = true;
  return fused(situation, shape);
}

Plan Choice::plan() const {
  if (kind != Kind::fused)
    return {kind == Kind::graph ? "graph" : "stream", cause, kind == Kind::stream};
  const std::string blocks = std::to_string(shape.blocks) + " blocks";
  const std::string grid = shape.cooperative   ? "a grid of " + blocks
                           : shape.one_cluster ? "a cluster of " + blocks
                                               : "one block";
  return {
      "fused",
      "one kernel, as " + grid + " of " + std::to_string(shape.threads) + " threads, for " + cause,
      false};
}

}  // namespace refrain::detail::cuda
