#include "pool.hpp"

#include <memory>

#include <refrain/core/base/detail/per_process.hpp>
#include <refrain/core/base/error.hpp>
#include <refrain/cuda/device_queue.hpp>
#include <refrain/cuda/device_scope.hpp>

#include "driver.hpp"

namespace refrain::detail::cuda {
namespace {

constexpr std::size_t most_blocks = 256;
/// The pool's share of a GPU's memory is 1 in this many, as `cudaMalloc` cannot have it back.
constexpr std::size_t share = 128;

/// Lets this thread allocate and wait while the result lives, though it is capturing a stream.
auto outside_capture() noexcept {
  cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
  ignore(cudaThreadExchangeStreamCaptureMode(&mode));
  return Finally([mode]() mutable { ignore(cudaThreadExchangeStreamCaptureMode(&mode)); });
}

}  // namespace

void free_when_idle(const Gpu& gpu, void* memory) noexcept {
  gpu.dispose_when_idle([memory] { ignore(cudaFree(memory)); });
}

void* Pool::reuse(const DeviceQueue& queue, std::size_t bytes, Contents contents) {
  const std::lock_guard lock(mutex_);
  auto best = dropped_.end();
  for (auto block = dropped_.begin(); block != dropped_.end(); ++block)
    if (block->queue == &queue && block->contents == contents && block->bytes >= bytes &&
        block->bytes / 2 <= bytes && (best == dropped_.end() || block->bytes <= best->bytes))
      best = block;
  if (best == dropped_.end()) return nullptr;

  void* const memory = best->memory;
  live_.emplace(std::pair(&queue, memory), *best);
  dropped_.erase(best);
  return memory;
}

void Pool::adopt(const DeviceQueue& queue, void* memory, std::size_t bytes, Contents contents) {
  const std::lock_guard lock(mutex_);
  live_.emplace(std::pair(&queue, memory), Block{&queue, queue.gpu(), memory, bytes, contents});
}

void Pool::drop(DeviceQueue& queue, void* memory, const OwnedStream& stream) noexcept {
  std::unique_lock lock(mutex_);
  const Block block = live_.extract({&queue, memory}).mapped();
  lock.unlock();
  const std::size_t most_bytes = queue.capabilities().memory_bytes / share;
  if (block.bytes > most_bytes || driver().record_context == nullptr)
    return free_when_idle(block.gpu, memory);

  block.gpu.outside_captures([this, block, stream, most_bytes, owner = queue.weak_from_this()] {
    std::unique_lock held(mutex_);
    std::vector<Block> unwanted{block};
    if (!owner.expired() && zero(block, stream.get())) {
      dropped_.push_back(block);
      unwanted = take_excess(block.gpu.device(), most_bytes);
    }
    held.unlock();
    if (!unwanted.empty()) ignore(cudaDeviceSynchronize());
    for (const Block& old : unwanted) old.gpu.dispose([&] { ignore(cudaFree(old.memory)); });
  });
}

bool Pool::zero(const Block& block, Stream stream) noexcept {
  if (zeroing_ && (zeroing_->gpu.device() != block.gpu.device() ||
                   zeroing_->gpu.generation() != block.gpu.generation()))
    end_zeroing();
  if (!zeroing_) {
    cudaEvent_t made = nullptr;
    if (!succeeds(cudaEventCreateWithFlags(&made, cudaEventDisableTiming))) return false;
    const auto destroy = [gpu = block.gpu](cudaEvent_t doomed) {
      gpu.dispose([doomed] { ignore(cudaEventDestroy(doomed)); });
    };
    zeroing_ = {block.gpu, {made, destroy}};
    zeroing_device_ = block.gpu.device();
  }
  cudaEvent_t event = zeroing_->event.get();
  return driver().record_context(block.gpu.context(), event) == CUDA_SUCCESS &&
         succeeds(cudaStreamWaitEvent(stream, event)) &&
         (block.contents == Contents::any ||
          succeeds(cudaMemsetAsync(block.memory, 0, block.bytes, stream))) &&
         succeeds(cudaEventRecord(event, stream)) &&
         driver().make_context_wait(block.gpu.context(), event) == CUDA_SUCCESS;
}

void Pool::await_zeroing() {
  const std::lock_guard lock(mutex_);
  end_zeroing();
}

void Pool::end_zeroing() noexcept {
  if (!zeroing_) return;
  zeroing_->gpu.dispose([event = zeroing_->event.get()] {
    const auto allowed = outside_capture();
    ignore(cudaEventSynchronize(event));
  });
  zeroing_.reset();
  zeroing_device_ = -1;
}

std::vector<Pool::Block> Pool::take_excess(int device, std::size_t most_bytes) {
  std::vector<Block> excess;
  std::size_t bytes = 0, blocks = 0;
  for (auto block = dropped_.end(); block != dropped_.begin();) {
    if ((--block)->gpu.device() != device) continue;
    bytes += block->bytes;
    if (bytes <= most_bytes && ++blocks <= most_blocks) continue;
    excess.push_back(*block);
    block = dropped_.erase(block);
  }
  return excess;
}

// To free waits for the GPU, so it is done outside the lock.
template <class Doomed>
void Pool::free_if(const Doomed& doomed) noexcept {
  std::vector<Block> freed, kept;
  {
    const std::lock_guard lock(mutex_);
    for (const Block& block : dropped_) (doomed(block) ? freed : kept).push_back(block);
    dropped_.swap(kept);
  }
  for (const Block& block : freed) free_when_idle(block.gpu, block.memory);
}

void Pool::empty(int device) noexcept {
  free_if([device](const Block& block) { return block.gpu.device() == device; });
}

void Pool::forget(const DeviceQueue& queue) noexcept {
  free_if([&](const Block& block) { return block.queue == &queue; });
}

// The part of DeviceQueue that allocates and frees.

void* DeviceQueue::allocate_pooled(std::size_t bytes, Contents contents) {
  const DeviceScope scope(gpu_);
  if (void* memory = the<Pool>().reuse(*this, bytes, contents)) return memory;
  void* memory = allocate_afresh(bytes, contents);
  if (memory != nullptr) the<Pool>().adopt(*this, memory, bytes, contents);
  return memory;
}

// The zeroing goes to a stream of the queue's own, as an adopted one may have been destroyed.
void DeviceQueue::release(void* memory) noexcept {
  the<Pool>().drop(*this, memory, own_stream_ ? own_stream_ : zeroing_stream_);
}

void DeviceQueue::expose() { the<Pool>().await_zeroing(); }

void* DeviceQueue::allocate_afresh(std::size_t bytes, Contents contents) {
  const DeviceScope scope(gpu_);
  const auto allowed = outside_capture();
  void* memory = nullptr;
  const auto lacks_room = [&] {
    const cudaError_t status = cudaMalloc(&memory, bytes);
    if (status != cudaErrorMemoryAllocation) check(status, "allocating device memory");
    return !succeeds(status);
  };
  if (lacks_room()) {
    the<Pool>().empty(device());
    if (lacks_room()) return nullptr;
  }
  if (contents == Contents::any) return memory;
  const auto free = [this](void* unused) { free_when_idle(gpu_, unused); };
  std::unique_ptr<void, decltype(free)> owned(memory, free);
  check(cudaMemsetAsync(memory, 0, bytes, zeroing_stream_.get()), "zeroing device memory");
  check(cudaStreamSynchronize(zeroing_stream_.get()), "waiting for the GPU");
  return owned.release();
}

void* DeviceQueue::allocate_for_queue(std::size_t bytes) {
  void* memory = allocate_afresh(bytes, Contents::zeros);
  if (memory == nullptr)
    fail("CUDA cannot run", {}, "the GPU has no memory left for a queue's own use");
  return keep(memory);
}

void* DeviceQueue::keep(void* memory) {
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
