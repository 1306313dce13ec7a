#pragma once

#include <cuda_runtime_api.h>

#include <string_view>

namespace refrain::detail::cuda {

/// Throws if a CUDA call failed, naming the error, what was being done and the call site. It clears
/// the thread's last error, so that a later call is not blamed.
void check(cudaError_t status, std::string_view doing, std::string_view label = {},
           const char* file = __builtin_FILE(), int line = __builtin_LINE());

/// Forgets the failure of a call that must not throw, such as one made while the process exits.
inline void ignore(cudaError_t status) noexcept {
  if (status != cudaSuccess) cudaGetLastError();
}

}  // namespace refrain::detail::cuda
