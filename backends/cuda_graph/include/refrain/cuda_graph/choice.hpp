#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include <refrain/core/plan.hpp>
#include <refrain/cuda/device_queue.hpp>
#include <refrain/cuda_graph/lowering.hpp>

namespace refrain::detail::cuda {

/// The largest block of a fused kernel.
inline constexpr int fused_threads = 1024;
/// The most blocks of a fused cluster.
inline constexpr int fused_cluster_blocks = 16;
/// The most blocks of a fused grid. Each of its blocks has at least this many threads.
inline constexpr int fused_grid_blocks = 192;

/// All that the choice of a lowering depends on.
struct Situation {
  Lowering requested = Lowering::automatic;
  Capabilities device;
  /// Why the program has no fused kernel, or empty if it has one.
  std::string_view obstacle;
  /// Whether one of its recordings needs the host.
  bool host_driven = false;
  /// Whether it is going into a WHILE or IF node.
  bool in_node_body = false;
  /// How many threads its widest step can use.
  Index threads = 0;
  /// Its steps over Teams, and the shared memory that the fused kernel has left for them.
  std::vector<Teams> teams = {};
  int shared_bytes = 0;
  /// Whether a body is Costly.
  bool costly = false;
  /// How many of the fused kernel's largest blocks fit on the GPU, and in one cluster.
  int resident_blocks = 0;
  int cluster_blocks = 0;
};

struct Choice {
  enum class Kind : std::uint8_t { stream, graph, fused };

  Kind kind;
  /// Why the program is not fused.
  std::string_view obstacle;
  /// The fused kernel's launch.
  LaunchShape shape;

  Plan plan() const;
};

/// Throws if `Lowering::fused` was requested and cannot be had.
Choice choose(const Situation& situation);

}  // namespace refrain::detail::cuda
