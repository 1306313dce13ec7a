#pragma once

#include <memory>

#include <refrain/algorithms/swarm/minimize.hpp>

namespace refrain::perf {

/// A global-best swarm on Rastrigin's function as directive code runs it: a hand-written kernel to
/// move and another to evaluate, with a wait after each. It has Refrain's rules and draws.
class TwoKernelSwarm {
 public:
  /// Every dimension has the bounds of the first.
  explicit TwoKernelSwarm(const SwarmOptions<double>& options);
  TwoKernelSwarm(const TwoKernelSwarm&) = delete;
  TwoKernelSwarm& operator=(const TwoKernelSwarm&) = delete;
  ~TwoKernelSwarm();

  /// Runs from the start, and gives the best value.
  double minimize();

 private:
  struct Data;
  std::unique_ptr<Data> data_;
};

}  // namespace refrain::perf
