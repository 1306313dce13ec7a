#include <cstdlib>
#include <cstring>

#include <refrain/core/error.hpp>
#include <refrain/cuda/device_queue.hpp>
#include <refrain/cuda/device_scope.hpp>

namespace refrain::detail::cuda {
namespace {

/// The device memory behind a Scratch. Each counter has its own cache line.
struct ScratchBlock {
  alignas(256) std::byte partials[Scratch::partials_bytes];
  alignas(256) unsigned finished;
  alignas(256) unsigned barrier;
  alignas(256) int live_depth;
  alignas(256) std::uint64_t posts[Scratch::posts_words];
  alignas(256) unsigned scans;
};

/// The host memory that the GPU can reach.
struct PinnedBlock {
  std::byte value[max_reduction_bytes];
  Overrun overrun;
};

Capabilities query_capabilities(int device) {
  const auto attribute = [&](cudaDeviceAttr which) {
    int value = 0;
    check(cudaDeviceGetAttribute(&value, which, device), "asking what the GPU can do");
    return value;
  };
  const bool racecheck = std::getenv("REFRAIN_RACECHECK") != nullptr;
  return {.multiprocessors = attribute(cudaDevAttrMultiProcessorCount),
          .shared_bytes = attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin),
          .clusters = attribute(cudaDevAttrClusterLaunch) != 0,
          .cooperative_launch = attribute(cudaDevAttrCooperativeLaunch) != 0,
          .conditional_nodes = !racecheck,
          .named_barriers = !racecheck,
          .kernel_time_limit = attribute(cudaDevAttrKernelExecTimeout) != 0,
          .shared_by_mps = attribute(cudaDevAttrMpsEnabled) != 0};
}

/// The GPU that was asked for, or else the adopted stream's, or else the thread's current one.
int choose_device(std::optional<int> device, [[maybe_unused]] std::optional<Stream> stream) {
  if (const Availability gpu = probe_device(device); !gpu) fail("CUDA cannot run", {}, gpu.reason);
#if CUDART_VERSION >= 12080  // older runtimes and drivers cannot tell
  int driver = 0;
  ignore(cudaDriverGetVersion(&driver));
  if (driver >= 12080 && stream && !is_legacy(*stream) && *stream != cudaStreamPerThread) {
    int owner = 0;
    check(cudaStreamGetDevice(*stream, &owner), "adopting a stream");
    if (device && *device != owner)
      fail("adopting a stream", {},
           "it belongs to GPU " + std::to_string(owner) + ", not " + std::to_string(*device));
    return owner;
  }
#endif
  if (!device) check(cudaGetDevice(&device.emplace()), "finding the GPU");
  return *device;
}

/// The queue that this thread is capturing a graph from.
thread_local DeviceQueue* diverted = nullptr;

Staging allocate_pinned(std::size_t bytes) {
  void* pinned = nullptr;
  check(cudaMallocHost(&pinned, bytes), "allocating pinned memory");
  return {pinned, [](void* memory) { ignore(cudaFreeHost(memory)); }};
}

}  // namespace

bool is_legacy(Stream stream) { return stream == nullptr || stream == cudaStreamLegacy; }

void DestroyStream::operator()(Stream stream) const noexcept { ignore(cudaStreamDestroy(stream)); }

// cudaFree waits for all of the device's work, which would spoil a capture by the same thread.
void DeviceQueue::Free::operator()(void* memory) const noexcept {
  if (diverted != nullptr) {
    diverted->postponed_frees_.emplace_back(memory, *this);
    return;
  }
  int current = device;
  ignore(cudaGetDevice(&current));
  if (current != device) ignore(cudaSetDevice(device));
  ignore(cudaFree(memory));
  if (current != device) ignore(cudaSetDevice(current));
}

DeviceQueue::DeviceQueue(std::optional<int> device, std::optional<Stream> stream)
    : device_(choose_device(device, stream)), capabilities_(query_capabilities(device_)) {
  const DeviceScope scope(device_);
  if (stream) {
    stream_ = *stream;
  } else {
    check(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking), "creating a stream");
    own_stream_.reset(stream_);
  }
  pinned_ = allocate_pinned(sizeof(PinnedBlock));
  *overrun() = {};
  result_slot_ = allocate_for_queue(max_reduction_bytes);
  set_track(0);
}

Overrun* DeviceQueue::overrun() const { return &static_cast<PinnedBlock*>(pinned_.get())->overrun; }

std::shared_ptr<DeviceQueue> DeviceQueue::shared_default() {
  static const auto queue = std::make_shared<DeviceQueue>(std::nullopt, std::nullopt);
  return queue;
}

DeviceQueue::Diverted::Diverted(DeviceQueue& queue, Diversion& diversion) noexcept
    : queue_(&queue) {
  queue.diversion_ = &diversion;
  diverted = &queue;
}

DeviceQueue::Diverted::~Diverted() {
  queue_->diversion_ = nullptr;
  queue_->track_ = 0;
  diverted = nullptr;
  queue_->postponed_frees_.clear();
}

void* DeviceQueue::allocate_for_queue(std::size_t bytes) {
  OwnedMemory memory(allocate(bytes), Free{device_});
  if (!memory) fail("CUDA cannot run", {}, "the GPU has no memory left for a queue's own use");
  return own_memory_.emplace_back(std::move(memory)).get();
}

void DeviceQueue::set_track(std::size_t track) {
  if (track >= tracks_.size()) tracks_.resize(track + 1);
  if (tracks_[track].partials == nullptr) {
    auto* block = static_cast<ScratchBlock*>(allocate_for_queue(sizeof(ScratchBlock)));
    tracks_[track] = {block->partials, &block->finished, &block->barrier, &block->live_depth,
                      block->posts,    &block->scans,    overrun()};
  }
  track_ = track;
}

void* DeviceQueue::allocate(std::size_t bytes) {
  const DeviceScope scope(device_);
  void* memory = nullptr;
  const cudaError_t status = cudaMalloc(&memory, bytes);
  if (status == cudaErrorMemoryAllocation) {
    ignore(status);
    return nullptr;
  }
  check(status, "allocating device memory");
  OwnedMemory owned(memory, Free{device_});
  check(cudaMemsetAsync(memory, 0, bytes, stream_), "zeroing device memory");
  check(cudaStreamSynchronize(stream_), "waiting for the GPU");
  return owned.release();
}

// The stream is left alone, since another thread may be capturing it, and an adopted one may be
// gone.
void DeviceQueue::release(void* memory) noexcept { Free{device_}(memory); }

void DeviceQueue::copy(void* to, const void* from, std::size_t bytes) {
  if (bytes == 0) return;
  const DeviceScope scope(device_);
  const ProfiledRange range(*this, "deep_copy");
  if (diversion_ != nullptr)
    diversion_->copy(to, from, bytes);
  else
    copy_on(stream_, to, from, bytes);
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

Staging DeviceQueue::allocate_staging(std::size_t bytes) {
  const DeviceScope scope(device_);
  return allocate_pinned(bytes);
}

void DeviceQueue::wait() {
  refuse_while_capturing();
  const DeviceScope scope(device_);
  check(cudaStreamSynchronize(stream_), "waiting for the GPU");
  if (overrun()->length != overrun()->bound) {
    const Overrun found = std::exchange(*overrun(), {});
    fail_length({}, found.length, found.bound);
  }
}

void DeviceQueue::refuse_while_capturing() const {
  if (capturing())
    fail("waiting for the GPU", {},
         "not allowed while a graph is captured; move what needs the host out of native");
}

void DeviceQueue::run_native(std::string_view label, FunctionRef<void()> work) {
  const DeviceScope scope(device_);
  const auto checked_work = [&] {
    const cudaError_t earlier = cudaPeekAtLastError();  // not its fault, and not ours to clear
    work();
    if (cudaPeekAtLastError() != earlier) check(cudaGetLastError(), "native", label);
  };
  if (diversion_ != nullptr)
    diversion_->run_native(label, checked_work);
  else
    checked_work();
}

void DeviceQueue::run_branches(std::size_t count, FunctionRef<void(std::size_t)> branch) {
  if (diversion_ != nullptr)
    diversion_->run_branches(count, branch);
  else
    Queue::run_branches(count, branch);
}

}  // namespace refrain::detail::cuda
