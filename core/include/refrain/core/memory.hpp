#pragma once

#include <concepts>
#include <cstddef>
#include <initializer_list>
#include <memory>
#include <string_view>

#include <refrain/core/owner.hpp>
#include <refrain/core/queue.hpp>

namespace refrain {

/// The last index is contiguous, as in C.
struct LayoutRight {};
/// The first index is contiguous, as in Fortran.
struct LayoutLeft {};

/// A kind of memory: whether host code may touch it, and the layout that its kernels prefer.
template <class M>
concept MemoryKind = requires {
  typename M::Layout;
  { M::host_accessible } -> std::convertible_to<bool>;
};

/// The caller's own memory, which belongs to no space.
struct Host {
  using Layout = LayoutRight;
  static constexpr bool host_accessible = true;
};

namespace detail {

/// Host memory on a cache-line boundary, not yet zeroed, or null if there is not enough.
void* allocate_on_host(std::size_t bytes);
void release_on_host(void* memory) noexcept;

/// The zeroed memory behind a View. It keeps its queue alive; Host memory has none.
class Allocation final : public Resource {
 public:
  Allocation(Queue* queue, std::string_view label, std::size_t element_bytes,
             std::initializer_list<Index> extents);
  ~Allocation() override;

  void* data() const { return data_; }
  Queue* queue() const { return queue_.get(); }

 private:
  std::shared_ptr<Queue> queue_;
  void* data_ = nullptr;
};

/// Throws because borrowed memory has a negative extent, or else no address.
[[noreturn]] void fail_borrowing(Index least_extent);
/// Throws because host code indexed device memory.
[[noreturn]] void fail_host_access(const Owner& owner);

}  // namespace detail
}  // namespace refrain
