#pragma once

#include <algorithm>

#include <refrain/cuda/fused_kernel.cuh>
#include <refrain/cuda/fused_needs.hpp>
#include <refrain/cuda/stepper.cuh>
#include <refrain/cuda_graph/choice.hpp>
#include <refrain/cuda_graph/graphs.hpp>

namespace refrain::detail::cuda {

/// NodeDriver's handles are those of WHILE and IF nodes.
__device__ inline void Signal::operator()(bool holds) const {
  if (holds ? on_true : on_false) cudaGraphSetConditional(handle, holds ? 1 : 0);
}

template <class Step>
void note_step(Situation& situation, const Step& step) {
  situation.threads = std::max(situation.threads, threads_of(step));
  if constexpr (requires { step.domain; }) {
    if (suits_tiles(step) && bound_of(step.domain).count >= long_step)
      situation.tiled_step = step.label.text();
    const auto& domain = bound_of(step.domain);
    if constexpr (std::same_as<decltype(domain), const Teams&>) situation.teams.push_back(domain);
    if constexpr (Step::kind == "scan_step")
      situation.scanned = std::max(situation.scanned, domain.count);
  }
}

/// Gathers the facts about a program and the GPU, and chooses.
template <class State, class Program>
Choice choose_for(DeviceQueue& queue, Lowering requested, State* state, const Program& program) {
  Situation situation{.requested = requested,
                      .device = queue.capabilities(),
                      .obstacle = fusion_obstacle<Program>(),
                      .in_node_body = capturing_node_body(queue),
                      .cost = Program::outline.cost,
                      .reduction_bytes = Program::outline.reduction_bytes};
  inspect_recordings(program, [&](const Recorded& recorded) {
    situation.host_driven = situation.host_driven || recorded.host_driven();
  });
  if constexpr (fusion_obstacle<Program>().empty()) {
    if (owns(program, state))
      situation.obstacle = "it captures its own State's Scalar, which a fused kernel lets go stale";
    inspect(program, [&](const auto& step) { note_step(situation, step); });
    const auto kernel_for = [](Cost cost) {
      return DeviceQueue::address_of(fused_kernel_for<State, Program>(cost));
    };
    if (situation.cost == Cost::moderate && spills(queue.traits(kernel_for(Cost::moderate))))
      situation.cost = Cost::unknown;
    const void* kernel = kernel_for(situation.cost);
    situation.kernel = queue.traits(kernel);
    if (!situation.teams.empty()) situation.shared_bytes = queue.allow_shared_bytes(kernel);
    situation.resident_blocks = queue.resident_blocks(kernel, situation.kernel.max_threads);
    situation.cluster_blocks = queue.cluster_blocks(kernel, situation.kernel.max_threads);
    if (needs_survey(situation))
      Stepper<State>(NodeDriver(queue), state, &situation.steps).run(program);
  }
  return choose(situation);
}

template <class State, class Program>
ProgramIdentity identity_of(const State* state, const Program& program) {
  ProgramIdentity identity{state, &typeid(State), {}};
  inspect(program, [&](const auto& step) {
    if constexpr (requires { step.recording; })
      identity.labels.push_back(step.recording.detail_recorded().identity());
    else if constexpr (requires { step.label; })
      identity.labels.push_back(step.label);
  });
  return identity;
}

/// Queues a program in the chosen way: into the graph being captured, if there is one.
template <class State, class Program>
void launch_chosen(DeviceQueue& queue, Lowering requested, State* state, const Program& program) {
  const Choice choice = choose_for(queue, requested, state, program);
  if constexpr (fusion_obstacle<Program>().empty()) {
    if (choice.kind == Choice::Kind::fused) {
      const LaunchShape& shape = choice.shape;
      const BarrierScope barrier_scope = shape.cooperative   ? BarrierScope::grid
                                         : shape.one_cluster ? BarrierScope::cluster
                                                             : BarrierScope::block;
      const auto kernel = fused_kernel_for<State, Program>(choice.cost);
      const Scratch scratch = scratch_for(queue, DeviceQueue::address_of(kernel));
      queue.launch("fused program", kernel, shape, state, barrier_scope,
                   control_reaches_memory(queue, program), scratch, program);
      return;
    }
  }
  const auto queue_steps = [&] { launch_steps(NodeDriver(queue), state, program); };
  const bool launched = choice.kind == Choice::Kind::graph && !queue.capturing() &&
                        launch_kept_graph(queue, identity_of(state, program), queue_steps);
  if (!launched) queue_steps();
}

}  // namespace refrain::detail::cuda
