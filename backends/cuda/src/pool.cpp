#include "pool.hpp"

#include <algorithm>

namespace refrain::detail::cuda {
namespace {

constexpr std::size_t most_blocks = 256;

std::shared_ptr<CUevent_st> make_event(const Gpu& gpu) {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "creating an event");
  return {event, [gpu](cudaEvent_t doomed) {
            gpu.dispose([doomed] { ignore(cudaEventDestroy(doomed)); });
          }};
}

}  // namespace

void free_when_idle(const Gpu& gpu, void* memory) noexcept {
  gpu.dispose_when_idle([memory] { ignore(cudaFree(memory)); });
}

void Pool::hand_over(const DeviceQueue& queue) {
  if (user_ == &queue) return;
  await_zeroing();
  ++handovers_;
  user_.store(&queue, std::memory_order_release);
}

void Pool::await_zeroing() {
  if (!zeroing_) return;
  zeroing_->gpu.dispose([event = zeroing_->event.get()] {
    const OutsideCapture allowed;
    ignore(cudaEventSynchronize(event));  // the queue's next wait reports what went wrong
  });
  zeroing_.reset();
}

void* Pool::reuse(DeviceQueue& queue, std::size_t bytes) {
  const std::lock_guard lock(mutex_);
  auto best = dropped_.end();
  for (auto block = dropped_.begin(); block != dropped_.end(); ++block)
    if (block->queue == &queue && block->bytes >= bytes && block->bytes / 2 <= bytes &&
        (best == dropped_.end() || block->bytes <= best->bytes))
      best = block;
  if (best == dropped_.end()) return nullptr;

  hand_over(queue);
  if (!zeroing_) zeroing_ = {queue.gpu(), make_event(queue.gpu())};
  void* const memory = best->memory;
  check(cudaMemsetAsync(memory, 0, bytes, queue.own_stream()), "zeroing device memory");
  check(cudaEventRecord(zeroing_->event.get(), queue.own_stream()), "zeroing device memory");
  best->since = handovers_;
  live_.emplace(std::pair(&queue, memory), *best);
  dropped_.erase(best);
  return memory;
}

void Pool::adopt(const DeviceQueue& queue, void* memory, std::size_t bytes) {
  const std::lock_guard lock(mutex_);
  hand_over(queue);
  live_.emplace(std::pair(&queue, memory), Block{&queue, queue.gpu(), memory, bytes, handovers_});
}

void Pool::expose(const DeviceQueue& queue, void* memory) {
  const std::lock_guard lock(mutex_);
  live_.at({&queue, memory}).since.reset();
  await_zeroing();
}

void Pool::expose_all() {
  const std::lock_guard lock(mutex_);
  ++handovers_;
}

void Pool::drop(const DeviceQueue& queue, void* memory, std::size_t most_bytes) noexcept {
  std::unique_lock lock(mutex_);
  const Block block = live_.extract({&queue, memory}).mapped();
  const bool kept = block.since == handovers_ && block.bytes <= most_bytes;
  if (kept) dropped_.push_back(block);
  std::size_t bytes = 0, blocks = dropped_.size();
  for (const Block& held : dropped_) bytes += held.bytes;
  lock.unlock();

  if (!kept) return free_when_idle(block.gpu, memory);
  if (bytes <= most_bytes && blocks <= most_blocks) return;
  free_if([&](const Block& oldest) {
    if (bytes <= most_bytes && blocks <= most_blocks) return false;
    bytes -= std::min(bytes, oldest.bytes);
    --blocks;
    return true;
  });
}

bool Pool::empty(int device) noexcept {
  return free_if([device](const Block& block) { return block.gpu.device() == device; }) > 0;
}

void Pool::forget(const DeviceQueue& queue) noexcept {
  free_if([&](const Block& block) { return block.queue == &queue; });
  const std::lock_guard lock(mutex_);
  if (user_ != &queue) return;
  zeroing_.reset();  // none of its Views is left
  user_ = nullptr;
}

// To free waits for the GPU, so it is done outside the lock.
std::size_t Pool::free_if(const std::function<bool(const Block&)>& doomed) noexcept {
  std::vector<Block> freed, kept;
  {
    const std::lock_guard lock(mutex_);
    for (const Block& block : dropped_) (doomed(block) ? freed : kept).push_back(block);
    dropped_.swap(kept);
  }
  for (const Block& block : freed) free_when_idle(block.gpu, block.memory);
  return freed.size();
}

}  // namespace refrain::detail::cuda
