#pragma once

#include <typeinfo>
#include <vector>

#include <refrain/core/function_ref.hpp>
#include <refrain/core/owner.hpp>
#include <refrain/cuda/device_queue.hpp>

namespace refrain::detail::cuda {

/// What tells one run's graph from another's. It keeps none of the program's memory alive.
struct ProgramIdentity {
  const void* state;
  const std::type_info* state_type;
  /// Those of all its steps, in order.
  std::vector<Label> labels;

  bool operator==(const ProgramIdentity&) const = default;
};

/// Launches the graph of what `enqueue` gives to the queue. The queue keeps it for the next run of
/// the same program, and a new program of the same form takes over the graph of one that has gone.
/// False if no graph can be kept for it, and then nothing is queued.
bool launch_kept_graph(DeviceQueue& queue, ProgramIdentity identity, FunctionRef<void()> enqueue);

}  // namespace refrain::detail::cuda
