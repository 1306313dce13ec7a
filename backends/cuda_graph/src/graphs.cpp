#include <optional>
#include <string>

#include <refrain/cuda_graph/graphs.hpp>

#include "executable.hpp"

namespace refrain::detail::cuda {

std::function<void()> build_graph(DeviceQueue& queue, std::string_view label,
                                  FunctionRef<void()> enqueue) {
  constexpr int tries = 3;  // another thread may have spoilt it
  const DeviceScope scope(queue.gpu());
  std::optional<Capture::Result> captured;
  for (int k = 0; k < tries && !captured; ++k) captured = Capture::of(queue, label, enqueue);
  // That memory may be a local of a native function, which is gone before the graph runs.
  if (!captured || copies_pageable_memory(nodes_of(captured->graph.get()))) return nullptr;
  return [&queue, executable = Executable(queue, label, captured->graph.get()),
          name = std::string(label)] {
    const DeviceScope launching(queue.gpu());
    executable.launch(name, queue.stream());
  };
}

}  // namespace refrain::detail::cuda
