#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <refrain/core/base/cost.hpp>
#include <refrain/core/space.hpp>
#include <refrain/cuda/device_queue.hpp>
#include <refrain/cuda/geometry.hpp>

namespace refrain {

/// How CudaGraph runs a program.
enum class Lowering : std::uint8_t {
  /// Fused, unless that is impossible or the steps run better as the kernels of a graph.
  automatic,
  /// A kernel per step, with loops and branches as WHILE and IF nodes.
  graph,
  /// One kernel for the whole program. Where that is impossible, `run` throws and says why.
  fused,
};

}  // namespace refrain

namespace refrain::detail::cuda {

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
  /// The cost of its costliest body.
  Cost cost = Cost::unknown;
  /// The size of the largest value that it reduces.
  std::size_t reduction_bytes = 0;
  /// How many threads its widest step can use, and the length of its longest scan.
  Index threads = 0, scanned = 0;
  /// The label of a long step that suits tiles, if it has one.
  std::optional<std::string_view> tiled_step = std::nullopt;
  /// Its steps over Teams, and the shared memory that the fused kernel has left for them.
  std::vector<Teams> teams = {};
  int shared_bytes = 0;
  /// The fused kernel.
  KernelTraits kernel = {};
  /// How many of the fused kernel's largest blocks fit on the GPU, and in one cluster.
  int resident_blocks = 0;
  int cluster_blocks = 0;
  /// What its steps need as kernels of their own, if `needs_survey`.
  std::vector<StepNeeds> steps = {};
};

struct Choice {
  enum class Kind : std::uint8_t { stream, graph, fused };

  Kind kind;
  /// What decided it.
  std::string cause;
  /// The fused kernel's launch, and the cost that its kernel is for.
  LaunchShape shape;
  Cost cost = Cost::unknown;

  Plan plan() const;
};

/// Whether the steps' own kernels can change the choice. Querying them loads them, which is slow.
bool needs_survey(const Situation& situation);

/// Throws if `Lowering::fused` was requested and cannot be had.
Choice choose(const Situation& situation);

}  // namespace refrain::detail::cuda
