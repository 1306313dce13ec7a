#pragma once

#include <cstdint>

namespace refrain {

/// How CudaGraph runs a program.
enum class Lowering : std::uint8_t {
  /// Fused where that is possible and safe, and otherwise a graph.
  automatic,
  /// A kernel per step, with loops and branches as WHILE and IF nodes.
  graph,
  /// One kernel for the whole program. Where that is impossible, `run` throws and says why.
  fused,
};

}  // namespace refrain
