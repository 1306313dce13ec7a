#pragma once

#include <string>

namespace refrain {

/// How a space runs a program or a recording, and why.
struct Plan {
  /// "host", "region", "stream", "graph" or "fused"; for a recording, "graph" or "replay".
  std::string lowering;
  /// A phrase for people to read.
  std::string reason;
  /// Whether the calling thread takes part in the control flow, so that `run` may wait.
  bool host_driven = true;
};

namespace detail {

inline std::string summary(const Plan& plan) { return plan.lowering + ": " + plan.reason; }

}  // namespace detail
}  // namespace refrain
