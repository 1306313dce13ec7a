#include <refrain/cuda/block.cuh>
#include <refrain/cuda/device_queue.hpp>

// On an H100 a kernel brings a value to the host 3 microseconds sooner than cudaMemcpyAsync does.

namespace refrain::detail::cuda {
namespace {

__global__ void send_kernel(std::byte* to, const std::byte* from, unsigned bytes) {
  await_previous_kernel();
  for (unsigned k = threadIdx.x; k < bytes; k += blockDim.x) to[k] = from[k];
}

}  // namespace

void DeviceQueue::send_to_host(void* to, const void* from, std::size_t bytes) {
  launch("read", send_kernel, {.threads = 256, .overlapped = true}, static_cast<std::byte*>(to),
         static_cast<const std::byte*>(from), static_cast<unsigned>(bytes));
}

}  // namespace refrain::detail::cuda
