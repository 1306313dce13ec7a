#pragma once

#include <concepts>
#include <type_traits>

#include <refrain/core/base/policies.hpp>
#include <refrain/core/view/view.hpp>

namespace refrain {

/// The type of `whole`.
struct Whole {};
/// Selects all of a dimension in `subview`, as `Kokkos::ALL` does. (CUDA has taken the name `all`.)
inline constexpr Whole whole;

/// Selects every `step`-th index of [begin, end) in `subview`.
struct Slice {
  REFRAIN_FUNCTION constexpr Slice(Index first, Index past_last, Index every)
      : begin(first), end(past_last), step(every) {}

  Index begin, end, step;
};

namespace detail {

/// What `subview` takes for a dimension: an index, which removes it, `whole`, a Range or a Slice.
template <class T>
concept Selector =
    std::integral<T> || std::same_as<T, Whole> || std::same_as<T, Range> || std::same_as<T, Slice>;

/// Whether these selectors leave no gaps in a View of this layout. Going out from the contiguous
/// dimension, they must be whole dimensions, then at most one Range, then indices.
template <class Layout, class... Selectors>
constexpr bool stays_dense() {
  if constexpr (DenseLayout<Layout>) {
    constexpr int rank = sizeof...(Selectors);
    constexpr bool entire[] = {std::same_as<Selectors, Whole>..., false};
    constexpr bool range[] = {std::same_as<Selectors, Range>..., false};
    constexpr bool index[] = {std::integral<Selectors>..., false};
    int k = 0;
    while (k < rank && entire[by_speed<Layout>(rank, k)]) ++k;
    if (k < rank && range[by_speed<Layout>(rank, k)]) ++k;
    while (k < rank && index[by_speed<Layout>(rank, k)]) ++k;
    return k == rank;
  } else {
    return false;
  }
}

template <class Data, class Memory, class Layout, class Tracker, class... Selectors>
struct SubviewOf {
  static constexpr int rank = (0 + ... + (std::integral<Selectors> ? 0 : 1));
  static constexpr bool dense = rank == 0 || stays_dense<Layout, Selectors...>();
  using Part = typename Starred<typename DataTraits<Data>::Element, rank>::Data;
  using PartLayout =
      std::conditional_t<!dense, LayoutStride, std::conditional_t<rank <= 1, LayoutRight, Layout>>;
  using Type = std::conditional_t<std::same_as<Tracker, Owner>, View<Part, Memory, PartLayout>,
                                  UnmanagedView<Part, Memory, PartLayout>>;
};

[[noreturn]] void fail_subview(const Owner& owner, int dimension, Index extent, Slice slice,
                               bool single);

template <class S>
REFRAIN_FUNCTION Slice as_slice([[maybe_unused]] S selector, [[maybe_unused]] Index extent) {
  if constexpr (std::same_as<S, Slice>)
    return selector;
  else if constexpr (std::same_as<S, Range>)
    return {selector.begin, selector.end, 1};
  else if constexpr (std::same_as<S, Whole>)
    return {0, extent, 1};
  else
    return {static_cast<Index>(selector), static_cast<Index>(selector) + 1, 1};
}

/// Builds a subview's shape, one dimension of its parent at a time.
template <int rank>
struct Selection {
  Shape<rank, LayoutStride> shape;
  Index offset = 0;
  int seen = 0, kept = 0;

  template <class V, class S>
  REFRAIN_FUNCTION void take(const V& view, S selector) {
    const Slice slice = as_slice(selector, view.extent(seen));
#ifndef REFRAIN_DETAIL_ON_DEVICE
    if (slice.begin < 0 || slice.end < slice.begin || slice.end > view.extent(seen) ||
        slice.step < 1)
      fail_subview(ViewAccess::owner(view), seen, view.extent(seen), slice, std::integral<S>);
#endif
    if (slice.begin < slice.end && view.size() > 0) offset += slice.begin * view.stride(seen);
    if constexpr (!std::integral<S>) {
      const Index span = slice.end - slice.begin;
      shape.extents[kept] = span == 0 ? 0 : (span - 1) / slice.step + 1;
      shape.strides[kept++] = view.stride(seen) * (slice.step < span ? slice.step : 1);
    }
    ++seen;
  }
};

}  // namespace detail

/// Returns part of a View, with which it shares its elements and their ownership. It takes a
/// selector for each dimension: an index, which removes the dimension, `whole`, a Range or a Slice.
/// The layout is LayoutStride unless the selectors' types show that the part is contiguous. Kernels
/// may call it. It throws if a selector is out of range, except on a GPU, which does not check.
template <class Data, class Memory, class Layout, class Tracker, detail::Selector... Selectors>
REFRAIN_FUNCTION typename detail::SubviewOf<Data, Memory, Layout, Tracker, Selectors...>::Type
subview(const detail::BasicView<Data, Memory, Layout, Tracker>& view, Selectors... selectors) {
  static_assert(sizeof...(Selectors) == detail::DataTraits<Data>::rank,
                "subview takes a selector for each dimension");
  using Part = typename detail::SubviewOf<Data, Memory, Layout, Tracker, Selectors...>::Type;
  detail::Selection<Part::rank> selection;
  (selection.take(view, selectors), ...);
  return detail::ViewAccess::make<Part>(detail::ViewAccess::address(view) + selection.offset,
                                        selection.shape, detail::ViewAccess::owner(view));
}

}  // namespace refrain
