#pragma once

// Patterns whose indices add to one array, by privatisation: a few workers divide the domain, and
// each has its own copy of the array.

#include <algorithm>
#include <concepts>
#include <string_view>

#include <refrain/core/backend/detail/domains.hpp>
#include <refrain/core/base/check.hpp>
#include <refrain/core/host_loops.hpp>
#include <refrain/core/patterns/patterns.hpp>
#include <refrain/core/program/detail/step_bodies.hpp>

namespace refrain::detail {

/// Whether a body takes a member of `D`, the State if one is given, and `Last`. `up_to` needs the
/// State in any case.
template <class D, class Team, class Body, class Last, class... State>
concept InvocableOver =
    takes_member<Bound<D>, Team, Body, const State&..., Last>() ||
    (is_up_to<D> && sizeof...(State) == 1 && takes_member<Bound<D>, Team, Body, Last>());

/// Calls a body with a member of `D`, the State if the body takes it, and `Last`.
template <class D, class Team, class Body, class Last, class... State>
struct BodyCall {
  static constexpr bool with_state = takes_member<Bound<D>, Team, Body, const State&..., Last>();

  /// Throws unless the body's parameters can hold the domain's indices.
  static void check(std::string_view label, const D& domain) {
    if constexpr (with_state)
      check_indices<Body, const State&..., Last>(label, bound_of(domain));
    else
      check_indices<Body, Last>(label, bound_of(domain));
  }

  REFRAIN_DETAIL_EITHER_SIDE
  template <class... Member>
  REFRAIN_FUNCTION static void at(const Body& body, Last last,
                                  [[maybe_unused]] const State&... state, const Member&... member) {
    if constexpr (with_state)
      body(member..., state..., last);
    else
      body(member..., last);
  }
};

REFRAIN_DETAIL_EITHER_SIDE
template <class D, class... State>
REFRAIN_FUNCTION Bound<D> cut_to_length(const D& domain, [[maybe_unused]] const State&... state) {
  if constexpr (is_up_to<D>) {
    const auto length = static_cast<Index>(domain.length(state...));
    REFRAIN_CHECK(0 <= length && length <= length_of(domain.bound),
                  "the length given to up_to must be between 0 and its bound");
    return shortened(domain.bound, length);
  } else {
    return domain;
  }
}

/// One worker's block of `count` members, in an even partition.
inline Range run_of(Index worker, Index workers, Index count) {
  const auto start = [&](Index k) { return count / workers * k + std::min(k, count % workers); };
  return {start(worker), start(worker + 1)};
}

/// Calls `visit(indices...)` for a run of a domain's members, one after another.
template <class Memory, class D, class Visit>
void visit_serially(const D& domain, Range run, const Visit& visit) {
  for_each_row<typename Memory::Layout>(domain, run.begin, run.end, visit,
                                        [](Index first, Index last, const auto& row) {
                                          for (Index i = first; i < last; ++i) row(i);
                                        });
}

/// Queues two for_steps, or one, whose bodies take no State.
template <class Space, class Steps>
void run_as_patterns(const Space& space, const Steps& steps) {
  steps.first.body.template detail_check<>(steps.first.label.text(), steps.first.domain);
  inspect(steps,
          [&](const auto& step) { submit_for(space, step.label.text(), step.domain, step.body); });
}

}  // namespace refrain::detail
