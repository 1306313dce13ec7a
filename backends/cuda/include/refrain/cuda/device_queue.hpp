#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <string_view>
#include <type_traits>
#include <unordered_map>
#include <vector>

#include <refrain/core/queue.hpp>
#include <refrain/core/space.hpp>

struct CUstream_st;  // so that a plain C++ file needs no CUDA header

namespace refrain::detail::cuda {

using Stream = CUstream_st*;

/// Whether there is a usable GPU, and which.
Availability probe_device();

/// What the GPU can do.
struct Capabilities {
  int multiprocessors = 0;
  bool clusters = false;
  bool cooperative_launch = false;
  /// Withheld by REFRAIN_RACECHECK, as compute-sanitizer 2025.3 crashes in racecheck on a WHILE
  /// node that holds several kernels with barriers.
  bool conditional_nodes = true;
  /// A watchdog ends long kernels, as on a GPU that drives a display.
  bool kernel_time_limit = false;
  /// The Multi-Process Service is on, which bans cooperative kernels from conditional nodes.
  bool shared_by_mps = false;
};

/// What one kernel needs, as compiled for this GPU.
struct KernelTraits {
  /// The largest block that it can have.
  int max_threads = 0;
  /// Whether it was compiled for 9.0 or later, and so holds the instructions for clusters and for
  /// overlapped launches. Older code may run on a newer GPU.
  bool hopper_code = false;
};

/// How to launch a kernel.
struct LaunchShape {
  int blocks = 1;
  int threads = 1;
  /// It may start before the previous kernel ends, and waits for that itself.
  bool overlapped = false;
  bool cooperative = false;
  bool one_cluster = false;
};

/// The device memory that a queue's kernels coordinate through, one kernel at a time.
struct Scratch {
  static constexpr std::size_t partials_bytes = std::size_t{1} << 20;

  /// Each block's share of a reduction.
  std::byte* partials;
  /// How many blocks of this kernel have finished. It is 0 between kernels.
  unsigned* finished;
  /// The barrier of a cooperative grid.
  unsigned* barrier;
  /// How many levels of guarded loops and branches are live; see <step_kernels.cuh>.
  int* live_depth;
};

/// A CUDA stream and its scratch memory.
class DeviceQueue final : public Queue {
 public:
  /// The block size of `one_wave`, unless a kernel needs less.
  static constexpr int wave_threads = 256;
  /// The largest block of a kernel that is one step.
  static constexpr int largest_block = 512;
  /// The most threads whose warps each have shared memory for a partial result of this size.
  static constexpr int reducing_threads(std::size_t partial_bytes) {
    return partial_bytes <= 256 ? largest_block : wave_threads;
  }

  /// Throws if there is no usable GPU.
  DeviceQueue();
  ~DeviceQueue() override;

  /// The queue that `Cuda{}` and `CudaGraph{}` share.
  static std::shared_ptr<DeviceQueue> shared_default();

  void* allocate(std::size_t bytes) override;
  void release(void* memory) noexcept override;
  void copy(void* to, const void* from, std::size_t bytes) override;
  void copy_and_wait(void* to, const void* from, std::size_t bytes) override;
  void read(void* to, const void* from, std::size_t bytes) override;
  void fill(void* to, const void* value, std::size_t value_bytes, Index count) override;
  void wait() override;
  void* result_slot() override { return result_slot_; }

  /// Where work goes now: the queue's own stream, unless it is diverted.
  Stream stream() const {
    return diversions_ == 0 ? own_.get() : side_streams_[diversions_ - 1].get();
  }
  /// Sends work to a fresh side stream until `restore`. A graph is captured there, so that the
  /// queue's own stream can always be waited for. Diversions nest.
  void divert();
  void restore() noexcept { --diversions_; }
  std::size_t diversions() const { return diversions_; }

  const Scratch& scratch() const { return scratch_; }
  /// Writable, so that a test can withhold one.
  Capabilities& capabilities() { return capabilities_; }

  KernelTraits traits(const void* kernel);
  /// How many blocks of this size the whole GPU can hold at once.
  int resident_blocks(const void* kernel, int threads);
  /// The most blocks of this size that one cluster can have.
  int cluster_blocks(const void* kernel, int threads);
  /// A grid-stride launch of `wanted_threads`, cut to one wave, whose blocks each have room for a
  /// partial result of `partial_bytes`.
  LaunchShape one_wave(const void* kernel, Index wanted_threads, std::size_t partial_bytes = 0);

  /// Launches `kernel`, reading the arguments in place: copying them would count their Views.
  template <class... Parameters>
  void launch(std::string_view label, void (*kernel)(Parameters...), const LaunchShape& shape,
              const std::type_identity_t<Parameters>&... arguments) const {
    const void* addresses[] = {&arguments...};
    launch_erased(label, address_of(kernel), shape, addresses);
  }

  template <class... Parameters>
  static const void* address_of(void (*kernel)(Parameters...)) {
    return reinterpret_cast<const void*>(kernel);
  }

 private:
  struct Destroy {
    void operator()(Stream stream) const noexcept;
  };
  using OwnedStream = std::unique_ptr<CUstream_st, Destroy>;
  using OwnedMemory = std::unique_ptr<void, void (*)(void*)>;

  /// The driver's answers about a kernel, kept because asking costs as much as a launch.
  struct KnownKernel {
    KernelTraits traits;
    std::map<int, int> resident_blocks, cluster_blocks;
  };

  static OwnedStream new_stream();
  KnownKernel& known(const void* kernel);
  void launch_erased(std::string_view label, const void* kernel, const LaunchShape& shape,
                     const void** arguments) const;

  OwnedStream own_;
  std::vector<OwnedStream> side_streams_;
  std::size_t diversions_ = 0;
  OwnedMemory device_block_{nullptr, nullptr}, pinned_{nullptr, nullptr};
  void* result_slot_ = nullptr;
  Scratch scratch_{};
  Capabilities capabilities_;
  std::unordered_map<const void*, KnownKernel> kernels_;
};

}  // namespace refrain::detail::cuda
