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
Choice choose_for(DeviceQueue& queue, Lowering requested, const State* state,
                  const Program& program) {
  Situation situation{.requested = requested,
                      .device = queue.capabilities(),
                      .obstacle = fusion_obstacle<State, Program>(),
                      .in_node_body = capturing_node_body(queue),
                      .costly = Program::outline.has_costly_body};
  inspect_recordings(program, [&](const Recorded& recorded) {
    situation.host_driven = situation.host_driven || recorded.host_driven();
  });
  if constexpr (fusion_obstacle<State, Program>().empty()) {
    if (owns(program, state))
      situation.obstacle = "it captures its own State's Scalar, which a fused kernel lets go stale";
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

/// Whether a condition, length or update of the program has captured the GPU's memory.
template <class Program>
bool control_reaches_memory(const DeviceQueue& queue, const Program& program) {
  bool reaches = false;
  inspect(program, [&](const auto& step) {
    if constexpr (requires { step.condition; }) reaches |= queue.reaches_memory(step.condition);
    if constexpr (requires { step.update; }) reaches |= queue.reaches_memory(step.update);
    if constexpr (requires { step.domain.bound; })
      reaches |= queue.reaches_memory(step.domain.length);
  });
  return reaches;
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
                   control_reaches_memory(queue, program), queue.scratch(), program);
      return;
    }
  }
  const auto queue_steps = [&] { launch_steps(queue, NodeDriver(queue), state, program); };
  const std::function<void()> graph = choice.kind == Choice::Kind::graph && !queue.capturing()
                                          ? build_graph(queue, "program", queue_steps)
                                          : nullptr;
  graph ? graph() : queue_steps();
}

}  // namespace refrain::detail::cuda
