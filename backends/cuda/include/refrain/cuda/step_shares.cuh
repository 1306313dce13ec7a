#pragma once

// A thread's share of each kind of step, in a kernel of its own and in a fused one alike.

#include <type_traits>

#include <refrain/core/step_bodies.hpp>
#include <refrain/cuda/shares.cuh>

namespace refrain::detail::cuda {

/// The State as a step's thread has it. A copy costs only the fields that are used, unless the body
/// indexes an array in it: the whole then goes to the thread's stack. Light bodies gain most from
/// a copy, as their stores would otherwise make them load the State again.
template <class State, class Step>
using Seen = std::conditional_t<(sizeof(State) > (Step::outline.cost == Cost::light ? 1024 : 256)),
                                const State&, const State>;

template <Blocks blocks, class P, class Body, class State>
__device__ void step_share(const ForStep<P, Body>& step, const Bound<P>& domain, Index thread,
                           const Alarm& alarm, [[maybe_unused]] const State& state) {
  const auto share = [&](const auto&... seen) {
    if constexpr (OfPoints<Bound<P>> && blocks == Blocks::shared)
      for_points<Tiling::if_it_suits>(domain, thread, step.body, seen...);
    else
      for_share<blocks>(domain, thread, {.alarm = alarm}, step.body, seen...);
  };
  if constexpr (takes_state<Team, ForStep<P, Body>, State>)
    share(state);
  else
    share();
}

/// It gives the partial result of this thread's warp, which is in its lane 0.
template <Blocks blocks, class P, class R, class Body, class Update, class State>
__device__ typename R::value_type step_share(const ReduceStep<P, R, Body, Update>& step,
                                             const Bound<P>& domain, Index thread,
                                             const Alarm& alarm,
                                             [[maybe_unused]] const State& state) {
  if constexpr (takes_state<Team, ReduceStep<P, R, Body, Update>, State>)
    return reduce_share<blocks>(domain, thread, {.alarm = alarm}, step.reducer, step.body, state);
  else
    return reduce_share<blocks>(domain, thread, {.alarm = alarm}, step.reducer, step.body);
}

/// A step's domain of `length`. One out of range is cut to fit, and left for the next wait to
/// throw.
template <class D>
__device__ D cut_to(const D& bound, Index length, const Alarm& alarm) {
  const Index most = length_of(bound);
  const Index allowed = length < 0 ? 0 : length > most ? most : length;
  if (allowed != length && thread_in_grid() == 0)
    alarm.raise({KernelFault::Kind::length, length, most});
  return shortened(bound, allowed);
}

}  // namespace refrain::detail::cuda
