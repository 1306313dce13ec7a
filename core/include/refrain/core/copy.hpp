#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <string_view>
#include <type_traits>
#include <vector>

#include <refrain/core/recorder.hpp>
#include <refrain/core/view.hpp>

namespace refrain {
namespace detail {

/// One side of a copy, without its types.
struct CopyOperand {
  std::string_view label;
  const void* data;
  int rank;
  Index extents[2];
};

template <class V>
CopyOperand copy_operand(const V& view) {
  return {view.label(), view.data(), V::rank, {view.extent(0), view.extent(1)}};
}

/// Throws unless two vectors each suit a matrix of `rows` and lie apart.
void check_vectors(std::string_view operation, Index rows, const CopyOperand& in,
                   const CopyOperand& out, std::size_t element_bytes);

/// Throws unless the two have the same extents, and are either the same memory or apart.
void check_copy(const CopyOperand& to, const CopyOperand& from, std::size_t bytes);

/// Queues or records the setting of every element.
template <class V>
void fill(Queue& queue, std::string_view operation, const V& view,
          const typename V::value_type& value) {
  const auto enqueue = [&queue](std::string_view, const V& to, const typename V::value_type& v) {
    queue.fill(to.data(), &v, sizeof v, to.size());
  };
  submit(queue, operation, view.label(), enqueue, view, value);
}

/// The memory of `Space`, or Host.
template <class Memory, class Space>
concept Reachable = std::same_as<Memory, typename Space::Memory> || std::same_as<Memory, Host>;

}  // namespace detail

/// Copies every element of `from` to `to`, in order with the other work of `space`. A copy within
/// the space can be recorded. One to or from Host memory waits, so it cannot.
template <ExecutionSpace Space, class ToData, class ToMemory, class ToLayout, class FromData,
          class FromMemory, class FromLayout>
void deep_copy(const Space& space, const View<ToData, ToMemory, ToLayout>& to,
               const View<FromData, FromMemory, FromLayout>& from) {
  using To = View<ToData, ToMemory, ToLayout>;
  using From = View<FromData, FromMemory, FromLayout>;
  static_assert(std::same_as<ToData, typename detail::Stars<FromData>::Mutable>,
                "deep_copy needs a writable destination with the source's element type and rank");
  static_assert(To::rank == 1 || std::same_as<ToLayout, FromLayout>,
                "deep_copy needs one layout on both sides; create_mirror_view keeps it");
  static_assert(detail::Reachable<ToMemory, Space> && detail::Reachable<FromMemory, Space>,
                "deep_copy needs each View in the space's memory or in Host memory");

  const std::size_t bytes = static_cast<std::size_t>(to.size()) * sizeof(typename To::value_type);
  detail::check_copy(detail::copy_operand(to), detail::copy_operand(from), bytes);
  detail::Queue& queue = space.queue();
  if constexpr (std::same_as<ToMemory, Host> || std::same_as<FromMemory, Host>) {
    detail::Recorder::interrupt(
        "deep_copy", to.label(),
        "waits, as Host memory is involved; copy beforehand, afterwards or in a host_task");
    queue.copy_and_wait(to.data(), from.data(), to.data() == from.data() ? 0 : bytes);
  } else if (to.data() != from.data()) {
    const auto enqueue = [&queue, bytes](std::string_view, const To& target, const From& source) {
      queue.copy(target.data(), source.data(), bytes);
    };
    detail::submit(queue, "deep_copy", to.label(), enqueue, to, from);
  }
}

/// Sets every element of `to`, without waiting. It can be recorded.
template <ExecutionSpace Space, class Data, class Layout>
void deep_copy(const Space& space, const View<Data, typename Space::Memory, Layout>& to,
               const typename detail::Stars<Data>::Element& value) {
  detail::fill(space.queue(), "deep_copy", to, value);
}

/// A writable View in Host memory with the extents and layout of `view`, to `deep_copy` to or from.
/// It shares the storage of a writable View that the host can reach, and is otherwise new.
template <class Data, class Memory, class Layout>
View<typename detail::Stars<Data>::Mutable, Host, Layout> create_mirror_view(
    const View<Data, Memory, Layout>& view) {
  using Mirror = View<typename detail::Stars<Data>::Mutable, Host, Layout>;
  const auto shaped_like_view = [&](auto storage) {
    if constexpr (Mirror::rank == 1)
      return Mirror(storage, view.extent(0));
    else
      return Mirror(storage, view.extent(0), view.extent(1));
  };
  if constexpr (Memory::host_accessible && !std::is_const_v<typename detail::Stars<Data>::Element>)
    return detail::ViewAccess::sharing(shaped_like_view(view.data()), view);
  else
    return shaped_like_view(view.label());
}

namespace detail {

/// A new View in the space's memory with these values, each converted to `T`.
template <class T, class Space, class From>
View<T*, typename Space::Memory> upload(const Space& space, std::string_view label,
                                        const std::vector<From>& values) {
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

}  // namespace detail
}  // namespace refrain
