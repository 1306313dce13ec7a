#pragma once

#include <concepts>
#include <string_view>

#include <refrain/core/policies.hpp>
#include <refrain/core/recorder.hpp>
#include <refrain/core/reducers.hpp>
#include <refrain/core/scalar.hpp>
#include <refrain/core/space.hpp>

namespace refrain {
namespace detail {

template <class Space, class P, class R, class Body>
constexpr void check_reduction_types() {
  using Value = typename R::value_type;
  static_assert(sizeof(Value) <= max_reduction_bytes, "a reduction yields at most 4096 bytes");
  static_assert(std::invocable<const Body&, Member<Checked<P>, Space>, Value&>,
                "a parallel_reduce body takes (Index, value_type&), or over Teams "
                "(const Space::Team&, value_type&)");
}

/// Reduces, waits and gives the total. It is never recorded.
template <class Space, class CheckedPolicy, class R, class Body, class... Extra>
typename R::value_type reduce_to_host(const Space& space, std::string_view label,
                                      CheckedPolicy policy, const R& reducer, const Body& body,
                                      const Extra&... extra) {
  auto* slot = static_cast<typename R::value_type*>(space.queue().result_slot());
  space.launch_reduce(label, policy, reducer, body, slot, extra...);
  return read_back(space.queue(), slot);
}

}  // namespace detail

/// Queues `body(i)` for each index of an extent, or `body(team)` for each of Teams, in any order.
/// It can be recorded.
template <ExecutionSpace Space, Policy P, class Body>
void parallel_for(const Space& space, std::string_view label, P policy, const Body& body) {
  static_assert(std::invocable<const Body&, detail::Member<detail::Checked<P>, Space>>,
                "a parallel_for body takes (Index), or over Teams (const Space::Team&)");
  const auto enqueue = [range = detail::checked("parallel_for", label, policy)](
                           std::string_view name, const Space& where, const Body& what) {
    where.launch_for(name, range, what);
  };
  detail::submit(space.queue(), "parallel_for", label, enqueue, space, body);
}

/// Joins what `body(i, partial)` or `body(team, partial)` adds to its partial result. Of a team,
/// lane 0's counts. The total goes to a Scalar without waiting, so it can be recorded.
template <ExecutionSpace Space, Policy P, Reducer R, class Body>
void parallel_reduce(const Space& space, std::string_view label, P policy, const R& reducer,
                     const Body& body,
                     const Scalar<typename R::value_type, typename Space::Memory>& result) {
  detail::check_reduction_types<Space, P, R, Body>();
  detail::check_same_queue(space.queue(), "parallel_reduce", result);
  const auto enqueue = [range = detail::checked("parallel_reduce", label, policy), reducer](
                           std::string_view name, const Space& where, const Body& what,
                           const Scalar<typename R::value_type, typename Space::Memory>& total) {
    where.launch_reduce(name, range, reducer, what, total.data());
  };
  detail::submit(space.queue(), "parallel_reduce", label, enqueue, space, body, result);
}

/// The same with the total in a host variable. It waits, so it cannot be recorded.
template <ExecutionSpace Space, Policy P, Reducer R, class Body>
void parallel_reduce(const Space& space, std::string_view label, P policy, const R& reducer,
                     const Body& body, typename R::value_type& result) {
  detail::check_reduction_types<Space, P, R, Body>();
  detail::Recorder::interrupt("parallel_reduce", label,
                              "waits for a host result; reduce into a Scalar");
  result = detail::reduce_to_host(space, label, detail::checked("parallel_reduce", label, policy),
                                  reducer, body);
}

/// Without a reducer, sums into a Scalar.
template <ExecutionSpace Space, Policy P, class Body, class T>
void parallel_reduce(const Space& space, std::string_view label, P policy, const Body& body,
                     const Scalar<T, typename Space::Memory>& result) {
  parallel_reduce(space, label, policy, Sum<T>{}, body, result);
}

/// Without a reducer, sums into a host variable.
template <ExecutionSpace Space, Policy P, class Body, class T>
  requires std::is_trivially_copyable_v<T>
void parallel_reduce(const Space& space, std::string_view label, P policy, const Body& body,
                     T& result) {
  parallel_reduce(space, label, policy, Sum<T>{}, body, result);
}

}  // namespace refrain
