#pragma once

#include <atomic>
#include <concepts>
#include <cstddef>
#include <memory>
#include <span>
#include <string_view>

#include <refrain/core/backend/detail/queue.hpp>
#include <refrain/core/base/detail/owner.hpp>
#include <refrain/core/base/layout.hpp>

namespace refrain {

/// A memory space, such as Host or `Space::Memory`. It has `host_accessible`, which says whether
/// host code may touch it, and `Layout`, the layout that its kernels prefer.
template <class M>
concept MemoryKind = requires {
  typename M::Layout;
  { M::host_accessible } -> std::convertible_to<bool>;
};

/// Ordinary host memory, which belongs to no execution space. Mirrors live in it.
struct Host {
  /// The default layout of its Views.
  using Layout = LayoutRight;
  /// Host code may index it.
  static constexpr bool host_accessible = true;
};

namespace detail {

/// Host memory on a cache-line boundary, not yet zeroed, or null if there is not enough.
void* allocate_on_host(std::size_t bytes);
void release_on_host(void* memory) noexcept;

/// What new memory holds.
enum class Contents : bool { zeros, any };

/// The size of a View's elements. Throws if an extent is negative, or the size absurd.
std::size_t bytes_for(std::string_view label, std::size_t element_bytes,
                      std::span<const Index> extents);

/// The memory behind a View. It keeps its queue alive; Host memory has none.
class Allocation final : public Resource {
 public:
  /// Zeroed, for the library's own use. Throws while recording.
  Allocation(Queue* queue, std::string_view label, std::size_t element_bytes, Index count);
  /// For a View. One that is zeroed while recording is zeroed at each launch.
  static Owner for_view(Queue* queue, Contents contents, std::string_view label,
                        std::size_t element_bytes, std::span<const Index> extents);
  ~Allocation() override;

  void* data() const { return data_; }
  Queue* queue() const { return queue_.get(); }
  void expose() const override;

 private:
  Allocation(Queue* queue, std::string_view label);
  /// Allocates the memory, or returns false if there is not enough.
  bool take(std::size_t bytes, Contents contents);

  std::shared_ptr<Queue> queue_;
  void* data_ = nullptr;
  mutable std::atomic<bool> exposed_ = false;
};

/// Memory whose queue must be told when a user takes an address in it; see `Queue::expose`.
template <class M>
concept PooledMemory = M::detail_pooled;

/// Throws because an unmanaged View has a negative extent, or else no address.
[[noreturn]] void fail_unmanaged(Index least_extent);
[[noreturn]] void fail_fixed_extent(int dimension, Index fixed, Index given);
/// Throws because this thread indexed memory that it may not.
[[noreturn]] void fail_access(const Owner& owner);
[[noreturn]] void fail_bounds(std::string_view label, int rank, const Index* point,
                              const Index* extents);

/// Memory that only a `Kernel::checked` may index, and only within bounds. It is told of each View
/// that is allocated in it and each element that is indexed, and can find the label behind an
/// unmanaged View.
template <class M>
concept CheckingMemory =
    requires(int* elements, std::string_view label) { M::detail_describe(elements, label); };

/// Called before each access to an element on the host. For OpenMP's memory it compiles to nothing.
template <class Memory, class Tracker, int rank>
void check_access(const Tracker& owner, const void* data, const Point<rank>& point,
                  const Point<rank>& extents) {
  if constexpr (CheckingMemory<Memory>) {
    if (running_kernel != Kernel::checked) fail_access(owner);
    for (int k = 0; k < rank; ++k)
      if (point[k] < 0 || point[k] >= extents[k])
        fail_bounds(Memory::detail_label(owner, data), rank, point.at, extents.at);
  } else if constexpr (std::same_as<Memory, Host>) {
    if (running_kernel == Kernel::checked) fail_access(owner);
  } else if constexpr (!Memory::host_accessible) {
    fail_access(owner);
  }
}

}  // namespace detail
}  // namespace refrain
