#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string_view>
#include <type_traits>
#include <unordered_map>
#include <utility>
#include <vector>

#include <refrain/core/backend/detail/queue.hpp>
#include <refrain/core/base/detail/callables.hpp>
#include <refrain/core/base/detail/kernel_fault.hpp>
#include <refrain/core/program/detail/captures.hpp>
#include <refrain/core/space.hpp>
#include <refrain/cuda/gpu.hpp>

struct CUfunc_st;  // so that a plain C++ file needs no CUDA header
struct CUstream_st;

namespace refrain::detail::cuda {

/// A `cudaStream_t`.
using Stream = CUstream_st*;

/// How to launch a kernel.
struct LaunchShape {
  int blocks = 1;
  int threads = 1;
  /// The dynamic shared memory of each block.
  int shared_bytes = 0;
  /// Whether to use programmatic dependent launch. The kernel must then begin with
  /// `await_previous_kernel`.
  bool overlapped = false;
  bool cooperative = false;
  bool one_cluster = false;
  /// The grid's second dimension, along which a batch has its problems.
  int layers = 1;
  static constexpr int most_layers = 65535;

  bool operator==(const LaunchShape&) const = default;
};

/// A type-erased kernel launch.
struct KernelLaunch {
  std::string_view label;
  const void* kernel;
  LaunchShape shape;
  /// The address of each argument, valid only during the call.
  const void* const* arguments;
  /// The size of each argument, in static storage.
  std::span<const std::size_t> sizes;
  /// `launch_on`, from the same program or plugin as the kernel. Each may have a CUDA runtime of
  /// its own, which knows only its own kernels.
  void (*launcher)(Stream, const KernelLaunch&) = nullptr;
};

void launch_on(Stream stream, const KernelLaunch& launch);
void copy_on(Stream stream, void* to, const void* from, std::size_t bytes);

/// Receives a queue's work in place of its stream, to make a graph of it.
class LaunchSink {
 public:
  virtual ~LaunchSink() = default;

  /// The stream for native work.
  virtual Stream stream() const = 0;
  virtual void launch(KernelLaunch launch) = 0;
  // As in Queue.
  virtual void copy(void* to, const void* from, std::size_t bytes) = 0;
  virtual void run_native(const NativeCall& call) = 0;
  virtual void run_branches(std::size_t count, FunctionRef<void(std::size_t)> branch) = 0;
};

/// Whether a GPU is usable, and which it is: this one, or else the thread's current one.
Availability probe_device(std::optional<int> device = std::nullopt);

/// Makes a GPU this thread's current one, and gives its number: `turn` modulo the number of GPUs.
/// If that fails, `probe_device` says why.
int claim_device(int turn);

/// Whether this is the legacy default stream, which synchronises with blocking streams.
bool is_legacy(Stream stream);

using OwnedStream = std::shared_ptr<CUstream_st>;

/// What the GPU can do.
struct Capabilities {
  /// The multiprocessors that the queue's stream may use.
  int multiprocessors = 0;
  std::size_t memory_bytes = 0;
  /// The most shared memory that a block can ask for.
  int shared_bytes = 0;
  bool clusters = false;
  bool cooperative_launch = false;
  /// Withheld by REFRAIN_RACECHECK, as compute-sanitizer 2025.3 crashes in racecheck on a WHILE
  /// node that holds several kernels with barriers.
  bool conditional_nodes = true;
  /// Withheld likewise, as racecheck reports false hazards in a kernel that has their barriers.
  bool fused_wide_teams = true;
  /// A watchdog ends long kernels, as on a GPU that drives a display.
  bool kernel_time_limit = false;
  /// The Multi-Process Service is on, which bans cooperative kernels from conditional nodes.
  bool shared_by_mps = false;
};

/// What one kernel needs, as compiled for this GPU.
struct KernelTraits {
  /// The largest block that it can have.
  int max_threads = 0;
  /// What each thread has of registers and of stack.
  int registers = 0, stack_bytes = 0;
  /// The shared memory that it has for its own use.
  int static_shared_bytes = 0;
  /// Whether it was compiled for 9.0 or later, and so holds the instructions for clusters and for
  /// programmatic dependent launch. Older code may run on a newer GPU.
  bool hopper_code = false;
};

/// Says whether a step's kernel is to run; see <step_kernels.cuh>. It is read in one load.
struct alignas(8) Guard {
  /// How many levels of guarded loops and branches are live.
  int live_depth;
  /// Whether a thread has left a kernel at a fault, since the last wait.
  int halted;
};

/// The device memory that kernels coordinate through, one kernel at a time.
struct Scratch {
  static constexpr std::size_t partials_bytes = std::size_t{1} << 20;
  /// The room after the partials, for a copy of a State.
  static constexpr std::size_t snapshot_bytes = std::size_t{1} << 19;
  static constexpr Index look_back_words = Index{1} << 17;

  /// Each block's share of a reduction.
  std::byte* partials;
  /// How many blocks of this kernel have finished. It is 0 between kernels.
  unsigned* finished;
  /// The barrier of a cooperative grid.
  unsigned* barrier;
  Guard* guard;
  /// A step's length, where that is found ahead of its kernel.
  Index* length;
  /// The tile totals of a scan's decoupled look-back, and how many scans have been launched; see
  /// scan_kernel.cuh.
  std::uint64_t* look_back;
  unsigned* scans;
  Alarm alarm;
};

/// A CUDA stream and its scratch memory.
class DeviceQueue final : public Queue {
 public:
  /// Throws if the GPU is not usable. Without a stream to adopt, it makes its own.
  DeviceQueue(std::optional<int> device, std::optional<Stream> stream);
  ~DeviceQueue() override;

  /// The queue that `Cuda{}` and `CudaGraph{}` share.
  static std::shared_ptr<DeviceQueue> shared_default();

  void* allocate(std::size_t bytes) override { return allocate_pooled(bytes, Contents::zeros); }
  void* allocate_unzeroed(std::size_t bytes) override {
    return allocate_pooled(bytes, Contents::any);
  }
  void release(void* memory) noexcept override;
  void expose() override;
  void copy(void* to, const void* from, std::size_t bytes) override;
  void copy_strided(const StridedCopy& copy) override;
  void copy_and_wait(void* to, const void* from, std::size_t bytes) override;
  void read(void* to, const void* from, std::size_t bytes) override;
  Staging allocate_staging(std::size_t bytes) override;
  void copy_from_staging(void* to, const void* from, std::size_t bytes) override {
    copy(to, from, bytes);
  }
  void fill(void* to, const void* value, std::size_t value_bytes, Index count) override;
  void wait() override;
  void* result_slot() override { return result_slot_; }
  void* mailbox() override { return pinned_.get(); }
  bool capturing() const override { return sink_ != nullptr; }
  bool has_fault() const override { return fault()->kind != KernelFault::Kind::none; }
  bool lost() const override { return gpu_.lost(); }
  std::unique_ptr<Tripwire> watch_thread() override;
  std::unique_ptr<Tripwire> watch_stream() override;
  void run_native(const NativeCall& call) override;
  void run_branches(std::size_t count, FunctionRef<void(std::size_t)> branch) override;
  void open_range(std::string_view label) const override;
  void close_range() const noexcept override;

  const Gpu& gpu() const { return gpu_; }
  int device() const { return gpu_.device(); }
  /// The stream that work goes to now, which is the launch sink's if there is one.
  Stream stream() const;
  /// The same stream, for a user. From now on it is watched for bare calls while recording.
  Stream hand_out_stream();
  /// The stream of work that is not redirected.
  Stream own_stream() const { return stream_; }
  /// The stream to capture: a non-blocking one if the queue has it, as that leaves the legacy
  /// default stream usable meanwhile.
  Stream stream_to_capture() const { return capture_stream_ ? capture_stream_.get() : stream_; }
  OwnedStream make_stream(unsigned flags) const;

  /// A backend with graphs sets this to make what `watch_stream` gives.
  std::atomic<std::unique_ptr<Tripwire> (*)(DeviceQueue&)> stream_watcher = nullptr;
  /// What such a backend keeps for as long as the queue lives.
  std::shared_ptr<void> kept_graphs;
  /// Calls `destroy`, which would wait for the queued work, at the next wait. Any thread may call
  /// this.
  void dispose_after_work(std::function<void()> destroy) noexcept;

  /// Passes the queue's work to a LaunchSink while it lives.
  class Redirection : Immovable {
   public:
    Redirection(DeviceQueue& queue, LaunchSink& sink) noexcept;
    ~Redirection();

   private:
    DeviceQueue* queue_;
  };
  LaunchSink* sink() const { return sink_; }

  /// The Scratch of the current slot. Kernels in concurrent branches of a graph use different
  /// slots.
  const Scratch& scratch() const { return scratch_slots_[scratch_slot_]; }
  std::size_t scratch_slot() const { return scratch_slot_; }
  /// The first use of a slot allocates.
  void set_scratch_slot(std::size_t slot);

  /// Gives this slot an `Alarm::spare` of its own, of at least `bytes`, for the kernel `label`.
  /// Graphs may hold the last one, so that stays for as long as the queue does.
  void reserve_spare(std::string_view label, std::size_t bytes);

  /// Queues a copy of a State into the Scratch, for the step `label`, and gives its address.
  const void* snapshot(std::string_view label, const void* state, std::size_t bytes);

  /// Writable, so that a test can withhold one.
  Capabilities& capabilities() { return capabilities_; }

  /// Whether a condition, length or update has captured memory that the GPU can reach.
  template <class Function>
  bool reaches_memory(const Function& function) const {
    return any_word(function, [this](const void* word) { return is_reachable(word); });
  }

  KernelTraits traits(const void* kernel);
  /// How many blocks of this size the whole GPU can hold at once.
  int resident_blocks(const void* kernel, int threads, int shared_bytes = 0);
  /// The most dynamic shared memory that its blocks can have, which this allows them.
  int allow_shared_bytes(const void* kernel);
  /// The most blocks of this size that one cluster can have.
  int cluster_blocks(const void* kernel, int threads);

  /// Launches `kernel`, reading the arguments in place: copying them would count their Views.
  template <class... Parameters>
  void launch(std::string_view label, void (*kernel)(Parameters...), const LaunchShape& shape,
              const std::type_identity_t<Parameters>&... arguments) {
    const void* addresses[] = {&arguments...};
    // NOLINTNEXTLINE(bugprone-sizeof-expression): an argument may be a pointer
    static constexpr std::size_t sizes[] = {sizeof(Parameters)...};
    launch_erased({label, address_of(kernel), shape, addresses, sizes});
  }

  template <class... Parameters>
  static const void* address_of(void (*kernel)(Parameters...)) {
    return reinterpret_cast<const void*>(kernel);
  }

 private:
  /// The driver's answers about a kernel, kept because asking costs as much as a launch.
  struct KnownKernel {
    KernelTraits traits;
    CUfunc_st* function = nullptr;
    std::map<std::pair<int, int>, int> resident_blocks;
    std::map<int, int> cluster_blocks;
    bool may_have_all_shared = false;
  };

  bool is_reachable(const void* address) const;
  FaultRecord* fault() const;
  /// Gives what a kernel has left, after clearing what its threads may have left half done.
  std::exception_ptr take_fault();
  void dispose_of_retired(std::size_t most_kept) noexcept;
  void* allocate_pooled(std::size_t bytes, Contents contents);
  /// Calls `cudaMalloc`, and waits for any zeroing. Gives null if memory is short. It does not
  /// touch the queue's stream.
  void* allocate_afresh(std::size_t bytes, Contents contents);
  void* allocate_for_queue(std::size_t bytes);
  /// Frees such memory when the queue ends.
  void* keep(void* memory);
  void refuse_while_capturing() const;
  /// Queues the copy of a small value to pinned memory.
  void send_to_host(void* to, const void* from, std::size_t bytes);
  KnownKernel& known(const void* kernel);
  void launch_erased(KernelLaunch launch);

  Gpu gpu_;
  Capabilities capabilities_;
  Stream stream_ = nullptr;
  /// Whether a user has the stream, and whether it has only a share of the multiprocessors.
  bool handed_out_ = false, partitioned_ = false;
  OwnedStream own_stream_, capture_stream_, zeroing_stream_;
  LaunchSink* sink_ = nullptr;
  std::mutex retired_mutex_;
  std::vector<std::function<void()>> retired_;
  Staging pinned_;
  std::vector<Staging> own_memory_;
  std::byte* spare_ = nullptr;
  void* result_slot_ = nullptr;
  std::vector<Scratch> scratch_slots_;
  /// What `reserve_spare` has given each scratch slot.
  std::map<std::size_t, std::size_t> spare_bytes_;
  std::size_t scratch_slot_ = 0;
  std::unordered_map<const void*, KnownKernel> kernels_;
  /// A launch asks about its kernel several times.
  decltype(kernels_)::value_type* last_known_ = nullptr;
};

}  // namespace refrain::detail::cuda
