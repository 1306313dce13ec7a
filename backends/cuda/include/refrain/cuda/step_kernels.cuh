#pragma once

// A kernel for each step, with the State on the device.
//
// Passes are queued before it is known whether they should run, so each kernel is guarded. One word
// on the device, `live_depth`, says how many of the guarded loops and branches around the current
// step have been entered. A kernel that stands deeper than that does nothing. Only a Test changes
// the word, so a condition is latched for the length of its pass.
//
// A thread that leaves a kernel at a fault may keep its step from ending. So until the next wait no
// step runs, and every test fails.

#include <concepts>
#include <cstdint>
#include <type_traits>
#include <utility>

#include <refrain/core/step_types.hpp>
#include <refrain/cuda/shares.cuh>

namespace refrain::detail::cuda {

/// The condition that follows a step, evaluated at the end of that step's kernel to save a launch.
/// `Signal` passes the outcome on to whatever drives the loop or branch.
template <class Condition, class Signal>
struct Test {
  Condition condition;
  /// The depth of the steps that run if the condition holds.
  int depth;
  Signal signal;
  /// Whether the condition may read what the step before it writes.
  bool reads_memory;

  __device__ void publish(bool holds, const Scratch& scratch) const {
    scratch.guard->live_depth = holds ? depth : depth - 1;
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

/// Where a step's kernel stands in its program.
template <class State>
struct Place {
  State* state;
  Scratch scratch;
  int depth;
  /// Whether `length_kernel` has found the step's length.
  bool measured = false;

  /// Waits for the previous kernel, which this one may overlap, and says whether to run.
  template <class Next>
  __device__ bool live(const Next& next, bool costly = false) const {
    await_previous_kernel(costly);
    if (std::same_as<Next, NoTest> && depth == 0) return true;
    const Guard guard = *scratch.guard;
    if constexpr (!std::same_as<Next, NoTest>)
      if (guard.halted != 0 && thread_in_grid() == 0) next.signal(false);
    return guard.halted == 0 && guard.live_depth >= depth;
  }

  template <class D>
  __device__ decltype(auto) domain_of(const D& domain, const State& seen) const {
    if constexpr (is_up_to<D>)
      return cut_to(domain.bound,
                    measured ? *scratch.length : static_cast<Index>(domain.length(seen)),
                    scratch.alarm);
    else
      return domain;
  }
};

template <class State, class Next>
__device__ void test(const Place<State>& place, [[maybe_unused]] const Next& next,
                     [[maybe_unused]] const State& state) {
  if constexpr (!std::same_as<Next, NoTest>) next.publish(next.condition(state), place.scratch);
}

/// A State such as a solver's, which would take half of a thread's registers.
template <class State>
concept LargeState = sizeof(State) > 256 && sizeof(State) <= 1024 && alignof(State) % 8 == 0;

/// Changes the State and tests it. One thread calls this, when no other needs the State or guard.
template <class State, class Next, class Update, class... Total>
__device__ void conclude(const Place<State>& place, const Next& next, const Update& update,
                         const Total&... total) {
  std::conditional_t<LargeState<State>, State&, State> state = *place.state;
  update(state, total...);
  if constexpr (!LargeState<State>) *place.state = state;
  test(place, next, state);
}

/// Has a warp copy a large State.
template <LargeState State>
__device__ void copy_by_warp(State* to, const State* from) {
  constexpr int words = sizeof(State) / 8, rounds = (words + warp_size - 1) / warp_size;
  std::uint64_t own[rounds] = {};
  for (int k = 0; k < rounds; ++k)
    if (const int word = k * warp_size + lane_in_warp(); word < words)
      own[k] = reinterpret_cast<const std::uint64_t*>(from)[word];
  for (int k = 0; k < rounds; ++k)
    if (const int word = k * warp_size + lane_in_warp(); word < words)
      reinterpret_cast<std::uint64_t*>(to)[word] = own[k];
}

/// Joins the grid's values and concludes. A large State is updated in shared memory, where the last
/// warp brings it while the first fetches the blocks' values.
template <class State, class Next, class Step, class T>
__device__ void join_and_conclude(const Place<State>& place, const Next& next, const Step& step,
                                  T& value) {
  if constexpr (LargeState<State>) {
    __shared__ Uninitialised<State> copy;
    const bool concludes = join_grid(step.reducer, value, place.scratch, [&] {
      if (thread_in_block() >= threads_in_block() - warp_size)
        copy_by_warp(copy.data(), place.state);
    });
    if (warp_in_block() != 0 || !__any_sync(whole_warp, concludes)) return;
    if (concludes) {
      step.update(*copy.data(), value);
      test(place, next, *copy.data());
    }
    __syncwarp();
    copy_by_warp(place.state, copy.data());
  } else if (join_grid(step.reducer, value, place.scratch)) {
    conclude(place, next, step.update, value);
  }
}

template <class State, class Next, class P, class Body>
__global__ void for_step_kernel(Place<State> place, Next next,
                                REFRAIN_DETAIL_IN_PLACE ForStep<P, Body> step) {
  if (!place.live(next, CostlyBody<Body>)) return;
  const State state = *place.state;
  for_share<Blocks::fitted>(place.domain_of(step.domain, state), {.alarm = place.scratch.alarm},
                            step.body, state);
  admit_next_kernel();
  if constexpr (!std::same_as<Next, NoTest>) {
    // The test waits for every thread if it may read what they write, or if it ends the kernel's
    // own loop, as all must then be past the guard.
    if (next.reads_memory || (next.depth == place.depth && !next.condition(state))) {
      __syncthreads();
      if (threadIdx.x == 0 && finishes_last(place.scratch))
        next.publish(next.condition(std::as_const(*place.state)), place.scratch);
    } else if (thread_in_grid() == 0) {
      next.publish(next.condition(state), place.scratch);
    }
  }
}

/// Without the bounds nvcc keeps to 32 registers by issuing a sparse row's loads one after another,
/// which made CG a quarter slower at 16M rows on an H100.
template <class State, class Next, class P, class R, class Body, class Update>
__global__ void __launch_bounds__(largest_step_block, 1)
    reduce_step_kernel(Place<State> place, Next next,
                       REFRAIN_DETAIL_IN_PLACE ReduceStep<P, R, Body, Update> step) {
  if (!place.live(next, CostlyBody<Body>)) return;
  const State state = *place.state;
  auto value =
      reduce_share<Blocks::fitted>(place.domain_of(step.domain, state),
                                   {.alarm = place.scratch.alarm}, step.reducer, step.body, state);
  admit_next_kernel();
  join_and_conclude(place, next, step, value);
}

template <class State, class Next, class Update>
__global__ void update_step_kernel(Place<State> place, Next next, Update update) {
  if (place.live(next)) conclude(place, next, update);
}

/// For a length that may read what its step's body may write.
template <class State, class Length>
__global__ void length_kernel(Place<State> place, NoTest next, Length length) {
  if (place.live(next)) *place.scratch.length = static_cast<Index>(length(*place.state));
}

}  // namespace refrain::detail::cuda
