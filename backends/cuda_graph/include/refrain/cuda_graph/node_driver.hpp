#pragma once

#include <refrain/core/function_ref.hpp>
#include <refrain/cuda/device_queue.hpp>

namespace refrain::detail::cuda {

/// Whether the queue's work is going into the body of a WHILE or IF node.
bool capturing_node_body(const DeviceQueue& queue);

/// Drives a Stepper's loops and branches with WHILE and IF nodes, in the graph being captured.
/// Outside a capture the host drives the same kernels.
class NodeDriver {
 public:
  /// Sets a node's condition from a kernel.
  struct Signal {
    unsigned long long handle = 0;
    bool on_true = false;
    bool on_false = false;

    REFRAIN_FUNCTION void operator()([[maybe_unused]] bool holds) const {
#ifdef __CUDA_ARCH__
      if (holds ? on_true : on_false) cudaGraphSetConditional(handle, holds ? 1 : 0);
#endif
    }
    /// A WHILE node goes on until told otherwise.
    Signal when_false() const { return {handle, false, on_false}; }
  };

  explicit NodeDriver(DeviceQueue& queue) : queue_(&queue) {}

  Signal open() const;
  void repeat(Signal signal, bool guarded, FunctionRef<void()> body) const;
  void branch(Signal signal, FunctionRef<void()> body) const;

 private:
  DeviceQueue* queue_;
};

}  // namespace refrain::detail::cuda
