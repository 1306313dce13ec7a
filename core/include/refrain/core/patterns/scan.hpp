#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <string_view>

#include <refrain/core/backend/detail/domains.hpp>
#include <refrain/core/base/cost.hpp>
#include <refrain/core/base/detail/callables.hpp>
#include <refrain/core/base/portability.hpp>
#include <refrain/core/base/reducers.hpp>
#include <refrain/core/patterns/patterns.hpp>
#include <refrain/core/recorder.hpp>
#include <refrain/core/space.hpp>
#include <refrain/core/view/scalar.hpp>

namespace refrain {
namespace detail {

/// The largest value that a scan may carry, in bytes.
inline constexpr std::size_t max_scan_bytes = 128;

/// What `inclusive` and `exclusive` make. As it keeps reading apart from writing, a GPU can read
/// each input once.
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

/// Makes the body of an inclusive scan from two functions. `add(i, partial)` joins index i's value
/// into `partial`, as a reduction's body does, and writes nothing else. `store(i, prefix)` is then
/// called once, with the join of the values up to and including i's. It may overwrite what `add`
/// read at i.
REFRAIN_DETAIL_EITHER_SIDE
template <class Add, class Store>
REFRAIN_FUNCTION detail::SplitScan<true, Add, Store> inclusive(const Add& add, const Store& store) {
  return {add, store};
}

/// Makes the body of an exclusive scan. It is as `inclusive`, but the prefix leaves out i's own
/// value.
REFRAIN_DETAIL_EITHER_SIDE
template <class Add, class Store>
REFRAIN_FUNCTION detail::SplitScan<false, Add, Store> exclusive(const Add& add,
                                                                const Store& store) {
  return {add, store};
}

namespace detail {

template <class R, class Body>
constexpr void check_scan_types() {
  using Value = typename R::value_type;
  static_assert(sizeof(Value) <= max_scan_bytes, "a scan carries at most 128 bytes");
  if constexpr (is_split_scan<Body>) {
    static_assert(std::invocable<const decltype(Body::add)&, Index, Value&> &&
                      std::invocable<const decltype(Body::store)&, Index, const Value&>,
                  "a scan's add takes (Index, value_type&), and its store (Index, value_type)");
    static_assert(!TakesCopy<decltype(Body::add), 1>,
                  "a scan's add takes its total by reference, and changes it in place");
  } else {
    static_assert(std::invocable<const Body&, Index, Value&, bool>,
                  "a parallel_scan body takes (Index, value_type&, bool)");
    static_assert(!TakesCopy<Body, 1>,
                  "a parallel_scan body takes its total by reference, and changes it in place");
  }
}

template <class R, class Body, class Space, class P, class... Total>
Domain<P> scan_domain(const Space& space, std::string_view label, const P& policy,
                      const Total&... total) {
  using Value = typename R::value_type;
  const auto check = [](std::string_view name, const Domain<P>& domain) {
    if constexpr (is_split_scan<Body>) {
      check_indices<decltype(Body::add), Value&>(name, domain);
      check_indices<decltype(Body::store), const Value&>(name, domain);
    } else {
      check_indices<Body, Value&, bool>(name, domain);
    }
  };
  return collective_domain(space, "parallel_scan", label, policy, check, total...);
}

/// Scans, waits and returns the total. It is never recorded.
template <class Space, class D, class R, class Body>
typename R::value_type scan_to_host(const Space& space, std::string_view label, const D& domain,
                                    const R& reducer, const Body& body) {
  auto* slot = static_cast<typename R::value_type*>(space.queue().result_slot());
  space.launch_scan(label, domain, reducer, body, slot);
  return read_back(space.queue(), slot);
}

}  // namespace detail

/// Runs a parallel scan, or prefix sum, over an extent or a Range. It does not wait, and can be
/// recorded.
///
/// The body is what `inclusive` or `exclusive` makes, or has Kokkos's form, `body(i, partial,
/// final)`. That joins index i's value into `partial`, and may be called more than once. It writes
/// only when `final` is true, which is once, with `partial` holding the join of all lower indices.
template <ExecutionSpace Space, detail::ExtentOrRange P, Reducer R, class Body>
void parallel_scan(const Space& space, std::string_view label, P policy, const R& reducer,
                   const Body& body) {
  detail::check_scan_types<R, Body>();
  const auto domain = detail::scan_domain<R, Body>(space, label, policy);
  const auto enqueue = [domain, reducer](std::string_view name, const Space& where,
                                         const Body& what) {
    where.launch_scan(name, domain, reducer, what, static_cast<typename R::value_type*>(nullptr));
  };
  detail::submit(space.queue(), "parallel_scan", label, enqueue, space, body);
}

/// Runs a parallel scan, and leaves the total in a Scalar. It does not wait, and can be recorded.
template <ExecutionSpace Space, detail::ExtentOrRange P, Reducer R, class Body>
void parallel_scan(const Space& space, std::string_view label, P policy, const R& reducer,
                   const Body& body,
                   const Scalar<typename R::value_type, typename Space::Memory>& total) {
  detail::check_scan_types<R, Body>();
  const auto domain = detail::scan_domain<R, Body>(space, label, policy, total);
  const auto enqueue = [domain, reducer](
                           std::string_view name, const Space& where, const Body& what,
                           const Scalar<typename R::value_type, typename Space::Memory>& result) {
    where.launch_scan(name, domain, reducer, what, result.detail_address());
  };
  detail::submit(space.queue(), "parallel_scan", label, enqueue, space, body, total);
}

/// Runs a parallel scan, and leaves the total in a host variable. It waits, so it cannot be
/// recorded.
template <ExecutionSpace Space, detail::ExtentOrRange P, Reducer R, class Body>
void parallel_scan(const Space& space, std::string_view label, P policy, const R& reducer,
                   const Body& body, typename R::value_type& total) {
  detail::check_scan_types<R, Body>();
  const detail::Turn turn(space.queue(), "parallel_scan", label,
                          "waits for a host total; give it a Scalar");
  total = detail::scan_to_host(space, label, detail::scan_domain<R, Body>(space, label, policy),
                               reducer, body);
  detail::run_wait_checks(space.queue());
}

/// Runs a prefix sum in the type of a Scalar, which gets the total.
template <ExecutionSpace Space, detail::ExtentOrRange P, class Body, class T>
void parallel_scan(const Space& space, std::string_view label, P policy, const Body& body,
                   const Scalar<T, typename Space::Memory>& total) {
  parallel_scan(space, label, policy, Sum<T>{}, body, total);
}

/// Runs a prefix sum in the type of a host variable, which gets the total.
template <ExecutionSpace Space, detail::ExtentOrRange P, class Body, class T>
  requires(std::is_trivially_copyable_v<T> && !Reducer<Body>)
void parallel_scan(const Space& space, std::string_view label, P policy, const Body& body,
                   T& total) {
  parallel_scan(space, label, policy, Sum<T>{}, body, total);
}

}  // namespace refrain
