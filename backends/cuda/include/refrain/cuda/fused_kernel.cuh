#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include <refrain/core/program/detail/step_types.hpp>
#include <refrain/cuda/fused_scope.cuh>
#include <refrain/cuda/partition.cuh>

namespace refrain::detail::cuda {

/// Has a block copy a State. A barrier must follow.
template <class State>
__device__ void copy_by_block(State* to, const State* from) {
  if constexpr (sizeof(State) <= 256) {
    if (threadIdx.x == 0) *to = *from;
  } else {
    using Word = std::conditional_t<alignof(State) % 4 == 0, std::uint32_t, std::byte>;
    constexpr int words = sizeof(State) / sizeof(Word);
#pragma unroll 1
    for (int k = thread_in_block(); k < words; k += threads_in_block())
      reinterpret_cast<Word*>(to)[k] = reinterpret_cast<const Word*>(from)[k];
  }
}

/// Walks a program on one thread of a fused kernel. Each block keeps a copy of the State in shared
/// memory, where it takes no registers, and all update theirs alike. A State that is too large for
/// that stays in global memory.
///
/// A condition, length or update that may reach memory costs barriers: all must have read
/// that memory before any goes on to write it, and an update must write it only once.
template <class State, class Scope, bool interleaves, bool in_global_memory>
struct FusedRunner {
  State& state;
  /// The State in global memory, which is the Scalar's.
  State* global_state;
  Scope& scope;
  /// Whether a condition, length or update has captured device memory.
  bool control_uses_memory;

  template <class Condition>
  __device__ bool holds(const Condition& condition) const {
    const bool result = condition(static_cast<const State&>(state));
    if (needs_barriers(condition)) scope.barrier();
    return result;
  }
  template <class P, class Body>
  __device__ void operator()(const ForStep<P, Body>& step) const {
    if (is_void(step)) return;
    const Seen<State, ForStep<P, Body>> seen = state;
    const auto& domain = domain_of(step.domain, seen);
    step_share<Scope::blocks>(step, domain, own_thread(width(domain)), alarm(), seen);
    scope.barrier();
  }
  template <class... Steps>
  __device__ void operator()(const Independent<Steps...>& group) const {
    share_in_turn(group.members, own_thread(joint_width(group.members)));
    scope.barrier();
  }
  /// A table's narrow steps are interleaved over the blocks even in a lean kernel, as its other
  /// steps may be far wider.
  template <IsTable Table>
  __device__ void run_table(const Table& table) const {
    unsigned used = 0;
#pragma unroll 1
    for (int k = 0; k < table.size(); ++k) {
      const bool narrow = width(bound_of(table[k].domain)) <= threads_in_grid();
      used +=
          share_beside(table[k], rotated(narrow ? interleaved_thread() : thread_in_grid(), used));
      if (table.detail_ends_group(k)) scope.barrier(), used = 0;
    }
  }
  template <class P, class R, class Body, class Update>
  __device__ void operator()(const ReduceStep<P, R, Body, Update>& step) const {
    const std::conditional_t<SeldomUpdate<Update>, const State&,
                             Seen<State, ReduceStep<P, R, Body, Update>>>
        seen = state;
    const bool once = needs_barriers(step.update);
    const auto& domain = domain_of(step.domain, seen);
    scope.reduce(step.reducer,
                 step_share<Scope::blocks>(step, domain, own_thread(width(domain)), alarm(), seen),
                 [&, this](const typename R::value_type& total) {
                   if (!once || blockIdx.x == 0) step.update(state, total);
                 });
    if (once) broadcast_state();
  }
  template <class P, class R, class Body, class Update>
  __device__ void operator()(const ScanStep<P, R, Body, Update>& step) const {
    const Seen<State, ScanStep<P, R, Body, Update>> seen = state;
    const auto& domain = domain_of(step.domain, seen);
    const auto total = fused_scan(scope, Span{domain.first, domain.count}, step.reducer,
                                  scan_body<Keeping::references>(step, seen));
    scope.barrier();
    change_state(step.update, total);
  }
  template <class Update>
  __device__ void operator()(const UpdateStep<Update>& step) const {
    __syncthreads();
    change_state(step.update);
  }

 private:
  __device__ const Alarm& alarm() const { return scope.scratch().alarm; }

  /// Whether a condition, length or update needs those barriers. One that is too small to hold a
  /// pointer never does, which is known at compile time.
  template <class Function>
  __device__ bool needs_barriers(const Function&) const {
    return in_global_memory || (sizeof(Function) >= sizeof(void*) && control_uses_memory);
  }

  /// No step starts after a failed check.
  template <class D>
  __device__ decltype(auto) domain_of(const D& domain, const State& seen) const {
    if constexpr (is_up_to<D>) {
      const auto length = static_cast<Index>(domain.length(seen));
      if (needs_barriers(domain.length)) scope.barrier();
      leave_if_asked(alarm());
      return cut_to(domain.bound, length, alarm());
    } else {
      leave_if_asked(alarm());
      return domain;
    }
  }

  /// A numbering of the threads that gives a narrow step's warps to the blocks round-robin, so that
  /// every multiprocessor has some.
  __device__ static Index interleaved_thread() {
    return (threadIdx.x / warp_size * gridDim.x + blockIdx.x) * warp_size + lane_in_warp();
  }

  /// This thread's number in a step of this width.
  __device__ static Index own_thread([[maybe_unused]] Index threads) {
    if constexpr (interleaves)
      if (threads <= threads_in_grid() / 2) return interleaved_thread();
    return thread_in_grid();
  }

  /// Its number in a step that begins after `used` threads.
  __device__ static Index rotated(Index thread, unsigned used) {
    const unsigned all = gridDim.x * blockDim.x;
    if (used >= all) used %= all;
    return thread - used + (thread < used ? all : 0);
  }

  template <class... Steps>
  __device__ static Index joint_width(const Sequence<Steps...>& steps) {
    if constexpr (sizeof...(Steps) == 0)
      return 0;
    else
      return width(bound_of(steps.first.domain)) + joint_width(steps.rest);
  }

  /// Does a share of a step that no barrier need follow, and gives the threads that it uses.
  template <class Step>
  __device__ unsigned share_beside(const Step& step, Index thread) const {
    const Seen<State, Step> seen = state;
    const auto& domain = domain_of(step.domain, seen);
    step_share<Scope::blocks>(step, domain, thread, alarm(), seen);
    // The next step's teams may cut up the shared memory otherwise.
    if constexpr (std::is_same_v<Bound<decltype(Step::domain)>, Teams>) __syncthreads();
    return width(domain) < 1 << 20 ? (width(domain) + warp_size - 1) & -warp_size : 0;
  }

  /// Each step begins at the warp after the one where the last ended.
  template <class First, class... Rest>
  __device__ void share_in_turn(const Sequence<First, Rest...>& steps, Index thread) const {
    [[maybe_unused]] const unsigned used = share_beside(steps.first, thread);
    if constexpr (sizeof...(Rest) > 0) share_in_turn(steps.rest, rotated(thread, used));
  }

  template <class Update, class... Total>
  __device__ void change_state(const Update& update, const Total&... total) const {
    leave_if_asked(alarm());
    const bool once = needs_barriers(update);
    once_per_block([&, this] {
      if (!once || blockIdx.x == 0) update(state, total...);
    });
    if (once) broadcast_state();
  }

  /// Gives every block the State of block 0.
  __device__ void broadcast_state() const {
    if constexpr (!in_global_memory) {
      if (blockIdx.x == 0) copy_by_block(global_state, &state);
      scope.barrier();
      copy_by_block(&state, global_state);
    }
    scope.barrier();
  }
};

/// A whole program in one kernel. One step reads what the last wrote, so the library's code in it
/// uses no `__restrict__` or read-only loads.
template <bool interleaves, class Scope, class State, class Program>
__device__ void run_in(Scope& scope, State* state, bool control_uses_memory,
                       const Program& program) {
  // Every GPU gives a block 48 KiB of shared memory.
  constexpr bool in_global_memory = sizeof(State) + sizeof(typename Scope::Shared) > 47 * 1024;
  using Runner = FusedRunner<State, Scope, interleaves, in_global_memory>;
  const Scratch& scratch = scope.scratch();
  if (scratch.alarm.expects_checks) {
    arm_checks(scratch.alarm, scratch.barrier);
    if (threadIdx.x == 0) asked_to_leave = 0, threads_gone() = 0;
    if (threadIdx.x < warp_size) team_arrivals()[threadIdx.x] = 0;
  }
  if constexpr (in_global_memory) {
    scope.barrier();
    const Runner runner{*state, state, scope, control_uses_memory};
    walk(runner, program);
    leave_if_asked(scratch.alarm);
  } else {
    __shared__ __align__(16) Uninitialised<State> copy;  // so that two numbers are one load
    copy_by_block(copy.data(), state);
    scope.barrier();
    const Runner runner{*copy.data(), state, scope, control_uses_memory};
    walk(runner, program);
    leave_if_asked(scratch.alarm);
    if (blockIdx.x == 0) copy_by_block(state, copy.data());
  }
}

template <class Program>
inline constexpr std::size_t reduction_room =
    std::max<std::size_t>(Program::outline.reduction_bytes, 1);

template <bool lean, class State, class Program>
__device__ void run_fused(State* state, BarrierScope barrier_scope, bool control_uses_memory,
                          const Scratch& scratch, const Program& program) {
  using Scope = FusedScope<reduction_room<Program>, !lean>;
  __shared__ typename Scope::Shared shared;
  Scope scope(barrier_scope, scratch, shared);
  run_in<!lean>(scope, state, control_uses_memory, program);
}

/// Cheap bodies wait on memory, so they need threads more than registers. They get 64.
template <class State, class Program>
__global__ void __launch_bounds__(fused_threads, 1)
    fused_lean_kernel(State* state, BarrierScope barrier_scope, bool control_uses_memory,
                      REFRAIN_DETAIL_IN_PLACE Scratch scratch,
                      REFRAIN_DETAIL_IN_PLACE Program program) {
  run_fused<true>(state, barrier_scope, control_uses_memory, scratch, program);
}

template <class State, class Program>
__global__ void REFRAIN_DETAIL_ALL_REGISTERS fused_roomy_kernel(
    State* state, BarrierScope barrier_scope, bool control_uses_memory,
    REFRAIN_DETAIL_IN_PLACE Scratch scratch, REFRAIN_DETAIL_IN_PLACE Program program) {
  run_fused<false>(state, barrier_scope, control_uses_memory, scratch, program);
}

/// The kernel for a program that is treated as having this cost. To compile both is slow, so only a
/// moderate program has the choice.
template <class State, class Program>
auto fused_kernel_for([[maybe_unused]] Cost cost) {
  if constexpr (Program::outline.cost == Cost::light)
    return fused_lean_kernel<State, Program>;
  else if constexpr (Program::outline.cost == Cost::moderate)
    return cost == Cost::moderate ? fused_lean_kernel<State, Program>
                                  : fused_roomy_kernel<State, Program>;
  else
    return fused_roomy_kernel<State, Program>;
}

}  // namespace refrain::detail::cuda
