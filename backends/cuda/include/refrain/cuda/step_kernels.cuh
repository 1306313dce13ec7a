#pragma once

// A kernel for each step, with the State on the device.
//
// Passes are queued before it is known whether they should run, so each kernel is guarded. One word
// on the device, `live_depth`, says how many of the guarded loops and branches around the current
// step have been entered. A kernel that stands deeper than that does nothing. Only a Test changes
// the word, so a condition is latched for the length of its pass.

#include <concepts>

#include <refrain/core/step_types.hpp>
#include <refrain/cuda/shares.cuh>

namespace refrain::detail::cuda {

/// Where a step's kernel stands in its program.
template <class State>
struct Place {
  State* state;
  Scratch scratch;
  int depth;

  /// Waits for the previous kernel, which this one may overlap, and says whether to run.
  __device__ bool live(bool costly = false) const {
    await_previous_kernel(costly);
    return depth == 0 || *scratch.live_depth >= depth;
  }
};

/// The condition that follows a step, evaluated at the end of that step's kernel to save a launch.
/// `Signal` passes the outcome on to whatever drives the loop or branch.
template <class Condition, class Signal>
struct Test {
  Condition condition;
  /// The depth of the steps that run if the condition holds.
  int depth;
  Signal signal;

  __device__ void publish(bool holds, const Scratch& scratch) const {
    *scratch.live_depth = holds ? depth : depth - 1;
    signal(holds);
  }
};

/// No condition follows the step.
struct NoTest {};

/// No step precedes the condition.
struct NoUpdate {
  template <class State>
  __device__ void operator()(State&) const {}
};

/// Changes the State and tests it. One thread calls this, when no other needs the State or guard.
template <class State, class Next, class Update, class... Total>
__device__ void conclude(const Place<State>& place, const Next& next, const Update& update,
                         const Total&... total) {
  State state = *place.state;
  update(state, total...);
  *place.state = state;
  if constexpr (!std::same_as<Next, NoTest>) next.publish(next.condition(state), place.scratch);
}

template <class State, class Next, class P, class Body>
__global__ void for_step_kernel(Place<State> place, Next next,
                                REFRAIN_DETAIL_IN_PLACE ForStep<P, Body> step) {
  if (!place.live(CostlyBody<Body>)) return;
  const State state = *place.state;
  for_share<Blocks::fitted>(domain_for(step.domain, state, place.scratch), step.body, state);
  admit_next_kernel();
  if constexpr (!std::same_as<Next, NoTest>) {
    const bool holds = next.condition(state);
    if (!holds && next.depth == place.depth) {
      // This ends the kernel's own loop, so every thread must be past the guard first.
      __syncthreads();
      if (threadIdx.x == 0 && finishes_last(place.scratch)) next.publish(false, place.scratch);
    } else if (thread_in_grid() == 0) {
      next.publish(holds, place.scratch);
    }
  }
}

/// Without the bounds nvcc keeps to 32 registers by issuing a sparse row's loads one after another,
/// which made CG a quarter slower at 16M rows on an H100.
template <class State, class Next, class P, class R, class Body, class Update>
__global__ void __launch_bounds__(largest_step_block, 1)
    reduce_step_kernel(Place<State> place, Next next,
                       REFRAIN_DETAIL_IN_PLACE ReduceStep<P, R, Body, Update> step) {
  if (!place.live(CostlyBody<Body>)) return;
  const State state = *place.state;
  auto value = reduce_share<Blocks::fitted>(domain_for(step.domain, state, place.scratch),
                                            step.reducer, step.body, state);
  admit_next_kernel();
  if (join_grid(step.reducer, value, place.scratch)) conclude(place, next, step.update, value);
}

template <class State, class Next, class Update>
__global__ void update_step_kernel(Place<State> place, Next next, Update update) {
  if (place.live()) conclude(place, next, update);
}

}  // namespace refrain::detail::cuda
