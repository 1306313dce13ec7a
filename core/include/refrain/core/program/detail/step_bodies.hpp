#pragma once

// How a step's body gets the State: not at all if it does not ask, as a copy, or in place.

#include <concepts>
#include <memory>
#include <type_traits>

#include <refrain/core/patterns/scan.hpp>
#include <refrain/core/program/detail/step_types.hpp>

namespace refrain::detail {

/// Whether a step's body takes a member of its domain, then `Between`, then any partial result.
template <class Team, class Step, class... Between>
constexpr bool body_takes() {
  using D = Bound<decltype(Step::domain)>;
  using Body = decltype(Step::body);
  if constexpr (YieldsTotal<Step>)
    return takes_member<D, Team, Body, Between..., typename decltype(Step::reducer)::value_type&>();
  else
    return takes_member<D, Team, Body, Between...>();
}

/// A body that could do either is given the State.
template <class Team, class Step, class State>
inline constexpr bool takes_state = body_takes<Team, Step, const State&>();

/// A copy of a small State lives in registers, and the body's stores cannot alias it. A thread on
/// the host has no copy of a large one.
template <class State>
inline constexpr bool is_large = sizeof(State) > 1024;

template <class State>
using OwnOrShared = std::conditional_t<is_large<State>, const State&, const State>;

/// Gives `call(state)`. What a body sets through the State's Scalar does not show in it. A capture
/// by reference cannot be detected, so the threads share one copy of a large State.
template <class State, class BodyCall>
auto with_steady_state(const State& state, const BodyCall& call) {
  if constexpr (is_large<State>)
    return call(*std::make_unique<const State>(state));
  else
    return call(state);
}

/// The same for a for_step or a reduce_step, or `call()` if its body takes no State.
template <class Team, class Step, class State, class BodyCall>
auto with_arguments([[maybe_unused]] const Step& step, [[maybe_unused]] const State& state,
                    const BodyCall& call) {
  if constexpr (takes_state<Team, Step, State>)
    return with_steady_state(state, call);
  else
    return call();
}

/// A function of an index, which is handed the State next if it takes one. `Kept` and `Held` are a
/// function and a State, or references to them.
template <class Kept, class Held>
struct WithState {
  Kept function;
  Held state;

  REFRAIN_DETAIL_EITHER_SIDE
  template <class... Rest>
  REFRAIN_FUNCTION void operator()(Index i, Rest&&... rest) const {
    if constexpr (std::invocable<const Kept&, Index, const Held&, Rest...>)
      function(i, state, static_cast<Rest&&>(rest)...);
    else
      function(i, static_cast<Rest&&>(rest)...);
  }
};

/// Whether a scan_step's body, or a half of it, asks for the State.
template <class Body, class State, class Value>
constexpr bool scan_takes_state() {
  if constexpr (is_split_scan<Body>)
    return std::invocable<const decltype(Body::add)&, Index, const State&, Value&> ||
           std::invocable<const decltype(Body::store)&, Index, const State&, const Value&>;
  else
    return std::invocable<const Body&, Index, const State&, Value&, bool>;
}

/// Whether an adapter refers to what it is given, or has copies that can travel to a device.
enum class Keeping : bool { references, copies };

/// A scan_step's body as a parallel_scan's.
REFRAIN_DETAIL_EITHER_SIDE
template <Keeping keeping, class D, class R, class Body, class Update, class State>
REFRAIN_FUNCTION decltype(auto) scan_body(const ScanStep<D, R, Body, Update>& step,
                                          [[maybe_unused]] const State& state) {
  constexpr bool copies = keeping == Keeping::copies;
  using Held = std::conditional_t<copies, State, const State&>;
  if constexpr (!scan_takes_state<Body, State, typename R::value_type>()) {
    return (step.body);
  } else if constexpr (is_split_scan<Body>) {
    using Add = std::conditional_t<copies, decltype(Body::add), const decltype(Body::add)&>;
    using Store = std::conditional_t<copies, decltype(Body::store), const decltype(Body::store)&>;
    return SplitScan<is_inclusive_scan<Body>, WithState<Add, Held>, WithState<Store, Held>>{
        {step.body.add, state}, {step.body.store, state}};
  } else {
    return WithState<std::conditional_t<copies, Body, const Body&>, Held>{step.body, state};
  }
}

}  // namespace refrain::detail
