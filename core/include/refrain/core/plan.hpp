#pragma once

#include <string>

namespace refrain {

/// How a space runs a program, and why.
struct Plan {
  /// "host", "region", "stream", "graph" or "fused".
  std::string lowering;
  /// A phrase for people to read.
  std::string reason;
  /// Whether the calling thread takes part in the control flow, so that `run` may wait.
  bool host_driven = true;
};

}  // namespace refrain
