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
template <class Data, class Memory, class Layout>
void fill(Queue& queue, std::string_view operation, const View<Data, Memory, Layout>& view,
          const typename Stars<Data>::Element& value) {
  const auto enqueue = [&queue](std::string_view, const View<Data, Memory, Layout>& to,
                                const typename Stars<Data>::Element& v) {
    if constexpr (DenseLayout<Layout>)
      queue.fill(ViewAccess::address(to), &v, sizeof v, to.size());
    else
      enqueue_strided_fill(queue, footprint_of(to), &v);
  };
  submit(queue, operation, view.label(), enqueue, view, value);
}

/// The memory of `Space`, or Host.
template <class Memory, class Space>
concept Reachable = std::same_as<Memory, typename Space::Memory> || std::same_as<Memory, Host>;

}  // namespace detail

/// Copies every element of `from` to `to`, whatever their layouts, in order with the other work of
/// `space`. A copy within the space can be recorded. One to or from Host memory waits, so it
/// cannot.
template <ExecutionSpace Space, class ToData, class ToMemory, class ToLayout, class FromData,
          class FromMemory, class FromLayout>
void deep_copy(const Space& space, const View<ToData, ToMemory, ToLayout>& to,
               const View<FromData, FromMemory, FromLayout>& from) {
  using To = View<ToData, ToMemory, ToLayout>;
  using From = View<FromData, FromMemory, FromLayout>;
  static_assert(std::same_as<ToData, typename detail::Stars<FromData>::Mutable>,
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

/// Sets every element of `to`, without waiting. It can be recorded.
template <ExecutionSpace Space, class Data, class Layout>
void deep_copy(const Space& space, const View<Data, typename Space::Memory, Layout>& to,
               const typename detail::Stars<Data>::Element& value) {
  static_assert(!std::is_const_v<typename detail::Stars<Data>::Element>,
                "deep_copy needs a writable destination");
  detail::fill(space.queue(), "deep_copy", to, value);
}

/// A writable View in Host memory with the extents and layout of `view`, to `deep_copy` to or from.
/// It shares the storage of a writable View that the host can reach, and is otherwise new and
/// without gaps.
template <class Data, class Memory, class Layout>
View<typename detail::Stars<Data>::Mutable, Host, Layout> create_mirror_view(
    const View<Data, Memory, Layout>& view) {
  using Mirror = View<typename detail::Stars<Data>::Mutable, Host, Layout>;
  using Access = detail::ViewAccess;
  auto shape = detail::shape_of(view);
  if constexpr (Memory::host_accessible &&
                !std::is_const_v<typename detail::Stars<Data>::Element>) {
    return Access::make<Mirror>(view.data(), shape, Access::owner(view));
  } else {
    const View<typename Mirror::value_type*, Host> storage(view.label(), view.size());
    const detail::Footprint packed = detail::footprint_of(view).packed();
    for (int k = 0; k < Mirror::rank; ++k) shape.strides[k] = packed.strides[k];
    return Access::make<Mirror>(storage.data(), shape, Access::owner(storage));
  }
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
