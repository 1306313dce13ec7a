#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include <refrain/cuda/check.hpp>
#include <refrain/cuda/device_queue.hpp>

namespace refrain::detail::cuda {

/// The memory that Views have dropped, which their queue may use again in stream order, with no
/// wait and no call to CUDA's allocator.
///
/// That is safe for a block which no other stream can have used: during its life no other queue had
/// work, and its address was not exposed. Any other block is freed when its GPU is idle. A block
/// that is used again is zeroed in stream order too, so exposure and other queues wait for that.
///
/// A process has one, as `the<Pool>()`. Any thread may call it.
class Pool {
 public:
  /// Comes before a queue's stream is given work.
  void note_use(const DeviceQueue& queue) {
    if (user_.load(std::memory_order_acquire) != &queue) {
      const std::lock_guard lock(mutex_);
      hand_over(queue);
    }
  }

  /// A block that this queue has dropped, with its first `bytes` zeroed after the work queued so
  /// far; or null. The stream is not being captured.
  void* reuse(DeviceQueue& queue, std::size_t bytes);
  /// Takes charge of memory from `cudaMalloc`.
  void adopt(const DeviceQueue& queue, void* memory, std::size_t bytes);
  void expose(const DeviceQueue& queue, void* memory);
  void expose_all();
  /// Keeps the block, or frees it. The pool then holds at most `most_bytes`.
  void drop(const DeviceQueue& queue, void* memory, std::size_t most_bytes) noexcept;

  /// Frees what has been dropped on a GPU, and says whether there was any.
  bool empty(int device) noexcept;
  /// The queue is ending.
  void forget(const DeviceQueue& queue) noexcept;

 private:
  struct Block {
    const DeviceQueue* queue;
    Gpu gpu;
    void* memory;
    std::size_t bytes;
    /// The count of handovers when its life began, or nothing once it is exposed.
    std::optional<std::uint64_t> since;
  };
  /// An event after the user's last zeroing.
  struct Zeroing {
    Gpu gpu;
    std::shared_ptr<CUevent_st> event;
  };

  void hand_over(const DeviceQueue& queue);
  void await_zeroing();
  std::size_t free_if(const std::function<bool(const Block&)>& doomed) noexcept;

  std::mutex mutex_;
  /// The queue that had work last, and how often that has changed.
  std::atomic<const DeviceQueue*> user_ = nullptr;
  std::uint64_t handovers_ = 0;
  std::optional<Zeroing> zeroing_;
  /// An address comes round again after a reset, though its old View may live on.
  std::map<std::pair<const DeviceQueue*, void*>, Block> live_;
  /// The oldest is first.
  std::vector<Block> dropped_;
};

/// Lets this thread allocate and wait while it lives, though it is capturing some other stream.
class OutsideCapture {
 public:
  OutsideCapture() noexcept { exchange(); }
  OutsideCapture(const OutsideCapture&) = delete;
  OutsideCapture& operator=(const OutsideCapture&) = delete;
  ~OutsideCapture() { exchange(); }

 private:
  void exchange() noexcept { ignore(cudaThreadExchangeStreamCaptureMode(&mode_)); }

  cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
};

/// `cudaFree`, once the GPU is idle.
void free_when_idle(const Gpu& gpu, void* memory) noexcept;

}  // namespace refrain::detail::cuda
