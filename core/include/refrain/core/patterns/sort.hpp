#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include <refrain/core/backend/detail/sorting.hpp>
#include <refrain/core/graph/foreign_work.hpp>
#include <refrain/core/patterns/patterns.hpp>
#include <refrain/core/view/copy.hpp>

namespace refrain {
namespace detail {

/// Throws unless these can be sorted together. `values` may be null.
void check_sort(const Footprint& keys, const Footprint* values);

template <class Key>
constexpr KeyKind kind_of_key() {
  static_assert(
      std::is_arithmetic_v<Key> && !std::is_const_v<Key> && (sizeof(Key) == 4 || sizeof(Key) == 8),
      "a sort's keys are writable integers or floating-point numbers of 4 or 8 bytes; for "
      "another order, compute such keys and call sort_by_key");
  return std::floating_point<Key> ? KeyKind::floating_point
         : std::is_signed_v<Key>  ? KeyKind::signed_integer
                                  : KeyKind::unsigned_integer;
}

/// Queues a job, and keeps its Views alive.
template <class Space>
void submit_sort(const Space& space, std::string_view label, SortJob job, const Owner& keys,
                 const Owner& values) {
  View<std::byte*, typename Space::Memory> room;
  if constexpr (requires { space.sort_room(job); }) {
    job.room_bytes = space.sort_room(job);
    room = {space, without_zeroing, "room to sort", job.room_bytes};
    job.room = ViewAccess::address(room);
  }
  const auto work = [space, job, room, keys, values] {
    if constexpr (requires { space.launch_sort(job); })
      space.launch_sort(job);
    else
      sort_through_host(space.queue(), job);
  };
  submit_native(space.queue(), words("sort ", label), work,
                {.workspace = job.room, .knows_stream = true, .owns_arguments = true});
}

/// Calls `work` with a vector that has no gaps, and stands for `view`.
template <class Space, class T, class Memory, class Layout, class Tracker, class Work>
void without_gaps(const Space& space, const BasicView<T*, Memory, Layout, Tracker>& view,
                  const Work& work) {
  if constexpr (DenseLayout<Layout>) {
    work(View<T*, Memory>(view));
  } else {
    const View<T*, Memory> packed(space, without_zeroing, view.label(), view.size());
    deep_copy(space, packed, view);
    work(packed);
    deep_copy(space, view, packed);
  }
}

/// Copies each value aside, and numbers it, so that the numbers can be sorted in its place.
template <class T, class Memory>
struct CopyAndNumber {
  View<T*, Memory> values, aside;
  View<std::uint32_t*, Memory> places;

  REFRAIN_FUNCTION void operator()(Index i) const {
    aside(i) = values(i);
    places(i) = static_cast<std::uint32_t>(i);
  }
};
template <class T, class Memory>
struct GatherValues : CopyAndNumber<T, Memory> {
  REFRAIN_FUNCTION void operator()(Index i) const {
    this->values(i) = this->aside(this->places(i));
  }
};

template <class Space, class Key, class T, class Memory>
void sort_pairs(const Space& space, const View<Key*, Memory>& keys,
                const View<T*, Memory>& values) {
  if constexpr ((sizeof(T) == 4 || sizeof(T) == 8) && alignof(T) == sizeof(T)) {
    submit_sort(space, keys.label(),
                {kind_of_key<Key>(), ViewAccess::address(keys), sizeof(Key),
                 ViewAccess::address(values), sizeof(T), keys.size()},
                ViewAccess::owner(keys), ViewAccess::owner(values));
  } else {
    const CopyAndNumber<T, Memory> before{values,
                                          {space, without_zeroing, values.label(), keys.size()},
                                          {space, without_zeroing, "places", keys.size()}};
    parallel_for(space, "set values aside", keys.size(), before);
    sort_pairs(space, keys, before.places);
    parallel_for(space, "fetch values in order", keys.size(), GatherValues<T, Memory>{before});
  }
}

}  // namespace detail

/// Sorts a vector in ascending order. It takes up to 2^32 - 1 integers or floating-point numbers of
/// 4 or 8 bytes. The two zeros are equal, and a NaN lies beyond the infinity of its sign. It can be
/// recorded, and so be a step. Over MPI each rank sorts its own.
template <ExecutionSpace Space, class Key, class Layout, class Tracker>
void sort(const Space& space,
          const detail::BasicView<Key*, typename Space::Memory, Layout, Tracker>& keys) {
  detail::check_sort(detail::footprint_of(keys), nullptr);
  if (keys.size() < 2) return;
  detail::without_gaps(space, keys, [&](const View<Key*, typename Space::Memory>& dense) {
    detail::submit_sort(detail::local_of(space), keys.label(),
                        {detail::kind_of_key<Key>(), detail::ViewAccess::address(dense),
                         sizeof(Key), nullptr, 0, keys.size()},
                        detail::ViewAccess::owner(dense), {});
  });
}

/// Sorts `keys` as `sort` does, and moves `values`, a vector of any type, with them. The sort is
/// stable. It throws if the two differ in length or overlap.
template <ExecutionSpace Space, class Key, class Layout, class Tracker, class T, class ValueLayout,
          class ValueTracker>
void sort_by_key(
    const Space& space,
    const detail::BasicView<Key*, typename Space::Memory, Layout, Tracker>& keys,
    const detail::BasicView<T*, typename Space::Memory, ValueLayout, ValueTracker>& values) {
  using Memory = typename Space::Memory;
  static_assert(
      detail::DataTraits<T>::rank == 0 && !std::is_const_v<T>,
      "sort_by_key's values are a writable vector; to move rows, sort their numbers and gather");
  const detail::Footprint moved = detail::footprint_of(values);
  detail::check_sort(detail::footprint_of(keys), &moved);
  if (keys.size() < 2) return;
  detail::without_gaps(space, keys, [&](const View<Key*, Memory>& dense_keys) {
    detail::without_gaps(space, values, [&](const View<T*, Memory>& dense_values) {
      detail::sort_pairs(detail::local_of(space), dense_keys, dense_values);
    });
  });
}

}  // namespace refrain
