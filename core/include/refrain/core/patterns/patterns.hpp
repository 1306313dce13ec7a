#pragma once

#include <string_view>

#include <refrain/core/backend/detail/domains.hpp>
#include <refrain/core/base/detail/callables.hpp>
#include <refrain/core/base/reducers.hpp>
#include <refrain/core/base/totals.hpp>
#include <refrain/core/recorder.hpp>
#include <refrain/core/space.hpp>
#include <refrain/core/view/scalar.hpp>

namespace refrain {
namespace detail {

template <class Space, class P, class R, class Body>
constexpr void check_reduction_types() {
  using Value = typename R::value_type;
  static_assert(sizeof(Value) <= max_reduction_bytes, "a reduction yields at most 4096 bytes");
  static_assert(
      takes_member<Domain<P>, typename Space::Team, Body, Value&>(),
      "a parallel_reduce body takes an Index for each dimension, or a const Space::Team&, "
      "and then a value_type& for each total");
  static_assert(!TakesCopyOfTotal<Body, member_arguments<Domain<P>>(), Value>,
                "a parallel_reduce body takes its total by reference, and changes it in place");
}

/// The domain of a reduction or a scan, whose total may go to a Scalar. `check(domain)` may throw.
template <class Space, class P, class Check, class... Total>
Domain<P> collective_domain(const Space& space, std::string_view operation, std::string_view label,
                            const P& policy, const Check& check, const Total&... total) {
  return before_collective(space, [&] {
    (check_same_queue(space.queue(), operation, total), ...);
    const Domain<P> domain = domain_of(operation, label, policy);
    check(label, domain);
    return domain;
  });
}

template <class R, class Body, class Space, class P, class... Total>
Domain<P> reduction_domain(const Space& space, std::string_view label, const P& policy,
                           const Total&... total) {
  const auto check = [](std::string_view name, const Domain<P>& domain) {
    check_indices<Body, typename R::value_type&>(name, domain);
  };
  return collective_domain(space, "parallel_reduce", label, policy, check, total...);
}

template <class Space, class D, class Body>
void submit_for(const Space& space, std::string_view label, const D& domain, const Body& body) {
  const auto enqueue = [domain](std::string_view name, const Space& where, const Body& what) {
    where.launch_for(name, domain, what);
  };
  submit(space.queue(), "parallel_for", label, enqueue, space, body);
}

/// Reduces, waits and gives the total. It is never recorded.
template <class Space, class D, class R, class Body, class... Extra>
typename R::value_type reduce_to_host(const Space& space, std::string_view label, const D& domain,
                                      const R& reducer, const Body& body, const Extra&... extra) {
  auto* slot = static_cast<typename R::value_type*>(space.queue().result_slot());
  space.launch_reduce(label, domain, reducer, body, slot, extra...);
  return read_back(space.queue(), slot);
}

}  // namespace detail

/// Runs a parallel loop, in no particular order. It calls `body(i)` for each index of an extent or
/// a Range, `body(i, j, ...)` for each point of an MDRange, or `body(team)` for each team of Teams.
/// It does not wait, and can be recorded. The label names the kernel in errors and to a profiler.
template <ExecutionSpace Space, Policy P, class Body>
void parallel_for(const Space& space, std::string_view label, P policy, const Body& body) {
  static_assert(detail::takes_member<detail::Domain<P>, typename Space::Team, Body>(),
                "a parallel_for body takes an Index for each dimension, or a const Space::Team&");
  const auto domain = detail::domain_of("parallel_for", label, detail::for_loop(policy));
  detail::check_indices<Body>(label, domain);
  detail::submit_for(space, label, domain, body);
}

/// Runs a parallel reduction, and leaves the total in a Scalar. The body takes what a
/// `parallel_for`'s does, and then a reference to a partial result, to which it adds. What a team
/// adds outside its loops counts once. It does not wait, and can be recorded.
template <ExecutionSpace Space, Policy P, Reducer R, class Body>
void parallel_reduce(const Space& space, std::string_view label, P policy, const R& reducer,
                     const Body& body,
                     const Scalar<typename R::value_type, typename Space::Memory>& result) {
  detail::check_reduction_types<Space, P, R, Body>();
  const auto domain = detail::reduction_domain<R, Body>(space, label, policy, result);
  const auto enqueue = [domain, reducer](
                           std::string_view name, const Space& where, const Body& what,
                           const Scalar<typename R::value_type, typename Space::Memory>& total) {
    where.launch_reduce(name, domain, reducer, what, total.detail_address());
  };
  detail::submit(space.queue(), "parallel_reduce", label, enqueue, space, body, result);
}

/// Runs a parallel reduction, and leaves the total in a host variable. It waits, so it cannot be
/// recorded.
template <ExecutionSpace Space, Policy P, Reducer R, class Body>
void parallel_reduce(const Space& space, std::string_view label, P policy, const R& reducer,
                     const Body& body, typename R::value_type& result) {
  detail::check_reduction_types<Space, P, R, Body>();
  const detail::Turn turn(space.queue(), "parallel_reduce", label,
                          "waits for a host result; reduce into a Scalar");
  result = detail::reduce_to_host(
      space, label, detail::reduction_domain<R, Body>(space, label, policy), reducer, body);
  detail::run_wait_checks(space.queue());
}

/// Sums into a Scalar, as with the reducer Sum.
template <ExecutionSpace Space, Policy P, class Body, class T>
void parallel_reduce(const Space& space, std::string_view label, P policy, const Body& body,
                     const Scalar<T, typename Space::Memory>& result) {
  parallel_reduce(space, label, policy, Sum<T>{}, body, result);
}

/// Sums into a host variable, as with the reducer Sum.
template <ExecutionSpace Space, Policy P, class Body, class T>
  requires(std::is_trivially_copyable_v<T> && !Reducer<T> && !detail::IsView<T>)
void parallel_reduce(const Space& space, std::string_view label, P policy, const Body& body,
                     T& result) {
  parallel_reduce(space, label, policy, Sum<T>{}, body, result);
}

}  // namespace refrain
