#pragma once

// The two usual bodies of a `parallel_scan`. As they keep reading apart from writing, a GPU can
// read each input once.

#include <refrain/core/portability.hpp>

namespace refrain {
namespace detail {

template <bool with_own, class Add, class Store>
struct SplitScan {
  Add add;
  Store store;

  REFRAIN_DETAIL_EITHER_SIDE
  template <class T>
  REFRAIN_FUNCTION void operator()(Index i, T& partial, bool final) const {
    const T before = partial;
    add(i, partial);
    if (final) store(i, with_own ? partial : before);
  }
};

template <class Body>
inline constexpr bool is_split_scan = false;
template <bool with_own, class Add, class Store>
inline constexpr bool is_split_scan<SplitScan<with_own, Add, Store>> = true;

template <class Body>
inline constexpr bool is_inclusive_scan = false;
template <class Add, class Store>
inline constexpr bool is_inclusive_scan<SplitScan<true, Add, Store>> = true;

}  // namespace detail

/// A scan's body. `add(i, partial)` joins index i's value into `partial`, as a reduction's body
/// does, and writes nothing else. `store(i, prefix)` is then called once, with the join of the
/// values up to and including i's. It may overwrite what `add` read at i.
template <class Add, class Store>
detail::SplitScan<true, Add, Store> inclusive(const Add& add, const Store& store) {
  return {add, store};
}

/// The same, with a prefix that leaves out i's own value.
template <class Add, class Store>
detail::SplitScan<false, Add, Store> exclusive(const Add& add, const Store& store) {
  return {add, store};
}

}  // namespace refrain
