// The part of DeviceQueue that allocates and frees.

#include <memory>

#include <refrain/core/base/detail/per_process.hpp>
#include <refrain/core/base/error.hpp>
#include <refrain/cuda/device_queue.hpp>
#include <refrain/cuda/device_scope.hpp>

#include "pool.hpp"

namespace refrain::detail::cuda {

void* DeviceQueue::allocate(std::size_t bytes) {
  const DeviceScope scope(gpu_);
  if (void* memory = the<Pool>().reuse(*this, bytes)) return memory;
  void* memory = allocate_afresh(bytes);
  if (memory != nullptr) the<Pool>().adopt(*this, memory, bytes);
  return memory;
}

// An adopted stream may be gone.
void DeviceQueue::release(void* memory) noexcept {
  the<Pool>().drop(*this, memory, own_stream_ ? own_stream_ : zeroing_stream_);
}

void DeviceQueue::expose() { the<Pool>().await_zeroing(); }

void* DeviceQueue::allocate_afresh(std::size_t bytes) {
  const DeviceScope scope(gpu_);
  const OutsideCapture allowed;
  void* memory = nullptr;
  cudaError_t status = cudaMalloc(&memory, bytes);
  if (status == cudaErrorMemoryAllocation) {
    ignore(status);
    if (the<Pool>().empty(device())) status = cudaMalloc(&memory, bytes);
  }
  if (status == cudaErrorMemoryAllocation) {
    ignore(status);
    return nullptr;
  }
  check(status, "allocating device memory");
  const auto free = [this](void* unused) { free_when_idle(gpu_, unused); };
  std::unique_ptr<void, decltype(free)> owned(memory, free);
  check(cudaMemsetAsync(memory, 0, bytes, zeroing_stream_.get()), "zeroing device memory");
  check(cudaStreamSynchronize(zeroing_stream_.get()), "waiting for the GPU");
  return owned.release();
}

void* DeviceQueue::allocate_for_queue(std::size_t bytes) {
  void* memory = allocate_afresh(bytes);
  if (memory == nullptr)
    fail("CUDA cannot run", {}, "the GPU has no memory left for a queue's own use");
  own_memory_.emplace_back(memory, [gpu = gpu_](void* doomed) { free_when_idle(gpu, doomed); });
  return memory;
}

Staging DeviceQueue::allocate_staging(std::size_t bytes) {
  const DeviceScope scope(gpu_);
  void* pinned = nullptr;
  check(cudaMallocHost(&pinned, bytes), "allocating pinned memory");
  return {pinned, [gpu = gpu_](void* doomed) {
            gpu.dispose_when_idle([doomed] { ignore(cudaFreeHost(doomed)); });
          }};
}

}  // namespace refrain::detail::cuda
