#pragma once

#include <concepts>
#include <string_view>
#include <type_traits>

#include <refrain/core/backend/detail/domains.hpp>
#include <refrain/core/base/reducers.hpp>
#include <refrain/core/graph/recording.hpp>
#include <refrain/core/patterns/scan.hpp>
#include <refrain/core/program/detail/step_types.hpp>

namespace refrain {

/// A piece of a program: what `for_step`, `reduce_step`, `repeat_while` and their like return, a
/// StepTable, or a Recording. A step's body may read the program's State or leave it out, and its
/// update changes the State. An update runs once, on the device or on the host as the backend
/// chooses. Within a step no index reads what another writes, and each step sees all that earlier
/// steps wrote.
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

/// Builds the result in place. Copying each tail again would be a third of a solver's code.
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

/// Makes a step that is a parallel loop. It calls `body(i, state)` for each index, `body(i, j, ...,
/// state)` for each point of an MDRange, or `body(team, state)` for each team. The body may leave
/// out `state`. `policy` is a Policy, or what `up_to` returns.
template <detail::StepPolicy P, class Body>
[[nodiscard]] detail::ForStep<detail::LoopDomain<P>, Body> for_step(std::string_view label,
                                                                    const P& policy,
                                                                    const Body& body) {
  return {detail::Label(label), detail::domain_of("for_step", label, detail::for_loop(policy)),
          body};
}

/// Makes a step that reduces, and then calls `update(state, total)`. The body takes what a
/// `for_step`'s does, and then a partial result. Over an empty range the total is the reducer's
/// identity. With Reducers, the body takes a partial result for each, and the update each total.
template <detail::StepPolicy P, Reducer R, class Body, class Update>
[[nodiscard]] detail::ReduceStep<detail::Domain<P>, R,
                                 detail::SpreadFor<typename R::value_type, Body>,
                                 detail::SpreadFor<typename R::value_type, Update>>
reduce_step(std::string_view label, const P& policy, const R& reducer, const Body& body,
            const Update& update) {
  static_assert(sizeof(typename R::value_type) <= detail::max_reduction_bytes,
                "a reduction yields at most 4096 bytes");
  return {detail::Label(label), detail::domain_of("reduce_step", label, policy), reducer,
          detail::SpreadFor<typename R::value_type, Body>{body},
          detail::SpreadFor<typename R::value_type, Update>{update}};
}

/// Makes a step that scans an extent or a Range, and then calls `update(state, total)` if one is
/// given. The body is as for `parallel_scan`, and may take the State after its index.
template <detail::StepPolicy P, Reducer R, class Body, class Update = detail::DropTotal>
[[nodiscard]] detail::ScanStep<detail::Domain<P>, R, Body, Update> scan_step(
    std::string_view label, const P& policy, const R& reducer, const Body& body,
    const Update& update = {}) {
  static_assert(detail::Linear<detail::Bound<detail::Domain<P>>>,
                "a scan_step runs over an extent or a Range");
  static_assert(sizeof(typename R::value_type) <= detail::max_scan_bytes,
                "a scan carries at most 128 bytes");
  return {detail::Label(label), detail::domain_of("scan_step", label, policy), reducer, body,
          update};
}

/// Makes a step that calls `update(state)` once, to change the State.
template <class Update>
[[nodiscard]] detail::UpdateStep<Update> update_step(std::string_view label, const Update& update) {
  return {detail::Label(label), update};
}

/// Makes a step that runs these steps in order.
template <Step... Steps>
[[nodiscard]] detail::SequenceOf<Steps...> sequence(const Steps&... steps) {
  return detail::flatten(steps...);
}

/// Makes a step of steps that need not wait for each other. None may read or write what another
/// writes, except through atomics. Neighbouring `for_step`s then share one barrier, or are branches
/// of a graph; any other step runs in its turn.
template <Step... Steps>
[[nodiscard]] Step auto independent(const Steps&... steps) {
  return detail::grouped(detail::Sequence<>{}, steps...);
}

/// Makes a `while` loop, which runs the steps in order as long as `condition(state)` holds.
template <class Condition, Step... Steps>
[[nodiscard]] detail::Loop<Condition, detail::SequenceOf<Steps...>> repeat_while(
    const Condition& condition, const Steps&... steps) {
  return {detail::Label("while"), condition, detail::flatten(steps...)};
}

/// Makes an `if` statement, which runs the steps in order if `condition(state)` holds.
template <class Condition, Step... Steps>
[[nodiscard]] detail::Branch<Condition, detail::SequenceOf<Steps...>> run_if(
    const Condition& condition, const Steps&... steps) {
  return {detail::Label("if"), condition, detail::flatten(steps...)};
}

}  // namespace refrain
