#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include <refrain/core/function_ref.hpp>
#include <refrain/core/static_graph.hpp>
#include <refrain/cuda/device_queue.hpp>

// The queue must outlive what these return.

namespace refrain::detail::cuda {

/// Captures what `enqueue` gives to the queue as a graph, and gives a function that launches it.
/// It gives none if the capture keeps being spoilt, or copies host memory that is not pinned.
std::function<void()> build_graph(DeviceQueue& queue, std::string_view label,
                                  FunctionRef<void()> enqueue);

/// Captures the queue's stream, to see whether anything is queued on it.
std::unique_ptr<Tripwire> watch_by_capture(DeviceQueue& queue);

std::unique_ptr<GraphCache> make_graph_cache(DeviceQueue& queue);

}  // namespace refrain::detail::cuda
