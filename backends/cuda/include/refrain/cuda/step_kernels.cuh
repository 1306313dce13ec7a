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

#include <refrain/core/program/detail/step_types.hpp>
#include <refrain/cuda/control.hpp>
#include <refrain/cuda/partition.cuh>
#include <refrain/cuda/scan_kernel.cuh>

namespace refrain::detail::cuda {

/// The condition that follows a step, evaluated at the end of that step's kernel to save a launch.
template <class Condition>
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

/// A scan's update, with the total that its kernels have left.
template <class Update, class T>
struct WithTotal {
  Update update;
  const T* total;

  template <class State>
  __device__ void operator()(State& state) const {
    update(state, *total);
  }
};

/// What a step's kernel knows of its program: the State, the Scratch and its depth among guards.
template <class State>
struct StepContext {
  State* state;
  /// What the body reads: the State, or a copy if the body may set it.
  const State* seen;
  Scratch scratch;
  int depth;
  /// Whether `length_kernel` has found the step's length.
  bool measured = false;

  /// Waits for the previous kernel, which this one may overlap, and says whether to run.
  template <class Next>
  __device__ bool live(const Next& next, Cost cost = Cost::light) const {
    arm_checks(scratch.alarm);
    await_previous_kernel(cost);
    if (std::same_as<Next, NoTest> && depth == 0) return true;
    const Guard guard = *scratch.guard;
    if constexpr (!std::same_as<Next, NoTest>)
      if (guard.halted != 0 && thread_in_grid() == 0) next.signal(false);
    return guard.halted == 0 && guard.live_depth >= depth;
  }

  template <class D>
  __device__ decltype(auto) domain_of(const D& domain, const State& now) const {
    if constexpr (is_up_to<D>)
      return cut_to(domain.bound,
                    measured ? *scratch.length : static_cast<Index>(domain.length(now)),
                    scratch.alarm);
    else
      return domain;
  }
};

template <class State, class Next>
__device__ void test(const StepContext<State>& context, [[maybe_unused]] const Next& next,
                     [[maybe_unused]] const State& state) {
  if constexpr (!std::same_as<Next, NoTest>) next.publish(next.condition(state), context.scratch);
}

/// A State such as a solver's, which would take half of a thread's registers.
template <class State>
concept LargeState = sizeof(State) > 256 && sizeof(State) <= 1024 && alignof(State) % 8 == 0;

/// Changes the State and tests it. One thread calls this, when no other needs the State or guard.
template <class State, class Next, class Update, class... Total>
__device__ void update_and_test(const StepContext<State>& context, const Next& next,
                                const Update& update, const Total&... total) {
  constexpr bool in_place = sizeof(State) > 256;
  std::conditional_t<in_place, State&, State> state = *context.state;
  update(state, total...);
  if constexpr (!in_place) *context.state = state;
  test(context, next, state);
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

/// Joins the grid's values, updates the State and tests it. A large State is updated in shared
/// memory, where the last warp brings it while the first fetches the blocks' values.
template <class State, class Next, class Step, class T>
__device__ void join_and_update(const StepContext<State>& context, const Next& next,
                                const Step& step, T& value) {
  if constexpr (LargeState<State>) {
    __shared__ Uninitialised<State> copy;
    const bool has_total = join_grid(step.reducer, value, context.scratch, [&] {
      if (thread_in_block() >= threads_in_block() - warp_size)
        copy_by_warp(copy.data(), context.state);
    });
    if (warp_in_block() != 0 || !__any_sync(whole_warp, has_total)) return;
    if (has_total) {
      step.update(*copy.data(), value);
      test(context, next, *copy.data());
    }
    __syncwarp();
    copy_by_warp(context.state, copy.data());
  } else if (join_grid(step.reducer, value, context.scratch)) {
    update_and_test(context, next, step.update, value);
  }
}

template <class State, class Next, class P, class Body>
__global__ void for_step_kernel(StepContext<State> context, Next next,
                                REFRAIN_DETAIL_IN_PLACE ForStep<P, Body> step) {
  if (!context.live(next, cost_of<Body>)) return;
  const Seen<State, ForStep<P, Body>> state = *context.seen;
  step_share<Blocks::fitted>(step, context.domain_of(step.domain, state), thread_in_grid(),
                             context.scratch.alarm, state);
  launch_dependents();
  if constexpr (!std::same_as<Next, NoTest>) {
    // The test waits for every thread if it may read what they write, or if it ends the kernel's
    // own loop, as all must then be past the guard.
    if (next.reads_memory || (next.depth == context.depth && !next.condition(state))) {
      __syncthreads();
      if (threadIdx.x == 0 && finishes_last(context.scratch))
        next.publish(next.condition(std::as_const(*context.state)), context.scratch);
    } else if (thread_in_grid() == 0) {
      next.publish(next.condition(state), context.scratch);
    }
  }
}

/// A tiled step's kernel, which is never guarded.
template <class State, class D, class Body>
__global__ void tile_step_kernel(Tiles<D> cut, [[maybe_unused]] const State* seen,
                                 REFRAIN_DETAIL_IN_PLACE Body body, Alarm alarm) {
  arm_checks(alarm);
  await_previous_kernel();
  if constexpr (takes_state<Team, ForStep<D, Body>, State>) {
    const Seen<State, ForStep<D, Body>> state = *seen;
    tile_share(cut, body, state);
  } else {
    tile_share(cut, body);
  }
}

template <class State, class Next, class Step>
__device__ void run_reduce_step(const StepContext<State>& context, const Next& next,
                                const Step& step) {
  if (!context.live(next, Step::outline.cost)) return;
  const Seen<State, Step> state = *context.seen;
  auto value = step_share<Blocks::fitted>(step, context.domain_of(step.domain, state),
                                          thread_in_grid(), context.scratch.alarm, state);
  launch_dependents();
  join_and_update(context, next, step, value);
}

/// Without `__maxnreg__` nvcc keeps to 32 registers by issuing a sparse row's loads one after
/// another, which made CG a quarter slower at 16M rows on an H100.
template <class State, class Next, class Step>
__global__ void REFRAIN_DETAIL_ALL_REGISTERS reduce_step_kernel(StepContext<State> context,
                                                                Next next,
                                                                REFRAIN_DETAIL_IN_PLACE Step step) {
  run_reduce_step(context, next, step);
}

/// With `__maxnreg__` nvcc would give a swarm on Rastrigin's function 98 registers, not 68.
template <class State, class Next, class Step>
__global__ void __launch_bounds__(512, 1)
    moderate_reduce_step_kernel(StepContext<State> context, Next next,
                                REFRAIN_DETAIL_IN_PLACE Step step) {
  run_reduce_step(context, next, step);
}

/// One launch of a scan, for the indices after the first `done`. It adds to `total`.
template <class State, class P, class R, class Body, class Update, class T = typename R::value_type>
__global__ void __launch_bounds__(ScanShape<T>::threads)
    scan_step_kernel(StepContext<State> context,
                     REFRAIN_DETAIL_IN_PLACE ScanStep<P, R, Body, Update> step, Index done,
                     T* total) {
  constexpr Index tile = ScanShape<T>::template tile<Body>;
  if (!context.live(NoTest{})) return;
  const Seen<State, ScanStep<P, R, Body, Update>> state = *context.seen;
  const auto domain = context.domain_of(step.domain, state);
  const Index left = domain.count - done, most = gridDim.x * tile;
  if (blockIdx.x > 0 && blockIdx.x * tile >= left) return;
  scan_tile(Span{domain.first + done, left < most ? left : most}, step.reducer,
            scan_body<Keeping::references>(step, state), done > 0 ? total : nullptr, total,
            context.scratch);
}

template <class State, class Next, class Update>
__global__ void update_step_kernel(StepContext<State> context, Next next, Update update) {
  if (context.live(next)) update_and_test(context, next, update);
}

/// For a length that may read what its step's body may write.
template <class State, class Length>
__global__ void length_kernel(StepContext<State> context, Length length) {
  if (context.live(NoTest{})) *context.scratch.length = static_cast<Index>(length(*context.state));
}

}  // namespace refrain::detail::cuda
