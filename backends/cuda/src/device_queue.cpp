#include <bit>
#include <cstddef>
#include <cstring>

#include <refrain/core/base/detail/per_process.hpp>
#include <refrain/core/base/error.hpp>
#include <refrain/core/recorder.hpp>
#include <refrain/cuda/device_queue.hpp>
#include <refrain/cuda/device_scope.hpp>

#include "driver.hpp"
#include "pool.hpp"
#include "racecheck.hpp"

namespace refrain::detail::cuda {
namespace {

/// The device memory behind a Scratch. Each counter has its own cache line.
struct ScratchBlock {
  alignas(256) std::byte partials[Scratch::partials_bytes + Scratch::snapshot_bytes];
  alignas(256) unsigned finished;
  alignas(256) unsigned barrier;
  alignas(256) Guard guard;
  Index length;
  alignas(256) std::uint64_t look_back[Scratch::look_back_words];
  alignas(256) unsigned scans;
};

/// The host memory that the GPU can reach.
struct PinnedBlock {
  std::byte value[max_reduction_bytes];
  FaultRecord fault;
};

Capabilities query_capabilities(int device) {
  const auto attribute = [&](cudaDeviceAttr which) {
    int value = 0;
    check(cudaDeviceGetAttribute(&value, which, device), "asking what the GPU can do");
    return value;
  };
  const bool racecheck = under_racecheck();
  std::size_t free_bytes = 0, memory_bytes = 0;
  check(cudaMemGetInfo(&free_bytes, &memory_bytes), "asking what the GPU can do");
  return {.multiprocessors = attribute(cudaDevAttrMultiProcessorCount),
          .memory_bytes = memory_bytes,
          .shared_bytes = attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin),
          .clusters = attribute(cudaDevAttrClusterLaunch) != 0,
          .cooperative_launch = attribute(cudaDevAttrCooperativeLaunch) != 0,
          .conditional_nodes = !racecheck,
          .fused_wide_teams = !racecheck,
          .kernel_time_limit = attribute(cudaDevAttrKernelExecTimeout) != 0,
          .shared_by_mps = attribute(cudaDevAttrMpsEnabled) != 0};
}

/// The GPU that was asked for, or else the adopted stream's, or else the thread's current one.
int choose_device(std::optional<int> device, [[maybe_unused]] std::optional<Stream> stream) {
  Recorder::flush_current();
  const OwnCalls own_calls;
  if (const Availability gpu = probe_device(device); !gpu) fail("CUDA cannot run", {}, gpu.reason);
#if CUDART_VERSION >= 12080  // older runtimes and drivers cannot tell
  int version = 0;
  ignore(cudaDriverGetVersion(&version));
  if (version >= 12080 && stream && !is_legacy(*stream) && *stream != cudaStreamPerThread) {
    int owner = 0;
    check(cudaStreamGetDevice(*stream, &owner), "adopting a stream");
    if (device && *device != owner)
      fail("adopting a stream", {}, "it belongs to GPU ", owner, ", not ", *device);
    return owner;
  }
#endif
  if (!device) check(cudaGetDevice(&device.emplace()), "finding the GPU");
  return *device;
}

/// The multiprocessors of a stream's green context, if it has one.
std::optional<int> share_of_gpu(Stream stream) {
  CUgreenCtx green = nullptr;
  CUdevResource share{};
  if (driver().green_context(stream, &green) != CUDA_SUCCESS || green == nullptr ||
      driver().share(green, &share, CU_DEV_RESOURCE_TYPE_SM) != CUDA_SUCCESS)
    return std::nullopt;
  return static_cast<int>(share.sm.smCount);
}

}  // namespace

bool is_legacy(Stream stream) { return stream == nullptr || stream == cudaStreamLegacy; }

DeviceQueue::DeviceQueue(std::optional<int> device, std::optional<Stream> stream)
    : gpu_(choose_device(device, stream)), handed_out_(stream.has_value()) {
  const DeviceScope scope(gpu_);
  capabilities_ = query_capabilities(gpu_.device());
  if (stream) {
    stream_ = *stream;
  } else {
    // It is a blocking stream, so that a cudaMemcpy or a library's call on the default stream
    // follows its work.
    own_stream_ = make_stream(cudaStreamDefault);
    capture_stream_ = make_stream(cudaStreamNonBlocking);
    stream_ = own_stream_.get();
  }
  if (const std::optional<int> share = share_of_gpu(stream_)) {
    capabilities_.multiprocessors = *share;
    partitioned_ = true;
  }
  zeroing_stream_ = make_stream(cudaStreamNonBlocking);
  pinned_ = allocate_staging(sizeof(PinnedBlock));
  *fault() = {};
  result_slot_ = allocate_for_queue(max_reduction_bytes);
  spare_ = static_cast<std::byte*>(allocate_for_queue(Alarm::spare_bytes));
  set_scratch_slot(0);
}

DeviceQueue::~DeviceQueue() {
  kept_graphs.reset();
  dispose_of_retired(0);
  the<Pool>().forget(*this);
}

OwnedStream DeviceQueue::make_stream(unsigned flags) const {
  Stream stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, flags), "creating a stream");
  return {stream, [gpu = gpu_](Stream doomed) {
            gpu.dispose([doomed] { ignore(cudaStreamDestroy(doomed)); });
          }};
}

Stream DeviceQueue::stream() const {
  if (sink_ != nullptr) return sink_->stream();
  the<Pool>().note_use(device());
  return stream_;
}

Stream DeviceQueue::hand_out_stream() {
  handed_out_ = true;
  return stream();
}

FaultRecord* DeviceQueue::fault() const { return &static_cast<PinnedBlock*>(pinned_.get())->fault; }

std::shared_ptr<DeviceQueue> DeviceQueue::shared_default() {
  return std::static_pointer_cast<DeviceQueue>(
      default_queue("cuda", []() -> std::shared_ptr<Queue> {
        return std::make_shared<DeviceQueue>(std::nullopt, std::nullopt);
      }));
}

DeviceQueue::Redirection::Redirection(DeviceQueue& queue, LaunchSink& sink) noexcept
    : queue_(&queue) {
  queue.sink_ = &sink;
}

DeviceQueue::Redirection::~Redirection() {
  queue_->sink_ = nullptr;
  queue_->scratch_slot_ = 0;
}

std::unique_ptr<Tripwire> DeviceQueue::watch_thread() { return std::make_unique<ThreadTripwire>(); }

std::unique_ptr<Tripwire> DeviceQueue::watch_stream() {
  const auto watch = stream_watcher.load();
  return watch != nullptr && handed_out_ && !capturing() ? watch(*this) : nullptr;
}

void DeviceQueue::dispose_after_work(std::function<void()> destroy) noexcept {
  constexpr std::size_t most_kept = 64;  // for a caller who never waits
  {
    const std::lock_guard lock(retired_mutex_);
    retired_.push_back(std::move(destroy));
  }
  dispose_of_retired(most_kept);
}

void DeviceQueue::dispose_of_retired(std::size_t most_kept) noexcept {
  const std::lock_guard lock(retired_mutex_);
  for (; retired_.size() > most_kept; retired_.erase(retired_.begin()))
    gpu_.dispose(retired_.front());
}

void DeviceQueue::set_scratch_slot(std::size_t slot) {
  if (slot >= scratch_slots_.size()) scratch_slots_.resize(slot + 1);
  if (scratch_slots_[slot].partials == nullptr) {
    auto* block = static_cast<ScratchBlock*>(allocate_for_queue(sizeof(ScratchBlock)));
    scratch_slots_[slot] = {.partials = block->partials,
                            .finished = &block->finished,
                            .barrier = &block->barrier,
                            .guard = &block->guard,
                            .length = &block->length,
                            .look_back = block->look_back,
                            .scans = &block->scans,
                            .alarm = {fault(), &block->guard.halted, spare_}};
    if (slot < std::size(fault()->halted)) fault()->halted[slot] = &block->guard.halted;
  }
  scratch_slot_ = slot;
}

void DeviceQueue::reserve_spare(std::string_view label, std::size_t bytes) {
  if (bytes <= spare_bytes_[scratch_slot_]) return;
  bytes = std::bit_ceil(std::max<std::size_t>(bytes, Alarm::spare_bytes));
  void* const memory = allocate_afresh(bytes, Contents::any);
  if (memory == nullptr)
    fail("kernel", label, "not enough memory for ", bytes, " bytes of scratch");
  scratch_slots_[scratch_slot_].alarm.spare = static_cast<std::byte*>(keep(memory));
  spare_bytes_[scratch_slot_] = bytes;
}

const void* DeviceQueue::snapshot(std::string_view label, const void* state, std::size_t bytes) {
  if (bytes > Scratch::snapshot_bytes)
    fail("run", label, "a body may capture the Scalar of a State of up to ",
         Scratch::snapshot_bytes, " bytes, not ", bytes, "; change the State in an update");
  std::byte* const room = scratch().partials + Scratch::partials_bytes;
  copy(room, state, bytes);
  return room;
}

void DeviceQueue::copy(void* to, const void* from, std::size_t bytes) {
  if (bytes == 0) return;
  const DeviceScope scope(gpu_);
  const ProfiledRange range(*this, "deep_copy");
  if (sink_ != nullptr)
    sink_->copy(to, from, bytes);
  else
    copy_on(stream(), to, from, bytes);
}

void DeviceQueue::copy_and_wait(void* to, const void* from, std::size_t bytes) {
  refuse_while_capturing();
  copy(to, from, bytes);
  wait();
}

void DeviceQueue::read(void* to, const void* from, std::size_t bytes) {
  if (bytes > sizeof(PinnedBlock::value)) return copy_and_wait(to, from, bytes);
  refuse_while_capturing();
  send_to_host(pinned_.get(), from, bytes);
  wait();
  std::memcpy(to, pinned_.get(), bytes);
}

void DeviceQueue::wait() {
  refuse_while_capturing();
  const DeviceScope scope(gpu_);
  check(cudaStreamSynchronize(stream_), "waiting for the GPU");
  dispose_of_retired(0);
  end_wait(take_fault());
}

std::exception_ptr DeviceQueue::take_fault() {
  if (fault()->kind == KernelFault::Kind::none) return nullptr;
  const std::exception_ptr found = error_of(*fault());
  fault()->clear();
  constexpr std::uint32_t zero = 0;
  for (const Scratch& scratch : scratch_slots_)
    if (scratch.partials != nullptr)
      fill(scratch.finished, &zero, sizeof zero,
           (sizeof(ScratchBlock) - offsetof(ScratchBlock, finished)) / sizeof zero);
  return found;
}

void DeviceQueue::refuse_while_capturing() const {
  if (capturing())
    fail("waiting for the GPU", {},
         "not allowed while a graph is captured; move what needs the host out of native");
}

void DeviceQueue::run_native(const NativeCall& call) {
  if (sink_ != nullptr) return sink_->run_native(call);
  const DeviceScope scope(gpu_);
  the<Pool>().note_use(device());
  const cudaError_t earlier = cudaPeekAtLastError();  // not its fault, and not ours to clear
  call.work();
  if (cudaPeekAtLastError() != earlier) check(cudaGetLastError(), "native", call.label);
}

void DeviceQueue::run_branches(std::size_t count, FunctionRef<void(std::size_t)> branch) {
  if (sink_ != nullptr)
    sink_->run_branches(count, branch);
  else
    Queue::run_branches(count, branch);
}

}  // namespace refrain::detail::cuda
