#pragma once

// The two usual bodies of a `parallel_scan`. As they keep reading apart from writing, a GPU can
// read each input once.

#include <algorithm>
#include <cstddef>

#include <refrain/core/base/cost.hpp>
#include <refrain/core/base/portability.hpp>

namespace refrain {
namespace detail {

/// The largest value that a scan may carry, in bytes.
inline constexpr std::size_t max_scan_bytes = 128;

template <bool with_own, class Add, class Store>
struct SplitScan {
  static constexpr bool prefix_has_own = with_own;
  static constexpr Cost cost = std::max(cost_of<Add>, cost_of<Store>);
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
inline constexpr bool is_split_scan = requires { Body::prefix_has_own; };
template <class Body>
inline constexpr bool is_inclusive_scan = requires { requires Body::prefix_has_own; };

/// The two passes of a device over index i. `prefix` has i's own value only in an inclusive scan.
template <class Body, class T>
REFRAIN_DETAIL_CALLS_USER void add_index(const Body& body, Index i, T& partial) {
  if constexpr (is_split_scan<Body>)
    body.add(i, partial);
  else
    body(i, partial, false);
}
template <class Body, class T>
REFRAIN_DETAIL_CALLS_USER void store_index(const Body& body, Index i, T prefix) {
  if constexpr (is_split_scan<Body>)
    body.store(i, static_cast<const T&>(prefix));
  else
    body(i, prefix, true);
}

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
