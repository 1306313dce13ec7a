#pragma once

#include <array>
#include <concepts>
#include <span>
#include <string_view>
#include <type_traits>

#include <refrain/core/backend/memory.hpp>
#include <refrain/core/base/detail/owner.hpp>
#include <refrain/core/base/error.hpp>
#include <refrain/core/base/layout.hpp>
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

/// Writes rank 2 of `double` as `double**`.
template <class Element, int rank>
struct Starred {
  using Data = typename Starred<Element, rank - 1>::Data*;
};
template <class Element>
struct Starred<Element, 0> {
  using Data = Element;
};

/// Ranks 0 and 1 have the same layout everywhere, so that a vector has one type in each memory.
template <class Data, class Memory>
using DefaultLayout =
    std::conditional_t<Stars<Data>::rank <= 1, LayoutRight, typename Memory::Layout>;

/// Whether a View of one type can stand for the elements of another.
template <class FromData, class FromLayout, class Data, class Layout>
concept Widens =
    (std::same_as<FromData, Data> || std::same_as<FromData, typename Stars<Data>::Mutable>) &&
    (std::same_as<FromLayout, Layout> || std::same_as<Layout, LayoutStride> ||
     (Stars<Data>::rank <= 1 && DenseLayout<FromLayout>));

struct ViewAccess;

}  // namespace detail

/// An array of rank 0 to 4 in one kind of memory: `View<double*>` is a vector and `View<double**>`
/// a matrix. Copies share the elements, which are freed with the last copy, after their queued
/// work.
template <class Data, MemoryKind Memory, class Layout = detail::DefaultLayout<Data, Memory>>
class View {
 public:
  /// The type of an element, and the number of indices.
  using value_type = typename detail::Stars<Data>::Element;
  static constexpr int rank = detail::Stars<Data>::rank;

  static_assert(rank <= detail::max_rank, "a View has rank 0 (T) to 4 (T****)");
  static_assert(!std::is_array_v<value_type>,
                "a View has no fixed extents: write T** for T*[3], or use a std::array");
  static_assert(std::is_trivially_copyable_v<value_type>,
                "a View's elements must be trivially copyable");
  static_assert(detail::DenseLayout<Layout> || std::same_as<Layout, LayoutStride>,
                "a View's layout is LayoutLeft, LayoutRight or LayoutStride");

  /// No elements.
  View() = default;

  /// Allocates zeroed elements. Throws if they do not fit. A View made on a space inside `record`
  /// belongs to the recording, and is zeroed at each launch.
  template <detail::SpaceWith<Memory> Space, std::integral... Extents>
    requires(sizeof...(Extents) == rank && detail::DenseLayout<Layout>)
  View(const Space& space, std::string_view label, Extents... extents)
      : View(&space.queue(), label, {{static_cast<Index>(extents)...}}) {}

  /// Allocates zeroed elements in Host memory.
  template <std::integral... Extents>
    requires(sizeof...(Extents) == rank && detail::DenseLayout<Layout> &&
             std::same_as<Memory, Host>)
  explicit(rank == 0) View(std::string_view label, Extents... extents)
      : View(static_cast<detail::Queue*>(nullptr), label, {{static_cast<Index>(extents)...}}) {}

  /// The same, so that a string literal is a label and not the elements.
  template <std::integral... Extents>
    requires(sizeof...(Extents) == rank && detail::DenseLayout<Layout> &&
             std::same_as<Memory, Host> && std::same_as<value_type, char>)
  explicit(rank == 0) View(const char* label, Extents... extents)
      : View(std::string_view(label), extents...) {}

  /// Unmanaged: the caller keeps the memory alive until the work on it has finished.
  template <std::integral... Extents>
    requires(sizeof...(Extents) == rank && detail::DenseLayout<Layout>)
  REFRAIN_FUNCTION explicit(rank == 0) View(value_type* data, Extents... extents)
      : data_(data), shape_{{{static_cast<Index>(extents)...}}} {
    check_unmanaged();
  }

  /// The same, with neighbours along dimension k that are `strides[k]` elements apart.
  View(value_type* data, const std::array<Index, rank>& extents,
       const std::array<Index, rank>& strides)
    requires std::same_as<Layout, LayoutStride>
      : data_(data) {
    for (int k = 0; k < rank; ++k) {
      shape_.extents[k] = extents[k];
      shape_.strides[k] = detail::in_range("View", {}, "a stride", strides[k], 0);
    }
    check_unmanaged();
  }

  /// The same elements, made read-only or described by strides.
  template <class FromData, class FromLayout>
    requires detail::Widens<FromData, FromLayout, Data, Layout>
  REFRAIN_FUNCTION View(const View<FromData, Memory, FromLayout>& other)
      : data_(other.data_), shape_{other.shape_.extents}, owner_(other.owner_) {
    if constexpr (std::same_as<Layout, LayoutStride>)
      for (int k = 0; k < rank; ++k) shape_.strides[k] = other.stride(k);
  }

  /// One element. Only the Checked space checks the indices. Throws if host code asks for one in
  /// device memory.
  template <std::integral... Indices>
    requires(sizeof...(Indices) == rank)
  REFRAIN_FUNCTION value_type& operator()(Indices... indices) const {
    const detail::Point<rank> point{{static_cast<Index>(indices)...}};
#ifndef REFRAIN_DETAIL_ON_DEVICE
    detail::check_access<Memory>(owner_, point, shape_.extents);
#endif
    return data_[shape_.offset(point)];
  }

  /// The first element. Unless the layout is LayoutStride, the rest follow it without gaps.
  REFRAIN_FUNCTION value_type* data() const {
#ifndef REFRAIN_DETAIL_ON_DEVICE
    if constexpr (detail::PooledMemory<Memory>)
      if (owner_.get() != nullptr) owner_.get()->expose();
#endif
    return data_;
  }
  /// The length along dimension `k`, which is 1 beyond the rank.
  REFRAIN_FUNCTION Index extent(int k) const { return k < rank ? shape_.extents[k] : 1; }
  /// How many elements apart neighbours along dimension `k` are, which is 0 beyond the rank.
  REFRAIN_FUNCTION Index stride(int k) const { return k < rank ? shape_.stride(k) : 0; }
  /// The number of elements.
  REFRAIN_FUNCTION Index size() const {
    return rank == 0 && data_ == nullptr ? 0 : extent(0) * extent(1) * extent(2) * extent(3);
  }
  /// The name given at allocation.
  std::string_view label() const { return owner_.label(); }

 private:
  template <class, MemoryKind, class>
  friend class View;
  friend struct detail::ViewAccess;

  View(detail::Queue* queue, std::string_view label, const detail::Point<rank>& extents)
      : shape_{extents},
        owner_(detail::Allocation::for_view(queue, label, sizeof(value_type),
                                            std::span<const Index>(extents.at, rank))) {
    data_ = static_cast<value_type*>(static_cast<const detail::Allocation*>(owner_.get())->data());
    if constexpr (detail::CheckingMemory<Memory>) Memory::detail_describe(data_, label);
  }

  REFRAIN_FUNCTION void check_unmanaged() const {
#ifndef REFRAIN_DETAIL_ON_DEVICE
    Index least = 1;
    for (int k = 0; k < rank; ++k) least = extent(k) < least ? extent(k) : least;
    if (least < 0 || (least > 0 && data_ == nullptr)) detail::fail_unmanaged(least);
#endif
  }

  value_type* data_ = nullptr;
  detail::Shape<rank, Layout> shape_;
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
  /// The first element, for work that goes through a queue.
  template <class V>
  REFRAIN_FUNCTION static typename V::value_type* address(const V& view) {
    return view.data_;
  }
  template <class V>
  REFRAIN_FUNCTION static const Owner& owner(const V& view) {
    return view.owner_;
  }
  /// A View of memory that `owner` keeps alive. Only LayoutStride reads the strides.
  template <class V>
  REFRAIN_FUNCTION static V make(typename V::value_type* data,
                                 const Shape<V::rank, LayoutStride>& shape, const Owner& owner) {
    V view;
    view.data_ = data;
    view.shape_.extents = shape.extents;
    if constexpr (requires { view.shape_.strides; }) view.shape_.strides = shape.strides;
    view.owner_ = owner;
    return view;
  }
};

/// The extents and strides of a View.
template <class V>
Shape<V::rank, LayoutStride> shape_of(const V& view) {
  Shape<V::rank, LayoutStride> shape;
  for (int k = 0; k < V::rank; ++k) {
    shape.extents[k] = view.extent(k);
    shape.strides[k] = view.stride(k);
  }
  return shape;
}

}  // namespace detail
}  // namespace refrain
