#pragma once

// The queue must outlive what these return.

#include <functional>
#include <memory>
#include <string_view>
#include <typeinfo>
#include <vector>

#include <refrain/core/base/detail/callables.hpp>
#include <refrain/core/base/detail/owner.hpp>
#include <refrain/core/graph/static_graph.hpp>
#include <refrain/cuda/control.hpp>
#include <refrain/cuda/device_queue.hpp>

namespace refrain::detail::cuda {

/// Captures what `enqueue` gives to the queue as a graph, and gives a function that launches it. It
/// gives none if the capture keeps being invalidated, or copies host memory that is not pinned.
std::function<void()> build_graph(DeviceQueue& queue, std::string_view label,
                                  FunctionRef<void()> enqueue);

/// Captures the queue's stream, to see whether anything is queued on it.
std::unique_ptr<Tripwire> watch_by_capture(DeviceQueue& queue);

std::unique_ptr<GraphCache> make_graph_cache(DeviceQueue& queue);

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

/// Whether the queue's work is going into the body of a WHILE or IF node.
bool capturing_node_body(const DeviceQueue& queue);

/// Drives a Stepper's loops and branches with WHILE and IF nodes, in the graph being captured.
/// Outside a capture the host drives the same kernels.
class NodeDriver final : public HostDriver {
 public:
  using HostDriver::HostDriver;

  Signal open() const override;
  void repeat(Signal signal, bool guarded, FunctionRef<void()> body) const override;
  void branch(Signal signal, FunctionRef<void()> body) const override;
};

}  // namespace refrain::detail::cuda
