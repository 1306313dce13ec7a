#pragma once

#include <algorithm>
#include <cstddef>
#include <string_view>
#include <type_traits>

#include <refrain/core/step_types.hpp>
#include <refrain/cuda/shares.cuh>
#include <refrain/cuda_graph/fused_scope.cuh>

namespace refrain::detail::cuda {

/// One thread's run through a program. Each block keeps the State in shared memory, where it takes
/// no registers, and all update theirs alike.
///
/// A condition, length or update that may reach memory costs barriers: all must have read that
/// memory before any goes on to write it, and an update must write it only once.
template <class State, class Scope>
struct FusedRunner {
  State& state;
  /// Where the Scalar keeps it.
  State* home;
  Scope& scope;
  /// Whether any of those has captured memory.
  bool careful;

  template <class Condition>
  __device__ bool holds(const Condition& condition) const {
    const bool result = condition(static_cast<const State&>(state));
    if (careful_with(condition)) scope.barrier();
    return result;
  }
  template <class P, class Body>
  __device__ void operator()(const ForStep<P, Body>& step) const {
    if (is_void(step)) return;
    const State seen = state;
    for_share<Blocks::shared>(domain_of(step.domain, seen), {.alarm = scope.scratch().alarm},
                              step.body, seen);
    scope.barrier();
  }
  template <class P, class R, class Body, class Update>
  __device__ void operator()(const ReduceStep<P, R, Body, Update>& step) const {
    const std::conditional_t<SeldomUpdate<Update>, const State&, State> seen = state;
    const bool once = careful_with(step.update);
    scope.reduce(
        step.reducer,
        reduce_share<Blocks::shared>(domain_of(step.domain, seen), {.alarm = scope.scratch().alarm},
                                     step.reducer, step.body, seen),
        [&, this](const typename R::value_type& total) {
          if (!once || blockIdx.x == 0) step.update(state, total);
        });
    if (once) spread_state();
  }
  template <class Update>
  __device__ void operator()(const UpdateStep<Update>& step) const {
    const bool once = careful_with(step.update);
    __syncthreads();
    Scope::once_per_block([&, this] {
      if (!once || blockIdx.x == 0) step.update(state);
    });
    if (once) spread_state();
  }

 private:
  /// One that is too small to hold a pointer needs no code for that.
  template <class Function>
  __device__ bool careful_with(const Function&) const {
    return sizeof(Function) >= sizeof(void*) && careful;
  }

  template <class D>
  __device__ decltype(auto) domain_of(const D& domain, const State& seen) const {
    if constexpr (is_up_to<D>) {
      const auto length = static_cast<Index>(domain.length(seen));
      if (careful_with(domain.length)) scope.barrier();
      return cut_to(domain.bound, length, scope.scratch().alarm);
    } else {
      return domain;
    }
  }

  /// Gives every block the State of block 0.
  __device__ void spread_state() const {
    if (thread_in_grid() == 0) *home = state;
    scope.barrier();
    if (threadIdx.x == 0) state = *home;
    scope.barrier();
  }
};

/// A whole program as one kernel. One step reads what the last wrote, so the library's code in it
/// uses no `__restrict__` or read-only loads.
template <class State, class Program>
__global__ void __launch_bounds__(fused_threads, 1)
    fused_kernel(State* state, Reach reach, bool careful, REFRAIN_DETAIL_IN_PLACE Scratch scratch,
                 REFRAIN_DETAIL_IN_PLACE Program program) {
  using Scope =
      FusedScope<Program::outline.reduction_bytes + (Program::outline.reduction_bytes == 0)>;
  __shared__ typename Scope::Shared shared;
  __shared__ Uninitialised<State> copy;
  if (threadIdx.x == 0) *copy.data() = *state;
  Scope scope(reach, scratch, shared);
  scope.barrier();
  FusedRunner<State, Scope> runner{*copy.data(), state, scope, careful};
  walk(runner, program);
  if (thread_in_grid() == 0) *state = *copy.data();
}

/// Why a program of this type can have no fused kernel, or empty.
template <class State, class Program>
constexpr std::string_view fusion_obstacle() {
#ifdef __CUDA_ARCH_LIST__
  constexpr std::size_t parameter_bytes = std::min({__CUDA_ARCH_LIST__}) >= 700 ? 32764 : 4096;
#else
  constexpr std::size_t parameter_bytes = 4096;
#endif
  if (Program::outline.has_recording) return "one of its steps is a recording";
  // With the State, 64 values must fit in the 48 KiB of shared memory that every GPU gives a block.
  if (Program::outline.reduction_bytes > 512) return "it reduces a value of over 512 bytes";
  if (sizeof(State) > 8192) return "its State is over 8192 bytes";
  if (sizeof(Program) + sizeof(Scratch) + 64 > parameter_bytes)
    return "its steps capture more than a kernel's parameters can hold";
  return {};
}

}  // namespace refrain::detail::cuda
