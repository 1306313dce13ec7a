#include <algorithm>
#include <cstring>
#include <limits>
#include <new>
#include <optional>

#include <refrain/core/error.hpp>
#include <refrain/core/host_memory.hpp>
#include <refrain/core/memory.hpp>
#include <refrain/core/turn.hpp>

namespace refrain::detail {
namespace {

constexpr std::align_val_t host_alignment{128};

std::size_t bytes_for(std::string_view label, std::size_t element_bytes,
                      std::span<const Index> extents) {
  const Index least = extents.empty() ? 1 : std::ranges::min(extents);
  if (least < 0) fail("View", label, "an extent must be at least 0, not " + std::to_string(least));
  if (least == 0) return 0;
  auto bytes = static_cast<Index>(element_bytes);
  for (const Index extent : extents) {
    if (extent > std::numeric_limits<Index>::max() / bytes)
      fail("View", label, "its size in bytes does not fit in 63 bits");
    bytes *= extent;
  }
  return static_cast<std::size_t>(bytes);
}

}  // namespace

void* allocate_on_host(std::size_t bytes) {
  if (!fits_on_host(static_cast<double>(bytes))) return nullptr;
  return ::operator new(bytes, host_alignment, std::nothrow);
}

void release_on_host(void* memory) noexcept { ::operator delete(memory, host_alignment); }

Staging Queue::allocate_staging(std::size_t bytes) {
  Staging memory(allocate_on_host(bytes), release_on_host);
  if (!memory)
    fail("staging", {}, "cannot allocate " + std::to_string(bytes) + " bytes on the host");
  return memory;
}

Allocation::Allocation(Queue* queue, std::string_view label, std::size_t element_bytes,
                       std::span<const Index> extents)
    : Resource(label), queue_(queue != nullptr ? queue->shared_from_this() : nullptr) {
  if (running_kernel != Kernel::none)
    fail("View", label, "a kernel cannot allocate; make it beforehand");
  std::optional<Turn> turn;
  if (queue_) turn.emplace(*queue_, "View", label, "allocates; make it beforehand");
  const std::size_t bytes = bytes_for(label, element_bytes, extents);
  if (bytes == 0) return;
  data_ = queue_ ? queue_->allocate(bytes) : allocate_on_host(bytes);
  if (data_ == nullptr)
    fail("View", label, "not enough memory for " + std::to_string(bytes) + " bytes");
  if (!queue_) std::memset(data_, 0, bytes);
}

Allocation::~Allocation() {
  if (data_ == nullptr) return;
  if (queue_)
    queue_->release(data_);
  else
    release_on_host(data_);
}

}  // namespace refrain::detail
