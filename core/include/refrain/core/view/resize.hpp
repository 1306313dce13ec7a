#pragma once

#include <algorithm>
#include <concepts>
#include <string>
#include <string_view>

#include <refrain/core/view/copy.hpp>
#include <refrain/core/view/view.hpp>

namespace refrain {
namespace detail {

/// Throws unless a View of these extents can be asked for now. `queue` is null for Host memory.
void check_new_extents(Queue* queue, std::string_view operation, std::string_view label,
                       std::size_t element_bytes, std::span<const Index> extents);
/// Copies the elements that the two have in common.
void copy_common_part(Queue* queue, Footprint to, Footprint from);

enum class OldElements : bool { dropped, kept };

template <class Data, class Memory, class Layout, class... Extents>
void reallocate(Queue* queue, OldElements old, Contents contents,
                BasicView<Data, Memory, Layout, Owner>& view, Extents... extents) {
  using V = BasicView<Data, Memory, Layout, Owner>;
  static_assert(DenseLayout<Layout> && !std::is_const_v<typename V::value_type>,
                "resize and realloc need a writable View with LayoutLeft or LayoutRight");
  const Point<V::rank> all = ViewAccess::extents_for<V>(extents...);
  const std::string label(view.label());
  check_new_extents(queue, old == OldElements::kept ? "resize" : "realloc", label,
                    sizeof(typename V::value_type), {all.at, V::rank});
  if (old == OldElements::dropped)
    ViewAccess::assign(view, V());
  else if (view.size() > 0 && std::ranges::equal(all.at, shape_of(view).extents.at))
    return;
  const V fresh = ViewAccess::allocate<Data, Memory, Layout>(queue, contents, label, all);
  copy_common_part(queue, footprint_of(fresh), footprint_of(view));
  ViewAccess::assign(view, fresh);
}

template <class Memory, class Space>
Queue* queue_for(const Space& space) {
  static_assert(Reachable<Memory, Space>, "this View is in neither the space's memory nor Host");
  return std::same_as<Memory, Host> ? nullptr : &space.queue();
}

template <class Memory>
Queue* no_queue() {
  static_assert(std::same_as<Memory, Host>,
                "resize and realloc take the space first: write rf::resize(space, view, n)");
  return nullptr;
}

}  // namespace detail

/// Gives `view` new extents, and keeps the elements whose indices remain; the rest are zero. Other
/// copies of the View keep the old memory, and so do the lambdas, programs and recordings that hold
/// one. It does not wait, and cannot be recorded. If it throws, the View is unchanged.
template <ExecutionSpace Space, class Data, class Memory, class Layout, std::integral... Extents>
void resize(const Space& space, detail::BasicView<Data, Memory, Layout, detail::Owner>& view,
            Extents... extents) {
  detail::reallocate(detail::queue_for<Memory>(space), detail::OldElements::kept,
                     detail::Contents::zeros, view, extents...);
}

/// Gives `view` new extents and zeroed elements. Other copies of the View keep the old memory. It
/// cannot be recorded. It releases the old elements first, so the View is left empty if there is
/// not enough memory.
template <ExecutionSpace Space, class Data, class Memory, class Layout, std::integral... Extents>
void realloc(const Space& space, detail::BasicView<Data, Memory, Layout, detail::Owner>& view,
             Extents... extents) {
  detail::reallocate(detail::queue_for<Memory>(space), detail::OldElements::dropped,
                     detail::Contents::zeros, view, extents...);
}

/// Resizes a View, and leaves any new elements uninitialised.
template <ExecutionSpace Space, class Data, class Memory, class Layout, std::integral... Extents>
void resize(const Space& space, WithoutZeroing,
            detail::BasicView<Data, Memory, Layout, detail::Owner>& view, Extents... extents) {
  detail::reallocate(detail::queue_for<Memory>(space), detail::OldElements::kept,
                     detail::Contents::any, view, extents...);
}
/// Reallocates a View, and leaves its elements uninitialised.
template <ExecutionSpace Space, class Data, class Memory, class Layout, std::integral... Extents>
void realloc(const Space& space, WithoutZeroing,
             detail::BasicView<Data, Memory, Layout, detail::Owner>& view, Extents... extents) {
  detail::reallocate(detail::queue_for<Memory>(space), detail::OldElements::dropped,
                     detail::Contents::any, view, extents...);
}

/// Resizes a View in Host memory, which needs no space.
template <class Data, class Memory, class Layout, std::integral... Extents>
void resize(detail::BasicView<Data, Memory, Layout, detail::Owner>& view, Extents... extents) {
  detail::reallocate(detail::no_queue<Memory>(), detail::OldElements::kept, detail::Contents::zeros,
                     view, extents...);
}
/// Reallocates a View in Host memory, which needs no space.
template <class Data, class Memory, class Layout, std::integral... Extents>
void realloc(detail::BasicView<Data, Memory, Layout, detail::Owner>& view, Extents... extents) {
  detail::reallocate(detail::no_queue<Memory>(), detail::OldElements::dropped,
                     detail::Contents::zeros, view, extents...);
}

}  // namespace refrain
