#pragma once

#include <refrain/core/function_ref.hpp>
#include <refrain/core/scalar.hpp>
#include <refrain/cuda/device_queue.hpp>

namespace refrain::detail::cuda {

/// Drives a Stepper's loops and branches by reading the last test back from the device.
class HostDriver {
 public:
  /// The host reads `live_depth`, so there is nothing more to signal.
  struct Signal {
    REFRAIN_FUNCTION void operator()(bool) const {}
    Signal when_false() const { return *this; }
  };

  explicit HostDriver(DeviceQueue& queue) : queue_(&queue) {}

  static Signal open() { return {}; }

  /// A guarded body is queued before the first look.
  void repeat(Signal, bool guarded, FunctionRef<void()> body) const {
    if (guarded) body();
    while (last_test_held()) body();
  }

  void branch(Signal, FunctionRef<void()> body) const {
    if (last_test_held()) body();
  }

 private:
  bool last_test_held() const { return read_back(*queue_, queue_->scratch().guard).live_depth > 0; }

  DeviceQueue* queue_;
};

}  // namespace refrain::detail::cuda
