#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <string_view>
#include <type_traits>
#include <vector>

#include <refrain/core/recorder.hpp>
#include <refrain/core/view/detail/footprint.hpp>
#include <refrain/core/view/view.hpp>

namespace refrain {
namespace detail {

/// Throws unless the two have the same extents, and are either the same elements or apart.
StridedCopy checked_copy(const Footprint& to, const Footprint& from);
void enqueue_copy(Queue& queue, const StridedCopy& copy);
/// Checks and makes a copy with Host memory on a side, and waits.
void copy_with_host(Queue& queue, bool queue_reaches_host, const Footprint& to,
                    const Footprint& from);
void enqueue_strided_fill(Queue& queue, const Footprint& to, const void* value);

/// Queues or records the setting of every element.
template <class Data, class Memory, class Layout, class Tracker>
void fill(Queue& queue, std::string_view operation,
          const BasicView<Data, Memory, Layout, Tracker>& view,
          const typename DataTraits<Data>::Element& value) {
  const auto enqueue = [&queue](std::string_view,
                                const BasicView<Data, Memory, Layout, Tracker>& to,
                                const typename DataTraits<Data>::Element& v) {
    if constexpr (DenseLayout<Layout>)
      queue.fill(ViewAccess::address(to), &v, sizeof v, to.size());
    else
      enqueue_strided_fill(queue, footprint_of(to), &v);
  };
  submit(queue, operation, view.label(), enqueue, view, value);
}

/// A writable View in `To`, with the label, extents and layout of `view`, and without gaps.
template <class To, class Data, class Memory, class Layout, class Tracker>
View<typename DataTraits<Data>::Mutable, To, Layout> allocate_like(
    Queue* queue, Contents contents, const BasicView<Data, Memory, Layout, Tracker>& view) {
  using Like = View<typename DataTraits<Data>::Mutable, To, Layout>;
  const auto storage = ViewAccess::allocate<typename Like::value_type*, To, LayoutRight>(
      queue, contents, view.label(), {{view.size()}});
  auto shape = shape_of(view);
  const Footprint packed = footprint_of(view).packed();
  for (int k = 0; k < Like::rank; ++k) shape.strides[k] = packed.strides[k];
  return ViewAccess::make<Like>(ViewAccess::address(storage), shape, ViewAccess::owner(storage));
}

/// The memory of `Space`, or Host.
template <class Memory, class Space>
concept Reachable = std::same_as<Memory, typename Space::Memory> || std::same_as<Memory, Host>;

}  // namespace detail

/// Copies every element of `from` to `to`, whatever their layouts, in order with the other work of
/// `space`. A copy within the space does not wait, and can be recorded. A copy to or from Host
/// memory waits, and cannot be recorded. It throws if the extents differ or the Views partly
/// overlap.
template <ExecutionSpace Space, class ToData, class ToMemory, class ToLayout, class ToTracker,
          class FromData, class FromMemory, class FromLayout, class FromTracker>
void deep_copy(const Space& space,
               const detail::BasicView<ToData, ToMemory, ToLayout, ToTracker>& to,
               const detail::BasicView<FromData, FromMemory, FromLayout, FromTracker>& from) {
  using To = detail::BasicView<ToData, ToMemory, ToLayout, ToTracker>;
  using From = detail::BasicView<FromData, FromMemory, FromLayout, FromTracker>;
  static_assert(
      std::same_as<typename To::value_type, std::remove_const_t<typename From::value_type>> &&
          To::rank == From::rank,
      "deep_copy needs a writable destination with the source's element type and rank");
  static_assert(detail::Reachable<ToMemory, Space> && detail::Reachable<FromMemory, Space>,
                "deep_copy needs each View in the space's memory or in Host memory");

  const detail::Footprint target = detail::footprint_of(to), source = detail::footprint_of(from);
  detail::Queue& queue = space.queue();
  if constexpr (std::same_as<ToMemory, Host> || std::same_as<FromMemory, Host>) {
    detail::copy_with_host(queue, Space::Memory::host_accessible, target, source);
  } else if (const detail::StridedCopy copy = detail::checked_copy(target, source);
             copy.count > 0) {
    const auto enqueue = [&queue, copy](std::string_view, const To&, const From&) {
      detail::enqueue_copy(queue, copy);
    };
    detail::submit(queue, "deep_copy", to.label(), enqueue, to, from);
  }
}

/// Sets every element of `to` to `value`. It does not wait, and can be recorded.
template <ExecutionSpace Space, class Data, class Layout, class Tracker>
void deep_copy(const Space& space,
               const detail::BasicView<Data, typename Space::Memory, Layout, Tracker>& to,
               const typename detail::DataTraits<Data>::Element& value) {
  static_assert(!std::is_const_v<typename detail::DataTraits<Data>::Element>,
                "deep_copy needs a writable destination");
  detail::fill(space.queue(), "deep_copy", to, value);
}

/// Waits, and copies the one element of a View of rank 0 to a host variable.
template <ExecutionSpace Space, class T, class Data, class Memory, class Layout, class Tracker>
  requires std::same_as<T, std::remove_const_t<Data>>
void deep_copy(const Space& space, T& to,
               const detail::BasicView<Data, Memory, Layout, Tracker>& from) {
  deep_copy(space, View<T, Host>(&to), from);
}

/// Allocates a zeroed, contiguous View in Host memory with the extents and layout of `view`.
template <class Data, class Memory, class Layout, class Tracker>
View<typename detail::DataTraits<Data>::Mutable, Host, Layout> create_mirror(
    const detail::BasicView<Data, Memory, Layout, Tracker>& view) {
  return detail::allocate_like<Host>(nullptr, detail::Contents::zeros, view);
}

/// Returns a View in Host memory with the extents and layout of `view`. If `view` is writable and
/// host-accessible, the two share their elements. Otherwise it is a new one, as from
/// `create_mirror`, and needs a `deep_copy` to get the values.
template <class Data, class Memory, class Layout, class Tracker>
View<typename detail::DataTraits<Data>::Mutable, Host, Layout> create_mirror_view(
    const detail::BasicView<Data, Memory, Layout, Tracker>& view) {
  if constexpr (Memory::host_accessible &&
                !std::is_const_v<typename detail::DataTraits<Data>::Element>)
    return detail::ViewAccess::make<View<Data, Host, Layout>>(view.data(), detail::shape_of(view),
                                                              detail::ViewAccess::owner(view));
  else
    return create_mirror(view);
}

/// Waits, and returns a Host mirror with the values of a View in the space's memory. It shares
/// their storage where `create_mirror_view` would.
template <ExecutionSpace Space, class Data, class Layout, class Tracker>
View<typename detail::DataTraits<Data>::Mutable, Host, Layout> create_mirror_view_and_copy(
    const Space& space,
    const detail::BasicView<Data, typename Space::Memory, Layout, Tracker>& view) {
  const auto mirror = create_mirror_view(view);
  deep_copy(space, mirror, view);
  return mirror;
}

/// Allocates a View in the space's memory with the layout and values of one in Host memory. It
/// waits.
template <ExecutionSpace Space, class Data, class Layout, class Tracker>
View<typename detail::DataTraits<Data>::Mutable, typename Space::Memory, Layout>
create_mirror_view_and_copy(const Space& space,
                            const detail::BasicView<Data, Host, Layout, Tracker>& view) {
  const auto copy =
      detail::allocate_like<typename Space::Memory>(&space.queue(), detail::Contents::any, view);
  deep_copy(space, copy, view);
  return copy;
}

}  // namespace refrain

namespace refrain::detail {

// Between the standard containers and a space's memory.

/// A new View in the space's memory with the values of a vector or a span, each converted to `T`.
template <class T, class Space, class Values>
View<T*, typename Space::Memory> upload(const Space& space, std::string_view label,
                                        const Values& values) {
  using From = typename Values::value_type;
  if constexpr (std::same_as<T, From>) {
    const View<T*, typename Space::Memory> view(space, label, values.size());
    deep_copy(space, view, View<const T*, Host>(values.data(), values.size()));
    return view;
  } else {
    std::vector<T> converted(values.size());
    std::ranges::transform(values, converted.begin(), [](From v) { return static_cast<T>(v); });
    return upload<T>(space, label, converted);
  }
}

/// Waits for the space, and gives a copy of a vector's values.
template <class Space, class T, class Memory>
std::vector<std::remove_const_t<T>> download(const Space& space, const View<T*, Memory>& view) {
  std::vector<std::remove_const_t<T>> values(static_cast<std::size_t>(view.size()));
  deep_copy(space, View<std::remove_const_t<T>*, Host>(values.data(), values.size()), view);
  return values;
}

}  // namespace refrain::detail
