#pragma once

#include <cstddef>
#include <string_view>

#include <refrain/core/program/detail/step_types.hpp>
#include <refrain/cuda_graph/fused_runner.cuh>

namespace refrain::detail::cuda {

/// A whole program in one kernel. One step reads what the last wrote, so the library's code in it
/// uses no `__restrict__` or read-only loads.
template <bool lean, class State, class Program>
__device__ void run_fused(State* state, BarrierScope barrier_scope, bool careful,
                          const Scratch& scratch, const Program& program) {
  constexpr Outline outline = Program::outline;
  using Scope = FusedScope<outline.reduction_bytes + (outline.reduction_bytes == 0), !lean>;
  // Every GPU gives a block 48 KiB of shared memory.
  constexpr bool at_home = sizeof(State) + sizeof(typename Scope::Shared) > 47 * 1024;
  using Runner = FusedRunner<State, Scope, !lean, at_home>;
  __shared__ typename Scope::Shared shared;
  Scope scope(barrier_scope, scratch, shared);
  if constexpr (at_home) {
    scope.barrier();
    const Runner runner{*state, state, scope, careful};
    walk(runner, program);
  } else {
    __shared__ Uninitialised<State> copy;
    copy_by_block(copy.data(), state);
    scope.barrier();
    const Runner runner{*copy.data(), state, scope, careful};
    walk(runner, program);
    if (blockIdx.x == 0) copy_by_block(state, copy.data());
  }
}

/// Cheap bodies wait on memory, so they need threads more than registers. They get 64.
template <class State, class Program>
__global__ void __launch_bounds__(fused_threads, 1)
    fused_lean_kernel(State* state, BarrierScope barrier_scope, bool careful,
                      REFRAIN_DETAIL_IN_PLACE Scratch scratch,
                      REFRAIN_DETAIL_IN_PLACE Program program) {
  run_fused<true>(state, barrier_scope, careful, scratch, program);
}

template <class State, class Program>
__global__ void REFRAIN_DETAIL_ALL_REGISTERS fused_roomy_kernel(
    State* state, BarrierScope barrier_scope, bool careful, REFRAIN_DETAIL_IN_PLACE Scratch scratch,
    REFRAIN_DETAIL_IN_PLACE Program program) {
  run_fused<false>(state, barrier_scope, careful, scratch, program);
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

/// Why a program of this type can have no fused kernel, or empty.
template <class Program>
constexpr std::string_view fusion_obstacle() {
  constexpr std::size_t parameter_bytes = 32764;
  if (Program::outline.has_recording) return "one of its steps is a recording";
  // 64 values must fit in shared memory.
  if (Program::outline.reduction_bytes > 512) return "it reduces a value of over 512 bytes";
  if (sizeof(Program) + sizeof(Scratch) + 64 > parameter_bytes)
    return "its steps capture more than a kernel's parameters can hold";
  return {};
}

}  // namespace refrain::detail::cuda
