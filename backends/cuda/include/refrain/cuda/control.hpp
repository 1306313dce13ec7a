#pragma once

#include <refrain/core/base/detail/callables.hpp>
#include <refrain/core/view/scalar.hpp>
#include <refrain/cuda/device_queue.hpp>

namespace refrain::detail::cuda {

/// Sets the handle of a conditional node from a kernel. HostDriver leaves it empty. Both backends
/// use this one type, so that they share their kernels.
struct Signal {
  unsigned long long handle = 0;
  bool on_true = false;
  bool on_false = false;

#ifdef __CUDACC__
  /// Defined with the driver that makes handles, in <refrain/cuda_graph/launch_program.cuh>.
  __device__ void operator()(bool holds) const;
#endif

  /// A loop goes on until told otherwise.
  Signal when_false() const { return {handle, false, on_false}; }
};

/// Drives a Stepper's loops and branches by reading the last test back from the device. CudaGraph
/// overrides it.
class HostDriver {
 public:
  explicit HostDriver(DeviceQueue& queue) : queue_(&queue) {}
  virtual ~HostDriver() = default;

  /// The Signal of a loop or a branch.
  virtual Signal open() const { return {}; }

  /// Runs a loop. A guarded body is queued once before the condition is first read back.
  virtual void repeat(Signal, bool guarded, FunctionRef<void()> body) const {
    if (guarded) body();
    while (last_test_held()) body();
  }

  virtual void branch(Signal, FunctionRef<void()> body) const {
    if (last_test_held()) body();
  }

  DeviceQueue& queue() const { return *queue_; }

 private:
  bool last_test_held() const { return read_back(*queue_, queue_->scratch().guard).live_depth > 0; }

  DeviceQueue* queue_;
};

}  // namespace refrain::detail::cuda
