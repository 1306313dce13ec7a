#pragma once

#include <array>
#include <concepts>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>

#include <refrain/core/backend/memory.hpp>
#include <refrain/core/base/detail/owner.hpp>
#include <refrain/core/base/error.hpp>
#include <refrain/core/base/layout.hpp>
#include <refrain/core/space.hpp>
#include <refrain/core/view/detail/view_types.hpp>

namespace refrain {

/// The type of `without_zeroing`.
struct WithoutZeroing {};
/// Asks for uninitialised elements, as `Kokkos::WithoutInitializing` does.
inline constexpr WithoutZeroing without_zeroing;

template <class Data, class First,
          class Second = typename detail::DefaultArgument<Data, First>::Type>
class View;
template <class Data, class First,
          class Second = typename detail::DefaultArgument<Data, First>::Type>
class UnmanagedView;

namespace detail {

struct ViewAccess;

template <class V>
concept IsView = requires { typename V::HostMirror; };

/// What an UnmanagedView has in place of an Owner.
struct NoOwner {
  NoOwner() = default;
  REFRAIN_FUNCTION NoOwner(const Owner&) {}
  REFRAIN_FUNCTION operator Owner() const { return {}; }
};

}  // namespace detail

// The API reference leaves out `detail`, but must show these members.
#ifndef REFRAIN_DETAIL_DOXYGEN
namespace detail {
#endif

/// The common base of View and UnmanagedView, which has all their members. Programs do not name it.
template <class Data, class Memory, class Layout, class Tracker>
class BasicView {
  static constexpr int dynamic_rank = DataTraits<Data>::dynamic_rank;
  static constexpr bool owning = std::same_as<Tracker, Owner>;
  static constexpr bool allocates = owning && DenseLayout<Layout>;

 public:
  /// The type of an element.
  using value_type = typename DataTraits<Data>::Element;
  /// The number of dimensions.
  static constexpr int rank = DataTraits<Data>::rank;
  /// The type that `create_mirror_view` returns.
  using HostMirror = View<typename DataTraits<Data>::Mutable, Host, Layout>;

  static_assert(rank <= max_rank, "a View has at most rank 8");
  static_assert(!IsView<value_type> || std::is_trivially_copyable_v<value_type>,
                "a View cannot hold Views: write rf::View<rf::UnmanagedView<T*>*>");
  static_assert(IsView<value_type> || std::is_trivially_copyable_v<value_type>,
                "a View's elements must be trivially copyable");

  /// Makes an empty View.
  BasicView() = default;
  /// Shares the elements of another.
  BasicView(const BasicView&) = default;
  ~BasicView() = default;

  /// Allocates zeroed elements in the space's memory. Fixed extents may be left out. It throws if
  /// there is not enough memory. A View made inside `record` belongs to the recording, and is
  /// zeroed at each launch.
  template <SpaceWith<Memory> Space, std::integral... Extents>
    requires allocates
  BasicView(const Space& space, std::string_view label, Extents... extents)
      : BasicView(&space.queue(), Contents::zeros, label, all_extents(extents...)) {}

  /// Allocates uninitialised elements in the space's memory.
  template <SpaceWith<Memory> Space, std::integral... Extents>
    requires allocates
  BasicView(const Space& space, WithoutZeroing, std::string_view label, Extents... extents)
      : BasicView(&space.queue(), Contents::any, label, all_extents(extents...)) {}

  /// Allocates zeroed elements in Host memory.
  template <std::integral... Extents>
    requires allocates
  explicit(sizeof...(Extents) == 0) BasicView(std::string_view label, Extents... extents)
      : BasicView(nullptr, Contents::zeros, label, all_extents(extents...)) {
    static_assert(std::same_as<Memory, Host>,
                  "a View is made on a space: write rf::View<T*>(space, label, n), or "
                  "rf::View<T*, rf::Host>(label, n)");
  }

  /// Allocates zeroed `char`s in Host memory. It keeps a literal label from being taken for the
  /// data.
  template <std::integral... Extents>
    requires(allocates && std::same_as<Memory, Host> && std::same_as<value_type, char>)
  explicit(sizeof...(Extents) == 0) BasicView(const char* label, Extents... extents)
      : BasicView(std::string_view(label), extents...) {}

  /// Wraps existing memory, as an unmanaged View. The caller keeps the memory alive until the work
  /// on it has finished.
  template <std::integral... Extents>
    requires((sizeof...(Extents) == rank || sizeof...(Extents) == dynamic_rank) &&
             DenseLayout<Layout>)
  REFRAIN_FUNCTION explicit(sizeof...(Extents) == 0) BasicView(value_type* data, Extents... extents)
      : data_(data), shape_{all_extents(extents...)} {
    check_unmanaged();
  }

  /// Wraps existing memory in which neighbours along dimension k are `strides[k]` elements apart.
  BasicView(value_type* data, const std::array<Index, rank>& extents,
            const std::array<Index, rank>& strides)
    requires std::same_as<Layout, LayoutStride>
      : data_(data) {
    for (int k = 0; k < rank; ++k) {
      shape_.extents[k] = checked_extent(k, extents[k]);
      shape_.strides[k] = in_range("View", {}, "a stride", strides[k], 0);
    }
    check_unmanaged();
  }

  /// Converts from a View of the same elements. The result may be const or unmanaged, or have
  /// LayoutStride or run-time extents where `other` does not.
  template <class FromData, class FromLayout, class FromTracker>
    requires ViewConvertible<FromData, FromLayout, Data, Layout>
  REFRAIN_FUNCTION BasicView(const BasicView<FromData, Memory, FromLayout, FromTracker>& other)
      : data_(owning ? other.data_ : other.data()),
        shape_{other.shape().extents},
        owner_(other.owner_) {
    if constexpr (std::same_as<Layout, LayoutStride>)
      for (int k = 0; k < rank; ++k) shape_.strides[k] = other.stride(k);
    // An empty View whose extents are all fixed still reports them.
    if constexpr (DataTraits<FromData>::dynamic_rank == 0 && dynamic_rank > 0)
      if (data_ == nullptr) shape_.extents = {};
  }

  /// Returns the element at these indices. Only the Checked space checks their bounds. It throws if
  /// host code indexes device memory.
  template <std::integral... Indices>
    requires(sizeof...(Indices) == rank)
  REFRAIN_FUNCTION value_type& operator()(Indices... indices) const {
    const Point<rank> point{{static_cast<Index>(indices)...}};
#ifndef REFRAIN_DETAIL_ON_DEVICE
    check_access<Memory>(owner_, data_, point, shape().extents);
    if constexpr (CheckingMemory<Memory>) Memory::detail_indexed(data_ + shape().offset(point));
#endif
    return data_[shape().offset(point)];
  }
  /// Returns element `i` of a View of rank 1.
  template <std::integral I>
    requires(rank == 1)
  REFRAIN_FUNCTION value_type& operator[](I i) const {
    return (*this)(i);
  }

  /// The address of the first element. Unless the layout is LayoutStride, the elements are
  /// contiguous.
  REFRAIN_FUNCTION value_type* data() const {
#ifndef REFRAIN_DETAIL_ON_DEVICE
    if constexpr (PooledMemory<Memory> && owning)
      if (owner_.get() != nullptr) owner_.get()->expose();
#endif
    return data_;
  }
  /// The length along dimension `k`, which is 1 beyond the rank.
  REFRAIN_FUNCTION Index extent(int k) const { return k < rank ? shape().extents[k] : 1; }
  /// How many elements apart neighbours along dimension `k` are, which is 0 beyond the rank.
  REFRAIN_FUNCTION Index stride(int k) const { return k < rank ? shape().stride(k) : 0; }
  /// The number of elements.
  REFRAIN_FUNCTION Index size() const {
    Index count = dynamic_rank == 0 && data_ == nullptr ? 0 : 1;
    for (int k = 0; k < rank; ++k) count *= extent(k);
    return count;
  }
  /// The name given at allocation.
  std::string_view label() const { return static_cast<const Owner&>(owner_).label(); }

 protected:
  /// @cond
  /// Only for UnmanagedView. A View is assigned by `ViewAccess::assign`.
  BasicView& operator=(const BasicView&) = default;
  /// @endcond

 private:
  template <class, class, class, class>
  friend class BasicView;
  friend struct ViewAccess;

  BasicView(Queue* queue, Contents contents, std::string_view label, const Point<rank>& extents)
      : shape_{extents},
        owner_(Allocation::for_view(queue, contents, label, sizeof(value_type),
                                    std::span<const Index>(extents.at, rank))) {
    data_ = static_cast<value_type*>(static_cast<const Allocation*>(owner_.get())->data());
    if constexpr (CheckingMemory<Memory>) Memory::detail_describe(data_, label);
  }

  /// The shape, with the fixed extents as compile-time constants.
  REFRAIN_FUNCTION decltype(auto) shape() const {
    if constexpr (dynamic_rank == rank) {
      return (shape_);
    } else {
      return with_constants(std::make_integer_sequence<int, rank>{});
    }
  }

  template <int... k>
  REFRAIN_FUNCTION Shape<rank, Layout> with_constants(std::integer_sequence<int, k...>) const {
    Shape<rank, Layout> known = shape_;
    known.extents = {
        {(k < dynamic_rank ? shape_.extents[k]
                           : std::integral_constant<Index, DataTraits<Data>::fixed(k)>::value)...}};
    return known;
  }

  /// Gives the extent of dimension `k`. Outside a GPU's kernel, throws if the type fixes another.
  REFRAIN_FUNCTION static Index checked_extent(int k, Index given) {
    if (k < dynamic_rank) return given;
#ifndef REFRAIN_DETAIL_ON_DEVICE
    if (given != DataTraits<Data>::fixed(k))
      fail_fixed_extent(k, DataTraits<Data>::fixed(k), given);
#endif
    return DataTraits<Data>::fixed(k);
  }

  template <class... Extents>
  REFRAIN_FUNCTION static Point<rank> all_extents(Extents... extents) {
    constexpr int given = sizeof...(Extents);
    static_assert(given == rank || given == dynamic_rank,
                  "a View takes an extent for each * in its type");
    const Index list[] = {static_cast<Index>(extents)..., 0};
    Point<rank> all{};
    for (int k = 0; k < rank; ++k)
      all[k] = k < given ? checked_extent(k, list[k]) : DataTraits<Data>::fixed(k);
    return all;
  }

  REFRAIN_FUNCTION void check_unmanaged() const {
#ifndef REFRAIN_DETAIL_ON_DEVICE
    Index least = 1;
    for (int k = 0; k < rank; ++k) least = extent(k) < least ? extent(k) : least;
    if (least < 0 || (least > 0 && data_ == nullptr)) fail_unmanaged(least);
#endif
  }

  value_type* data_ = nullptr;
  Shape<rank, Layout> shape_;
  Tracker owner_;  // with [[no_unique_address]], nvcc 13.0 gives an array of these the wrong stride
};

#ifndef REFRAIN_DETAIL_DOXYGEN
}  // namespace detail
#endif

namespace detail {

template <class Data, class First, class Second, class Tracker>
using ViewBase = BasicView<Data, typename Placement<First, Second>::Memory,
                           typename Placement<First, Second>::Layout, Tracker>;

/// The library's access to a View's private members.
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
  REFRAIN_FUNCTION static const auto& owner(const V& view) {
    return view.owner_;
  }
  /// Makes a View share another's elements, in a way that a recording can follow.
  template <class V>
  REFRAIN_FUNCTION static void assign(V& view, const V& other) noexcept {
    Owner given = other.owner_;
    view.owner_.take(given, view.data_, other.data_);
    view.data_ = other.data_;
    view.shape_ = other.shape_;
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
  /// A new View. `queue` is null for Host memory.
  template <class Data, class Memory, class Layout>
  static View<Data, Memory, Layout> allocate(Queue* queue, Contents contents,
                                             std::string_view label,
                                             const Point<DataTraits<Data>::rank>& extents) {
    return BasicView<Data, Memory, Layout, Owner>(queue, contents, label, extents);
  }
  /// The extents that these arguments would give a `V`.
  template <class V, class... Extents>
  static Point<V::rank> extents_for(Extents... extents) {
    return V::all_extents(extents...);
  }
};

}  // namespace detail

/// A reference-counted array of rank 0 to 8 in one memory space, like Kokkos's `View`.
/// `View<double*>` is a vector, `View<double**>` a matrix and `View<double*[3]>` a matrix with
/// three columns. `First` and `Second` are a memory and a layout, in either order; they default to
/// the default space's memory, and to that memory's layout. Copies share the elements, which are
/// freed with the last copy, after the work that is queued on them.
///
/// Its constructors and members are those of BasicView.
template <class Data, class First, class Second>
class View : public detail::ViewBase<Data, First, Second, detail::Owner> {
  using Base = detail::ViewBase<Data, First, Second, detail::Owner>;

 public:
  using Base::Base;
  View() = default;
  /// Shares the elements of another.
  View(const View&) = default;
  ~View() = default;
  /// Converts from a View that names its memory and its layout in the other order.
  REFRAIN_FUNCTION View(const Base& other) : Base(other) {}
  /// Shares the elements of `other` instead. It copies none of them.
  REFRAIN_FUNCTION View& operator=(const View& other) noexcept {
    if (this != &other) detail::ViewAccess::assign<Base>(*this, other);
    return *this;
  }
};

/// A View that does not own its elements, and has no label. Any View converts to one. It is
/// trivially copyable, so a View can hold a table of them.
///
/// Its constructors and members are those of BasicView.
template <class Data, class First, class Second>
class UnmanagedView : public detail::ViewBase<Data, First, Second, detail::NoOwner> {
  using Base = detail::ViewBase<Data, First, Second, detail::NoOwner>;

 public:
  using Base::Base;
  UnmanagedView() = default;
  /// Converts from one that names its memory and its layout in the other order.
  REFRAIN_FUNCTION UnmanagedView(const Base& other) : Base(other) {}
};

namespace detail {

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
