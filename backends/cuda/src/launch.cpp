#include <string>

#include <refrain/cuda/device_queue.hpp>
#include <refrain/cuda/device_scope.hpp>

#include "driver.hpp"

namespace refrain::detail::cuda {
namespace {

constexpr int whole_warps(int threads) { return threads / 32 * 32; }

cudaLaunchConfig_t configure(int blocks, int threads) {
  cudaLaunchConfig_t config{};
  config.gridDim = dim3(static_cast<unsigned>(blocks));
  config.blockDim = dim3(static_cast<unsigned>(threads));
  return config;
}

/// Through the runtime a launch takes 2 ns more for each character of the kernel's mangled name, of
/// which a step's has hundreds. False if the driver refuses, as on a thread that has no context
/// yet.
bool launch_by_driver(Stream stream, CUfunction function, const KernelLaunch& launch) {
  const LaunchShape& shape = launch.shape;
  if (shape.cooperative || shape.one_cluster) return false;
  CUlaunchAttribute overlap{};
  overlap.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
  overlap.value.programmaticStreamSerializationAllowed = 1;
  const unsigned blocks = shape.blocks, threads = shape.threads, bytes = shape.shared_bytes;
  const unsigned layers = shape.layers;
  const CUlaunchConfig config{blocks, layers, 1,      threads,  1,
                              1,      bytes,  stream, &overlap, shape.overlapped};
  return driver().launch(&config, function, const_cast<void**>(launch.arguments), nullptr) ==
         CUDA_SUCCESS;
}

}  // namespace

DeviceQueue::KnownKernel& DeviceQueue::known(const void* kernel) {
  if (last_known_ != nullptr && last_known_->first == kernel) return last_known_->second;
  if (const auto found = kernels_.find(kernel); found != kernels_.end()) {
    last_known_ = &*found;
    return found->second;
  }
  const DeviceScope scope(gpu_);
  cudaFuncAttributes attributes{};
  const cudaError_t status = cudaFuncGetAttributes(&attributes, kernel);
  const bool unknown =
      status == cudaErrorInvalidDeviceFunction || status == cudaErrorInvalidResourceHandle;
  check(status, unknown ? "loading a kernel (if a shared library has kernels too, link it and "
                          "the program with CUDA_RUNTIME_LIBRARY Shared)"
                        : "loading a kernel");
  KnownKernel& entry = kernels_[kernel];
  entry.traits = {.max_threads = whole_warps(attributes.maxThreadsPerBlock),
                  .registers = attributes.numRegs,
                  .stack_bytes = static_cast<int>(attributes.localSizeBytes),
                  .static_shared_bytes = static_cast<int>(attributes.sharedSizeBytes),
                  .hopper_code = attributes.ptxVersion >= 90};
  ignore(cudaGetFuncBySymbol(&entry.function, kernel));
  return entry;
}

bool DeviceQueue::is_reachable(const void* address) const {
  // Most counts lie below all addresses, and the bits of most floating-point numbers above.
  const auto bits = reinterpret_cast<std::uintptr_t>(address);
  if (bits >> 24 == 0 || bits >> 57 != 0) return false;
  const DeviceScope scope(gpu_);
  cudaPointerAttributes attributes{};
  ignore(cudaPointerGetAttributes(&attributes, address));
  return attributes.type != cudaMemoryTypeUnregistered;
}

KernelTraits DeviceQueue::traits(const void* kernel) { return known(kernel).traits; }

int DeviceQueue::resident_blocks(const void* kernel, int threads, int shared_bytes) {
  auto& answers = known(kernel).resident_blocks;
  const std::pair question(threads, shared_bytes);
  if (const auto found = answers.find(question); found != answers.end()) return found->second;
  const DeviceScope scope(gpu_);
  int each = 0;
  check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&each, kernel, threads,
                                                      static_cast<std::size_t>(shared_bytes)),
        "asking for a kernel's occupancy");
  return answers[question] = each * capabilities_.multiprocessors;
}

int DeviceQueue::allow_shared_bytes(const void* kernel) {
  KnownKernel& entry = known(kernel);
  const int bytes = capabilities_.shared_bytes - entry.traits.static_shared_bytes;
  if (!entry.may_have_all_shared) {
    const DeviceScope scope(gpu_);
    check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes),
          "giving a kernel shared memory");
    entry.may_have_all_shared = true;
  }
  return bytes;
}

int DeviceQueue::cluster_blocks(const void* kernel, int threads) {
  KnownKernel& entry = known(kernel);
  if (!capabilities_.clusters || !entry.traits.hopper_code) return 0;
  const auto [answer, is_new] = entry.cluster_blocks.try_emplace(threads, 0);
  if (is_new) {
    const DeviceScope scope(gpu_);
    // A refusal leaves the portable size of 8, or no cluster at all.
    ignore(cudaFuncSetAttribute(kernel, cudaFuncAttributeNonPortableClusterSizeAllowed, 1));
    cudaLaunchConfig_t config = configure(16, threads);
    if (partitioned_) config.stream = stream_;
    if (entry.may_have_all_shared) config.dynamicSmemBytes = allow_shared_bytes(kernel);
    ignore(cudaOccupancyMaxPotentialClusterSize(&answer->second, kernel, &config));
  }
  return answer->second;
}

void DeviceQueue::launch_erased(KernelLaunch launch) {
  const ProfiledRange range(*this, launch.label);
  launch.shape.overlapped = launch.shape.overlapped && traits(launch.kernel).hopper_code;
  launch.launcher = launch_on;
  if (sink_ != nullptr) return sink_->launch(launch);
  const DeviceScope scope(gpu_);
  if (!launch_by_driver(stream(), known(launch.kernel).function, launch))
    launch_on(stream(), launch);
}

void copy_on(Stream stream, void* to, const void* from, std::size_t bytes) {
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream), "copying");
}

void launch_on(Stream stream, const KernelLaunch& launch) {
  const LaunchShape& shape = launch.shape;
  cudaLaunchAttribute attribute{};
  if (shape.overlapped) {
    attribute.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    attribute.val.programmaticStreamSerializationAllowed = 1;
  } else if (shape.cooperative) {
    attribute.id = cudaLaunchAttributeCooperative;
    attribute.val.cooperative = 1;
  } else if (shape.one_cluster) {
    attribute.id = cudaLaunchAttributeClusterDimension;
    attribute.val.clusterDim = {static_cast<unsigned>(shape.blocks), 1, 1};
  }
  cudaLaunchConfig_t config = configure(shape.blocks, shape.threads);
  config.gridDim.y = static_cast<unsigned>(shape.layers);
  config.dynamicSmemBytes = static_cast<std::size_t>(shape.shared_bytes);
  config.stream = stream;
  config.attrs = &attribute;
  config.numAttrs = attribute.id == cudaLaunchAttributeIgnore ? 0 : 1;
  check(cudaLaunchKernelExC(&config, launch.kernel, const_cast<void**>(launch.arguments)),
        "launching", launch.label);
}

}  // namespace refrain::detail::cuda

#if __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>
#define REFRAIN_DETAIL_NVTX(call) call
#else
#define REFRAIN_DETAIL_NVTX(call)
#endif

namespace refrain::detail::cuda {

// NVTX is a header, and does nothing unless a profiler has attached itself.

void DeviceQueue::open_range([[maybe_unused]] std::string_view label) const {
  REFRAIN_DETAIL_NVTX(nvtxRangePushA(std::string(label).c_str()));
}

void DeviceQueue::close_range() const noexcept { REFRAIN_DETAIL_NVTX(nvtxRangePop()); }

}  // namespace refrain::detail::cuda
