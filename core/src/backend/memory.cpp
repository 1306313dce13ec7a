#include <sys/mman.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <limits>
#include <memory>
#include <new>
#include <numeric>
#include <optional>

#include <refrain/core/backend/memory.hpp>
#include <refrain/core/base/detail/host_memory.hpp>
#include <refrain/core/base/error.hpp>
#include <refrain/core/recorder.hpp>

namespace refrain::detail {
namespace {

constexpr std::align_val_t host_alignment{128};

constexpr std::string_view refusal = "allocates; make it beforehand";

[[noreturn]] void fail_for_memory(std::string_view label, std::size_t bytes) {
  fail("View", label, "not enough memory for ", bytes, " bytes");
}

void enqueue_zeroing(Queue& queue, void* memory, std::size_t bytes) {
  constexpr std::uint64_t zero = 0;
  const std::size_t word = std::gcd(bytes, sizeof zero);
  queue.fill(memory, &zero, word, static_cast<Index>(bytes / word));
}

}  // namespace

std::size_t bytes_for(std::string_view label, std::size_t element_bytes,
                      std::span<const Index> extents) {
  const Index least = extents.empty() ? 1 : std::ranges::min(extents);
  if (in_range("View", label, "an extent", least, 0) == 0) return 0;
  auto bytes = static_cast<Index>(element_bytes);
  for (const Index extent : extents) {
    if (extent > std::numeric_limits<Index>::max() / bytes)
      fail("View", label, "its size in bytes does not fit in 63 bits");
    bytes *= extent;
  }
  return static_cast<std::size_t>(bytes);
}

void* allocate_on_host(std::size_t bytes) {
  if (!fits_on_host(static_cast<double>(bytes))) return nullptr;
  void* const memory = ::operator new(bytes, host_alignment, std::nothrow);
  // Without huge pages, to touch a large temporary first takes longer than to compute it.
  constexpr std::size_t huge_page = std::size_t{2} << 20;
  void* pages = memory;
  if (memory != nullptr && std::align(huge_page, huge_page, pages, bytes) != nullptr)
    madvise(pages, bytes - bytes % huge_page, MADV_HUGEPAGE);
  return memory;
}

void release_on_host(void* memory) noexcept { ::operator delete(memory, host_alignment); }

Staging Queue::allocate_staging(std::size_t bytes) {
  Staging memory(allocate_on_host(bytes), release_on_host);
  if (!memory) fail("staging", {}, "cannot allocate ", bytes, " bytes on the host");
  return memory;
}

Allocation::Allocation(Queue* queue, std::string_view label)
    : Resource(label), queue_(queue != nullptr ? queue->shared_from_this() : nullptr) {
  if (running_kernel != Kernel::none)
    fail("View", label, "a kernel cannot allocate; make it beforehand");
}

Allocation::Allocation(Queue* queue, std::string_view label, std::size_t element_bytes, Index count)
    : Allocation(queue, label) {
  std::optional<Turn> turn;
  if (queue_) turn.emplace(*queue_, "View", label, refusal);
  const std::size_t bytes = bytes_for(label, element_bytes, {&count, 1});
  if (!take(bytes, Contents::zeros)) fail_for_memory(label, bytes);
}

Owner Allocation::for_view(Queue* queue, Contents contents, std::string_view label,
                           std::size_t element_bytes, std::span<const Index> extents) {
  auto* const allocation = new Allocation(queue, label);
  Owner owner(allocation);
  const std::size_t bytes = bytes_for(label, element_bytes, extents);
  const Recorder* const around = Recorder::current();
  std::optional<Turn> turn;
  if (queue != nullptr && around != nullptr && around->mode() == Recorder::Mode::native)
    turn.emplace(*queue, "View", label, refusal);
  else if (queue != nullptr)
    turn.emplace(*queue, "View", label);
  Recorder* const recorder = turn ? turn->recorder() : nullptr;

  bool taken = allocation->take(bytes, contents);
  if (!taken && recorder != nullptr && recorder->defers()) {
    recorder->flush();  // which frees the Views that only held-back work was using
    taken = allocation->take(bytes, contents);
  }
  if (!taken) fail_for_memory(label, bytes);
  if (recorder != nullptr && !recorder->defers() && bytes > 0 && contents == Contents::zeros)
    recorder->add({.kind = "zero",
                   .label = std::string(label),
                   .enqueue = [owner, queue, data = allocation->data_,
                               bytes] { enqueue_zeroing(*queue, data, bytes); },
                   .workspace = allocation->data_});
  return owner;
}

bool Allocation::take(std::size_t bytes, Contents contents) {
  if (bytes == 0) return true;
  const bool zeroed = contents == Contents::zeros;
  if (queue_) {
    data_ = zeroed ? queue_->allocate(bytes) : queue_->allocate_unzeroed(bytes);
  } else {
    data_ = allocate_on_host(bytes);
    if (zeroed && data_ != nullptr) std::memset(data_, 0, bytes);
  }
  return data_ != nullptr;
}

// Under a recorder, work that goes past the queue is an error.
void Allocation::expose() const {
  if (exposed_.load(std::memory_order_acquire) || !queue_ || data_ == nullptr) return;
  const Recorder* const around = Recorder::current();
  if (around != nullptr && around->mode() != Recorder::Mode::bypassed) return;
  queue_->expose();
  exposed_.store(true, std::memory_order_release);
}

Allocation::~Allocation() {
  if (data_ == nullptr) return;
  if (queue_)
    queue_->release(data_);
  else
    release_on_host(data_);
}

}  // namespace refrain::detail
