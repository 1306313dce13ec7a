#pragma once

#include <atomic>
#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include <refrain/cuda/device_queue.hpp>
#include <refrain/cuda/device_scope.hpp>

namespace refrain::detail::cuda {

/// The memory that Views have dropped, which their queue may use again with no wait and no call to
/// CUDA's allocator.
///
/// A View may have reached a kernel on any stream, so a dropped block is zeroed after all that its
/// GPU has been given, and before all that it is given later. The GPU keeps that order itself. What
/// reaches the memory from outside, another GPU or a network card, has to wait for the zeroing.
///
/// A process has one, as `the<Pool>()`. Any thread may call it.
class Pool {
 public:
  /// A block of at least `bytes` that this queue has dropped, or null.
  void* reuse(const DeviceQueue& queue, std::size_t bytes, Contents contents);
  /// Takes ownership of memory from `cudaMalloc`.
  void adopt(const DeviceQueue& queue, void* memory, std::size_t bytes, Contents contents);
  /// Keeps the block or frees it. One that was asked for zeroed is zeroed again, on `stream`.
  void drop(DeviceQueue& queue, void* memory, const OwnedStream& stream) noexcept;

  /// Called before a GPU is given work. It waits for a zeroing on another GPU.
  void note_use(int device) {
    if (const int zeroing = zeroing_device_.load(); zeroing >= 0 && zeroing != device)
      await_zeroing();
  }
  void await_zeroing();

  /// Frees what has been dropped on a GPU.
  void empty(int device) noexcept;
  /// Frees what a queue has dropped, as the queue is destroyed.
  void forget(const DeviceQueue& queue) noexcept;

 private:
  struct Block {
    const DeviceQueue* queue;
    Gpu gpu;
    void* memory;
    std::size_t bytes;
    Contents contents;
  };
  /// An event after the last zeroing.
  struct Zeroing {
    Gpu gpu;
    std::shared_ptr<CUevent_st> event;
  };

  bool zero(const Block& block, Stream stream) noexcept;
  void end_zeroing() noexcept;
  std::vector<Block> take_excess(int device, std::size_t most_bytes);
  template <class Doomed>
  void free_if(const Doomed& doomed) noexcept;

  std::mutex mutex_;
  std::optional<Zeroing> zeroing_;
  /// Its GPU, or -1.
  std::atomic<int> zeroing_device_ = -1;
  /// The queue is in the key because an address may be reused after a device reset, while its old
  /// View lives.
  std::map<std::pair<const DeviceQueue*, void*>, Block> live_;
  /// The oldest is first.
  std::vector<Block> dropped_;
};

/// `cudaFree`, once the GPU is idle.
void free_when_idle(const Gpu& gpu, void* memory) noexcept;

}  // namespace refrain::detail::cuda
