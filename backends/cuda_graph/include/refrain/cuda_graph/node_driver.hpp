#pragma once

#include <refrain/cuda/control.hpp>

namespace refrain::detail::cuda {

/// Whether the queue's work is going into the body of a WHILE or IF node.
bool capturing_node_body(const DeviceQueue& queue);

/// Drives a Stepper's loops and branches with WHILE and IF nodes, in the graph being captured.
/// Outside a capture the host drives the same kernels.
class NodeDriver final : public HostDriver {
 public:
  using HostDriver::HostDriver;

  Signal open() const override;
  void repeat(Signal signal, bool guarded, FunctionRef<void()> body) const override;
  void branch(Signal signal, FunctionRef<void()> body) const override;
};

}  // namespace refrain::detail::cuda
