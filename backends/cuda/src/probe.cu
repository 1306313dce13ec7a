#include <string>

#include <refrain/core/base/error.hpp>
#include <refrain/cuda/device_queue.hpp>
#include <refrain/cuda/device_scope.hpp>

namespace refrain::detail::cuda {
namespace {

/// Never launched. If it cannot be loaded, this build has no code for the GPU.
__global__ void canary() {}

std::string version_text(int version) { return words(version / 1000, ".", version % 1000 / 10); }

Availability unusable(cudaError_t status, const std::string& reason) {
  ignore(status);
  return {false, reason + " (" + cudaGetErrorName(status) + ")"};
}

}  // namespace

int claim_device(int turn) {
  int count = 0;
  ignore(cudaGetDeviceCount(&count));
  if (count == 0) return 0;
  ignore(cudaSetDevice(turn % count));
  return turn % count;
}

Availability probe_device(std::optional<int> device) {
  constexpr int least_driver = 12040;
  const OwnCalls own_calls;
  int driver = 0;
  ignore(cudaDriverGetVersion(&driver));
  if (driver == 0) return {false, "no NVIDIA driver is installed"};
  if (driver < least_driver || driver / 1000 < CUDART_VERSION / 1000)
    return {false, "the NVIDIA driver supports CUDA " + version_text(driver) +
                       ", too old for this build with CUDA " + version_text(CUDART_VERSION)};

  int count = 0, current = 0;
  cudaDeviceProp properties{};
  cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaSuccess && device && (*device < 0 || *device >= count))
    return {false, words("the device must be between 0 and ", count - 1, ", not ", *device)};
  if (status == cudaSuccess) status = cudaGetDevice(&current);
  if (status == cudaSuccess)
    status = cudaGetDeviceProperties(&properties, device.value_or(current));
  if (status != cudaSuccess) return unusable(status, cudaGetErrorString(status));

  const std::string name = properties.name;
  const std::string architecture = std::to_string(properties.major * 10 + properties.minor);
  const DeviceScope scope(device.value_or(current));
  cudaFuncAttributes attributes{};
  status = cudaFuncGetAttributes(&attributes, DeviceQueue::address_of(canary));
  if (status == cudaErrorNoKernelImageForDevice || status == cudaErrorInvalidDeviceFunction ||
      status == cudaErrorUnsupportedPtxVersion)
    return unusable(status, "this build has no code for the " + name +
                                "; configure with -DCMAKE_CUDA_ARCHITECTURES=" + architecture);
  if (status != cudaSuccess) return unusable(status, name + ": " + cudaGetErrorString(status));
  return {true, name + ", sm_" + architecture + ", " +
                    std::to_string(properties.totalGlobalMem >> 20) + " MiB, driver for CUDA " +
                    version_text(driver)};
}

}  // namespace refrain::detail::cuda
