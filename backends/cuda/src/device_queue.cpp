#include <cstdlib>
#include <cstring>

#include <refrain/core/error.hpp>
#include <refrain/cuda/check.hpp>
#include <refrain/cuda/device_queue.hpp>

namespace refrain::detail::cuda {
namespace {

/// The device memory that a queue keeps for itself. Each counter has its own cache line.
struct DeviceBlock {
  alignas(256) std::byte partials[Scratch::partials_bytes];
  alignas(256) std::byte result[max_reduction_bytes];
  alignas(256) unsigned finished;
  alignas(256) unsigned barrier;
  alignas(256) int live_depth;
};

constexpr std::size_t pinned_bytes = max_reduction_bytes;

Capabilities query_capabilities() {
  int device = 0;
  check(cudaGetDevice(&device), "finding the GPU");
  const auto attribute = [&](cudaDeviceAttr which) {
    int value = 0;
    check(cudaDeviceGetAttribute(&value, which, device), "asking what the GPU can do");
    return value;
  };
  return {.multiprocessors = attribute(cudaDevAttrMultiProcessorCount),
          .clusters = attribute(cudaDevAttrClusterLaunch) != 0,
          .cooperative_launch = attribute(cudaDevAttrCooperativeLaunch) != 0,
          .conditional_nodes = std::getenv("REFRAIN_RACECHECK") == nullptr,
          .kernel_time_limit = attribute(cudaDevAttrKernelExecTimeout) != 0,
          .shared_by_mps = attribute(cudaDevAttrMpsEnabled) != 0};
}

void free_device(void* memory) { ignore(cudaFree(memory)); }
void free_pinned(void* memory) { ignore(cudaFreeHost(memory)); }

}  // namespace

DeviceQueue::DeviceQueue() {
  if (const Availability gpu = probe_device(); !gpu) fail("CUDA cannot run", {}, gpu.reason);
  capabilities_ = query_capabilities();
  own_ = new_stream();

  device_block_ = {allocate(sizeof(DeviceBlock)), free_device};
  if (!device_block_) fail("CUDA cannot run", {}, "the GPU has no memory left for a queue");
  auto* block = static_cast<DeviceBlock*>(device_block_.get());
  scratch_ = {block->partials, &block->finished, &block->barrier, &block->live_depth};
  result_slot_ = block->result;

  void* pinned = nullptr;
  check(cudaMallocHost(&pinned, pinned_bytes), "allocating pinned memory");
  pinned_ = {pinned, free_pinned};
}

DeviceQueue::~DeviceQueue() { ignore(cudaStreamSynchronize(own_.get())); }

std::shared_ptr<DeviceQueue> DeviceQueue::shared_default() {
  static const auto queue = std::make_shared<DeviceQueue>();
  return queue;
}

void DeviceQueue::Destroy::operator()(Stream stream) const noexcept {
  ignore(cudaStreamDestroy(stream));
}

DeviceQueue::OwnedStream DeviceQueue::new_stream() {
  Stream stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a stream");
  return OwnedStream(stream);
}

void DeviceQueue::divert() {
  if (diversions_ == side_streams_.size()) side_streams_.push_back(new_stream());
  ++diversions_;
}

void* DeviceQueue::allocate(std::size_t bytes) {
  void* memory = nullptr;
  const cudaError_t status = cudaMalloc(&memory, bytes);
  if (status == cudaErrorMemoryAllocation) {
    ignore(status);
    return nullptr;
  }
  check(status, "allocating device memory");
  OwnedMemory owned(memory, free_device);
  check(cudaMemsetAsync(memory, 0, bytes, own_.get()), "zeroing device memory");
  wait();
  return owned.release();
}

void DeviceQueue::release(void* memory) noexcept {
  ignore(cudaStreamSynchronize(own_.get()));
  free_device(memory);
}

void DeviceQueue::copy(void* to, const void* from, std::size_t bytes) {
  if (bytes > 0) check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream()), "copying");
}

void DeviceQueue::copy_and_wait(void* to, const void* from, std::size_t bytes) {
  copy(to, from, bytes);
  wait();
}

void DeviceQueue::read(void* to, const void* from, std::size_t bytes) {
  if (bytes > pinned_bytes) return copy_and_wait(to, from, bytes);
  copy_and_wait(pinned_.get(), from, bytes);
  std::memcpy(to, pinned_.get(), bytes);
}

void DeviceQueue::wait() { check(cudaStreamSynchronize(own_.get()), "waiting for the GPU"); }

}  // namespace refrain::detail::cuda
