#pragma once

#include <concepts>
#include <string_view>

#include <refrain/core/backend/detail/domains.hpp>
#include <refrain/core/base/detail/signature.hpp>
#include <refrain/core/base/reducers.hpp>
#include <refrain/core/patterns/patterns.hpp>
#include <refrain/core/patterns/scan_bodies.hpp>
#include <refrain/core/recorder.hpp>
#include <refrain/core/space.hpp>
#include <refrain/core/view/scalar.hpp>

namespace refrain {
namespace detail {

template <class R, class Body>
constexpr void check_scan_types() {
  using Value = typename R::value_type;
  static_assert(sizeof(Value) <= max_scan_bytes, "a scan carries at most 128 bytes");
  if constexpr (is_split_scan<Body>) {
    static_assert(std::invocable<const decltype(Body::add)&, Index, Value&> &&
                      std::invocable<const decltype(Body::store)&, Index, const Value&>,
                  "a scan's add takes (Index, value_type&), and its store (Index, value_type)");
    static_assert(!TakesCopy<decltype(Body::add), 1>, "a scan's add takes its total by reference");
  } else {
    static_assert(std::invocable<const Body&, Index, Value&, bool>,
                  "a parallel_scan body takes (Index, value_type&, bool)");
    static_assert(!TakesCopy<Body, 1>, "a parallel_scan body takes its total by reference");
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

}  // namespace detail

/// Queues a prefix sum over an extent or a Range. It can be recorded.
///
/// The body is what `inclusive` or `exclusive` makes, or has Kokkos's form: `body(i, partial,
/// final)` joins index i's value into `partial`, and may be called more than once. It writes only
/// when `final` is true, which is once, with `partial` holding the join of all lower indices.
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

/// The same, and the total goes to a Scalar without waiting.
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

/// The same with the total in a host variable. It waits, so it cannot be recorded.
template <ExecutionSpace Space, detail::ExtentOrRange P, Reducer R, class Body>
void parallel_scan(const Space& space, std::string_view label, P policy, const R& reducer,
                   const Body& body, typename R::value_type& total) {
  detail::check_scan_types<R, Body>();
  const detail::Turn turn(space.queue(), "parallel_scan", label,
                          "waits for a host total; give it a Scalar");
  auto* slot = static_cast<typename R::value_type*>(space.queue().result_slot());
  space.launch_scan(label, detail::scan_domain<R, Body>(space, label, policy), reducer, body, slot);
  total = detail::read_back(space.queue(), slot);
  detail::run_wait_checks(space.queue());
}

/// Without a reducer, sums in the type of a Scalar.
template <ExecutionSpace Space, detail::ExtentOrRange P, class Body, class T>
void parallel_scan(const Space& space, std::string_view label, P policy, const Body& body,
                   const Scalar<T, typename Space::Memory>& total) {
  parallel_scan(space, label, policy, Sum<T>{}, body, total);
}

/// Without a reducer, sums in the type of a host variable.
template <ExecutionSpace Space, detail::ExtentOrRange P, class Body, class T>
  requires(std::is_trivially_copyable_v<T> && !Reducer<Body>)
void parallel_scan(const Space& space, std::string_view label, P policy, const Body& body,
                   T& total) {
  parallel_scan(space, label, policy, Sum<T>{}, body, total);
}

}  // namespace refrain
