#include <optional>
#include <string>

#include <refrain/cuda_graph/graphs.hpp>

#include "executable.hpp"

namespace refrain::detail::cuda {

std::function<void()> build_graph(DeviceQueue& queue, std::string_view label,
                                  FunctionRef<void()> enqueue) {
  const DeviceScope scope(queue.gpu());
  const std::optional<Capture::Result> captured = Capture::for_later(queue, label, enqueue);
  if (!captured) return nullptr;
  return [&queue, executable = Executable(queue, label, captured->graph.get()),
          name = std::string(label)] {
    const DeviceScope launching(queue.gpu());
    executable.launch(name, queue.stream());
  };
}

}  // namespace refrain::detail::cuda
