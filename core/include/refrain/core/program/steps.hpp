#pragma once

// The pieces of a program. Bodies read the State, or leave it out, and updates change it. An update
// runs once, on a device or on the host, as the backend chooses. Within a step no index reads what
// another writes; each step sees all that earlier steps wrote.

#include <concepts>
#include <string_view>
#include <type_traits>

#include <refrain/core/backend/detail/domains.hpp>
#include <refrain/core/base/reducers.hpp>
#include <refrain/core/graph/recording.hpp>
#include <refrain/core/patterns/scan.hpp>
#include <refrain/core/program/detail/step_types.hpp>

namespace refrain {

/// What the functions below make, or a Recording.
template <class S>
concept Step =
    std::same_as<S, Recording> || std::same_as<decltype(S::outline), const detail::Outline>;

namespace detail {

/// The Sequence of these steps, with those of nested sequences in their place.
template <class Done, class... Steps>
struct Flattened {
  using Type = Done;
};
template <class... Done, class First, class... Rest>
struct Flattened<Sequence<Done...>, First, Rest...>
    : Flattened<Sequence<Done...,
                         std::conditional_t<std::same_as<First, Recording>, RecordingStep, First>>,
                Rest...> {};
template <class... Done, class... Nested, class... Rest>
struct Flattened<Sequence<Done...>, Sequence<Nested...>, Rest...>
    : Flattened<Sequence<Done..., Nested...>, Rest...> {};

template <class... Steps>
using SequenceOf = typename Flattened<Sequence<>, Steps...>::Type;

inline Sequence<> flatten() { return {}; }

/// It builds the result in place. To copy each tail again would be a third of a solver's code.
template <class First, class... Rest>
SequenceOf<First, Rest...> flatten(const First& first, const Rest&... rest) {
  if constexpr (std::same_as<First, Sequence<>>)
    return flatten(rest...);
  else if constexpr (requires { first.rest; })
    return flatten(first.first, first.rest, rest...);
  else if constexpr (std::same_as<First, Recording>)
    return {RecordingStep{first}, flatten(rest...)};
  else
    return {first, flatten(rest...)};
}

/// The for_steps in `open`, and then the other steps, with neighbouring for_steps in groups.
template <class... Open>
auto grouped(const Sequence<Open...>& open) {
  if constexpr (sizeof...(Open) < 2)
    return open;
  else
    return flatten(Independent<Open...>{Label("independent"), open});
}
template <class... Open, class First, class... Rest>
auto grouped(const Sequence<Open...>& open, const First& first, const Rest&... rest) {
  if constexpr (IsForStep<First>)
    return grouped(flatten(open, first), rest...);
  else if constexpr (requires { first.members; })
    return grouped(flatten(open, first.members), rest...);
  else if constexpr (requires { first.first; } && !requires { first.rest.first; })
    return grouped(open, first.first, rest...);
  else
    return flatten(grouped(open), first, grouped(Sequence<>{}, rest...));
}

struct DropTotal {
  template <class State, class Value>
  REFRAIN_FUNCTION void operator()(State&, const Value&) const {}
};

}  // namespace detail

/// Runs `body(i, state)` for each index, `body(i, j, ..., state)` for each of an MDRange, or
/// `body(team, state)` for each team.
template <detail::StepPolicy P, class Body>
detail::ForStep<detail::LoopDomain<P>, Body> for_step(std::string_view label, const P& policy,
                                                      const Body& body) {
  return {detail::Label(label), detail::domain_of("for_step", label, detail::for_loop(policy)),
          body};
}

/// Reduces with a body that takes the same and then a partial result, and calls
/// `update(state, total)`. With no indices the total is the reducer's identity. With Reducers each
/// takes as many of those as there are.
template <detail::StepPolicy P, Reducer R, class Body, class Update>
detail::ReduceStep<detail::Domain<P>, R, detail::SpreadFor<typename R::value_type, Body>,
                   detail::SpreadFor<typename R::value_type, Update>>
reduce_step(std::string_view label, const P& policy, const R& reducer, const Body& body,
            const Update& update) {
  static_assert(sizeof(typename R::value_type) <= detail::max_reduction_bytes,
                "a reduction yields at most 4096 bytes");
  return {detail::Label(label), detail::domain_of("reduce_step", label, policy), reducer,
          detail::SpreadFor<typename R::value_type, Body>{body},
          detail::SpreadFor<typename R::value_type, Update>{update}};
}

/// Runs a `parallel_scan`'s body, which may take the State after its index, over an extent or a
/// Range. Then it calls `update(state, total)`, if there is one.
template <detail::StepPolicy P, Reducer R, class Body, class Update = detail::DropTotal>
detail::ScanStep<detail::Domain<P>, R, Body, Update> scan_step(std::string_view label,
                                                               const P& policy, const R& reducer,
                                                               const Body& body,
                                                               const Update& update = {}) {
  static_assert(detail::Linear<detail::Bound<detail::Domain<P>>>,
                "a scan_step runs over an extent or a Range");
  static_assert(sizeof(typename R::value_type) <= detail::max_scan_bytes,
                "a scan carries at most 128 bytes");
  return {detail::Label(label), detail::domain_of("scan_step", label, policy), reducer, body,
          update};
}

/// Calls `update(state)`.
template <class Update>
detail::UpdateStep<Update> update_step(std::string_view label, const Update& update) {
  return {detail::Label(label), update};
}

/// Runs the steps in order, as a block does.
template <Step... Steps>
detail::SequenceOf<Steps...> sequence(const Steps&... steps) {
  return detail::flatten(steps...);
}

/// Runs steps of which none reads or writes what another writes. Neighbouring for_steps then share
/// one barrier, or are branches of a graph; any other step runs in its turn.
template <Step... Steps>
Step auto independent(const Steps&... steps) {
  return detail::grouped(detail::Sequence<>{}, steps...);
}

/// Runs the steps in order for as long as `condition(state)` holds before a pass, as `while` does.
template <class Condition, Step... Steps>
detail::Loop<Condition, detail::SequenceOf<Steps...>> repeat_while(const Condition& condition,
                                                                   const Steps&... steps) {
  return {detail::Label("while"), condition, detail::flatten(steps...)};
}

/// Runs the steps in order if `condition(state)` holds before the first, as `if` does.
template <class Condition, Step... Steps>
detail::Branch<Condition, detail::SequenceOf<Steps...>> run_if(const Condition& condition,
                                                               const Steps&... steps) {
  return {detail::Label("if"), condition, detail::flatten(steps...)};
}

}  // namespace refrain
