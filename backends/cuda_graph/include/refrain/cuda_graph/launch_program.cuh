#pragma once

#include <algorithm>

#include <refrain/cuda/stepper.cuh>
#include <refrain/cuda_graph/choice.hpp>
#include <refrain/cuda_graph/fused_kernel.cuh>
#include <refrain/cuda_graph/graphs.hpp>
#include <refrain/cuda_graph/node_driver.hpp>

namespace refrain::detail::cuda {

/// Gathers the facts about a program and the GPU, and chooses.
template <class State, class Program>
Choice choose_for(DeviceQueue& queue, Lowering requested, const State*, const Program& program) {
  Situation situation{.requested = requested,
                      .device = queue.capabilities(),
                      .obstacle = fusion_obstacle<State, Program>(),
                      .in_node_body = capturing_node_body(queue),
                      .costly = Program::outline.has_costly_body};
  inspect_recordings(program, [&](const Recorded& recorded) {
    situation.host_driven = situation.host_driven || recorded.host_driven();
  });
  if constexpr (fusion_obstacle<State, Program>().empty()) {
    inspect(program, [&](const auto& step) {
      if constexpr (requires { step.domain; }) {
        const auto& domain = bound_of(step.domain);
        situation.threads = std::max(situation.threads, threads_for(domain));
        if constexpr (std::same_as<decltype(domain), const Teams&>)
          situation.teams.push_back(domain);
      }
    });
    const void* kernel = DeviceQueue::address_of(fused_kernel<State, Program>);
    if (!situation.teams.empty()) situation.shared_bytes = queue.allow_shared_bytes(kernel);
    situation.resident_blocks = queue.resident_blocks(kernel, fused_threads);
    situation.cluster_blocks = queue.cluster_blocks(kernel, fused_threads);
  }
  return choose(situation);
}

/// Queues a program in the chosen way: into the graph being captured, if there is one.
template <class State, class Program>
void launch_chosen(DeviceQueue& queue, Lowering requested, State* state, const Program& program) {
  const Choice choice = choose_for(queue, requested, state, program);
  if constexpr (fusion_obstacle<State, Program>().empty()) {
    if (choice.kind == Choice::Kind::fused) {
      const LaunchShape& shape = choice.shape;
      const Reach reach = shape.cooperative   ? Reach::grid
                          : shape.one_cluster ? Reach::cluster
                                              : Reach::block;
      queue.launch("fused program", fused_kernel<State, Program>, shape, state, reach,
                   queue.scratch(), program);
      return;
    }
  }
  const auto queue_steps = [&] { launch_steps(queue, NodeDriver(queue), state, program); };
  if (choice.kind == Choice::Kind::graph && !queue.capturing())
    build_graph(queue, "program", queue_steps)();
  else
    queue_steps();
}

}  // namespace refrain::detail::cuda
