#pragma once

// A batch is the fused kernel with a block for each problem. The problems lie along `gridDim.y`,
// and `gridDim.x` is 1, so code that partitions a step over the grid sees a grid of one block.

#include <algorithm>
#include <string>

#include <refrain/cuda/batch_choice.hpp>
#include <refrain/cuda/fused_kernel.cuh>
#include <refrain/cuda/fused_needs.hpp>

namespace refrain::detail::cuda {

/// A FusedScope for one block, which takes little shared memory, so that many fit.
template <std::size_t value_bytes>
class BlockScope {
 public:
  static constexpr Blocks blocks = Blocks::batched;

  struct Shared {
    alignas(64) std::byte per_warp[batch_threads / warp_size * value_bytes];
  };

  __device__ BlockScope(const Scratch& scratch, Shared& shared)
      : scratch_(scratch), shared_(shared) {}

  __device__ const Scratch& scratch() const { return scratch_; }
  __device__ static void barrier() { __syncthreads(); }

  template <class R, class T, class Finish>
  __device__ void reduce(const R& reducer, T value, const Finish& finish) {
    T* per_warp = reinterpret_cast<T*>(shared_.per_warp);
    const bool few = threads_in_block() <= few_warps * warp_size;
    if (few) {
      if (lane_in_warp() == 0 && threadIdx.x > 0) per_warp[warp_in_block()] = value;
      __syncthreads();
    } else {
      value = join_block(reducer, value, per_warp);
    }
    once_per_block([&] {
#pragma unroll 1
      for (int warp = 1; few && warp < threads_in_block() / warp_size; ++warp)
        value = reducer.join(value, per_warp[warp]);
      finish(value);
    });
  }

  template <class R, class T>
  __device__ Prefix<T> scan(const R& reducer, const T& value) {
    return scan_block(reducer, value, reinterpret_cast<T*>(shared_.per_warp));
  }

 private:
  /// One thread joins this many warps' values sooner than shuffles would.
  static constexpr int few_warps = 4;

  const Scratch& scratch_;
  Shared& shared_;
};

template <class State, class Program>
__device__ void run_problem(State* states, bool control_uses_memory, const Scratch& scratch,
                            const Program& program) {
  __builtin_assume(gridDim.x == 1 && blockIdx.x == 0);
  using Scope = BlockScope<reduction_room<Program>>;
  __shared__ typename Scope::Shared shared;
  Scope scope(scratch, shared);
  run_in<false>(scope, states + blockIdx.y, control_uses_memory, program);
}

template <class State, class Program>
__global__ void __launch_bounds__(batch_threads, 2)
    batch_lean_kernel(State* states, bool control_uses_memory,
                      REFRAIN_DETAIL_IN_PLACE Scratch scratch,
                      REFRAIN_DETAIL_IN_PLACE Program program) {
  run_problem(states, control_uses_memory, scratch, program);
}

template <class State, class Program>
__global__ void REFRAIN_DETAIL_ALL_REGISTERS
batch_roomy_kernel(State* states, bool control_uses_memory, REFRAIN_DETAIL_IN_PLACE Scratch scratch,
                   REFRAIN_DETAIL_IN_PLACE Program program) {
  run_problem(states, control_uses_memory, scratch, program);
}

/// Moderate bodies take the lean kernel if it does not spill, and the roomy one could not hold all
/// the batch's `threads` at once.
template <class State, class Program>
auto batch_kernel_for([[maybe_unused]] DeviceQueue& queue, [[maybe_unused]] Index threads) {
  if constexpr (Program::outline.cost == Cost::light) {
    return batch_lean_kernel<State, Program>;
  } else if constexpr (Program::outline.cost == Cost::moderate) {
    const auto lean = batch_lean_kernel<State, Program>, roomy = batch_roomy_kernel<State, Program>;
    const Index held = Index{queue.traits(DeviceQueue::address_of(roomy)).max_threads} *
                       queue.capabilities().multiprocessors;
    return threads <= held || spills(queue.traits(DeviceQueue::address_of(lean))) ? roomy : lean;
  } else {
    return batch_roomy_kernel<State, Program>;
  }
}

template <class State, class Program>
BatchChoice choose_batch_for([[maybe_unused]] DeviceQueue& queue, [[maybe_unused]] Index problems,
                             [[maybe_unused]] const Program& program) {
  if constexpr (!fusion_obstacle<Program>().empty()) {
    return {std::string(fusion_obstacle<Program>())};
  } else {
    const void* kernel = DeviceQueue::address_of(
        batch_kernel_for<State, Program>(queue, problems * widest_step(program)));
    BatchNeeds needs{.problems = problems,
                     .multiprocessors = queue.capabilities().multiprocessors,
                     .cost = Program::outline.cost,
                     .kernel = queue.traits(kernel)};
    inspect(program, [&](const auto& step) {
      needs.threads = std::max(needs.threads, threads_of(step));
      if constexpr (requires { bound_of(step.domain).scratch_bytes; })
        needs.teams.push_back(bound_of(step.domain));
    });
    if (!needs.teams.empty()) needs.shared_bytes = queue.allow_shared_bytes(kernel);
    return choose_batch(needs);
  }
}

template <class State, class Program>
Plan plan_blocks(DeviceQueue& queue, State*, Index problems, const Program& program) {
  const BatchChoice choice = choose_batch_for<State>(queue, problems, program);
  if (!choice.obstacle.empty()) return {{}, choice.obstacle};
  return {"batch", words("a block of ", choice.shape.threads, " threads for each problem"), false};
}

template <class State, class Program>
void launch_blocks([[maybe_unused]] DeviceQueue& queue, [[maybe_unused]] std::string_view label,
                   [[maybe_unused]] State* states, [[maybe_unused]] Index problems,
                   [[maybe_unused]] const Program& program) {
  if constexpr (fusion_obstacle<Program>().empty()) {
    const auto kernel = batch_kernel_for<State, Program>(queue, problems * widest_step(program));
    const Scratch scratch = scratch_for(queue, DeviceQueue::address_of(kernel));
    const bool control_uses_memory = control_reaches_memory(queue, program);
    LaunchShape shape = choose_batch_for<State>(queue, problems, program).shape;
    for (Index first = 0; first < problems; first += shape.layers) {
      shape.layers = static_cast<int>(std::min<Index>(problems - first, LaunchShape::most_layers));
      queue.launch(label, kernel, shape, states + first, control_uses_memory, scratch, program);
    }
  }
}

}  // namespace refrain::detail::cuda
