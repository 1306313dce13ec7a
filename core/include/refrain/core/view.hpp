#pragma once

#include <algorithm>
#include <concepts>
#include <string_view>
#include <type_traits>

#include <refrain/core/memory.hpp>
#include <refrain/core/owner.hpp>
#include <refrain/core/space.hpp>

namespace refrain {
namespace detail {

/// Reads `double**` as rank 2 of `double`.
template <class Data>
struct Stars {
  using Element = Data;
  using Mutable = std::remove_const_t<Data>;
  static constexpr int rank = 0;
};
template <class Data>
struct Stars<Data*> {
  using Element = typename Stars<Data>::Element;
  using Mutable = typename Stars<Data>::Mutable*;
  static constexpr int rank = Stars<Data>::rank + 1;
};

/// Rank 1 has the same layout everywhere, so that a vector has one type in each memory.
template <class Data, class Memory>
using DefaultLayout =
    std::conditional_t<Stars<Data>::rank == 1, LayoutRight, typename Memory::Layout>;

struct ViewAccess;

}  // namespace detail

/// An array in one kind of memory: `View<double*>` is a vector and `View<double**>` a matrix.
/// Copies share the elements, which are freed with the last copy, after their queued work.
template <class Data, MemoryKind Memory, class Layout = detail::DefaultLayout<Data, Memory>>
class View {
 public:
  using value_type = typename detail::Stars<Data>::Element;
  static constexpr int rank = detail::Stars<Data>::rank;

  static_assert(rank == 1 || rank == 2, "a View has rank 1 (T*) or rank 2 (T**)");
  static_assert(std::is_trivially_copyable_v<value_type>,
                "a View's elements must be trivially copyable");
  static_assert(std::same_as<Layout, LayoutLeft> || std::same_as<Layout, LayoutRight>,
                "a View's layout is LayoutLeft or LayoutRight");

  /// No elements.
  View() = default;

  /// Allocates zeroed elements. Throws if they do not fit, and while recording.
  template <SpaceWith<Memory> Space, std::integral... Extents>
    requires(sizeof...(Extents) == rank)
  View(const Space& space, std::string_view label, Extents... extents)
      : View(new detail::Allocation(&space.queue(), label, sizeof(value_type),
                                    {static_cast<Index>(extents)...}),
             extents...) {}

  /// Allocates zeroed elements in Host memory.
  template <std::integral... Extents>
    requires(sizeof...(Extents) == rank && std::same_as<Memory, Host>)
  View(std::string_view label, Extents... extents)
      : View(new detail::Allocation(nullptr, label, sizeof(value_type),
                                    {static_cast<Index>(extents)...}),
             extents...) {}

  /// Borrows memory, which the caller keeps alive until the work on it has finished.
  template <std::integral... Extents>
    requires(sizeof...(Extents) == rank)
  REFRAIN_FUNCTION View(value_type* data, Extents... extents)
      : data_(data), extents_{static_cast<Index>(extents)...} {
#ifndef __CUDA_ARCH__
    const Index least = std::min({static_cast<Index>(extents)...});
    if (least < 0 || (least > 0 && data == nullptr)) detail::fail_borrowing(least);
#endif
  }

  /// A read-only View of the same elements.
  template <std::same_as<typename detail::Stars<Data>::Mutable> Mutable>
    requires std::is_const_v<value_type>
  REFRAIN_FUNCTION View(const View<Mutable, Memory, Layout>& other)
      : data_(other.data_), owner_(other.owner_) {
    for (int k = 0; k < rank; ++k) extents_[k] = other.extents_[k];
  }

  /// One element; indices are not checked. Throws if host code asks for one in device memory.
  template <std::integral... Indices>
    requires(sizeof...(Indices) == rank)
  REFRAIN_FUNCTION value_type& operator()(Indices... indices) const {
#ifndef __CUDA_ARCH__
    if constexpr (!Memory::host_accessible) detail::fail_host_access(owner_);
#endif
    return data_[offset(static_cast<Index>(indices)...)];
  }

  /// The first element. The rest follow it without gaps.
  REFRAIN_FUNCTION value_type* data() const { return data_; }
  /// The length along dimension `k`, which is 1 beyond the rank.
  REFRAIN_FUNCTION Index extent(int k) const { return k < rank ? extents_[k] : 1; }
  /// The number of elements.
  REFRAIN_FUNCTION Index size() const { return extent(0) * extent(1); }
  /// The name given at allocation.
  std::string_view label() const { return owner_.label(); }

 private:
  template <class, MemoryKind, class>
  friend class View;
  friend struct detail::ViewAccess;

  template <class... Extents>
  View(detail::Allocation* allocation, Extents... extents)
      : data_(static_cast<value_type*>(allocation->data())),
        extents_{static_cast<Index>(extents)...},
        owner_(allocation) {}

  REFRAIN_FUNCTION static Index offset(Index i) { return i; }
  REFRAIN_FUNCTION Index offset(Index i, Index j) const {
    return std::same_as<Layout, LayoutRight> ? i * extent(1) + j : j * extent(0) + i;
  }

  value_type* data_ = nullptr;
  Index extents_[rank] = {};
  detail::Owner owner_;
};

namespace detail {

/// What the library does with a View's ownership, and users cannot.
struct ViewAccess {
  /// The queue that allocated an owning View in a space's memory.
  template <class V>
  static Queue& queue(const V& view) {
    return *static_cast<const Allocation*>(view.owner_.get())->queue();
  }
  /// `view`, made a part owner of the memory of `source`.
  template <class V, class Source>
  static V sharing(V view, const Source& source) {
    view.owner_ = source.owner_;
    return view;
  }
};

}  // namespace detail
}  // namespace refrain
