#pragma once

#include <refrain/cuda/check.hpp>

namespace refrain::detail::cuda {

/// Makes a GPU the thread's current one while it lives, and then gives the caller's back.
class DeviceScope {
 public:
  explicit DeviceScope(int device) : device_(device) {
    check(cudaGetDevice(&previous_), "finding the GPU");
    if (previous_ != device_) check(cudaSetDevice(device_), "choosing the GPU");
  }
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;
  ~DeviceScope() {
    if (previous_ != device_) ignore(cudaSetDevice(previous_));
  }

 private:
  int device_;
  int previous_ = 0;
};

}  // namespace refrain::detail::cuda
