#pragma once

#include <cstdint>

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
