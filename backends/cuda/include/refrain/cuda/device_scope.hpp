#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>
#include <string_view>

#include <refrain/core/backend/detail/queue.hpp>
#include <refrain/cuda/gpu.hpp>

namespace refrain::detail::cuda {

/// Throws if a CUDA call failed, naming the error, what was being done and the call site. It clears
/// the thread's last error, so that a later call is not blamed.
void check(cudaError_t status, std::string_view doing, std::string_view label = {},
           const char* file = __builtin_FILE(), int line = __builtin_LINE());

/// Forgets the failure of a call that must not throw, such as one made while the process exits.
inline void ignore(cudaError_t status) noexcept {
  if (status != cudaSuccess) cudaGetLastError();
}
/// The same for a call whose caller has another way.
inline bool succeeds(cudaError_t status) noexcept {
  ignore(status);
  return status == cudaSuccess;
}

/// Marks this thread's calls to CUDA as the library's own while it lives, so that they trip no
/// ThreadTripwire.
class OwnCalls : Immovable {
 public:
  OwnCalls() noexcept;
  ~OwnCalls();

 private:
  bool was_watching_;
};

/// Surrounds the library's calls to CUDA. It makes a GPU the thread's current one while it lives,
/// and then gives the caller's back.
class DeviceScope : Immovable {
 public:
  explicit DeviceScope(int device) : device_(device) {
    check(cudaGetDevice(&previous_), "finding the GPU");
    if (previous_ != device_) check(cudaSetDevice(device_), "choosing the GPU");
  }
  /// Throws if the GPU is lost.
  explicit DeviceScope(const Gpu& gpu) : DeviceScope(gpu.device()) {
    if (gpu.lost()) fail_lost();
  }
  ~DeviceScope() {
    if (previous_ != device_) ignore(cudaSetDevice(previous_));
  }

 private:
  [[noreturn]] static void fail_lost();

  OwnCalls own_calls_;
  int device_;
  int previous_ = 0;
};

/// Notices this thread's calls to CUDA's runtime, on any stream, and so those of cuBLAS and its
/// kin.
///
/// It takes away the thread's current context. The runtime is documented to make one current again
/// at the first call that needs it, so the call works as ever, and other threads notice nothing.
class ThreadTripwire final : public Tripwire {
 public:
  ThreadTripwire();
  ~ThreadTripwire() override;

  bool tripped() override;

 private:
  bool was_watching_;
  std::uint64_t calls_before_ = 0;
};

}  // namespace refrain::detail::cuda
