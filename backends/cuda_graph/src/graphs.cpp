#include <string>

#include <refrain/cuda_graph/graphs.hpp>

#include "executable.hpp"

namespace refrain::detail::cuda {

std::function<void()> build_graph(DeviceQueue& queue, std::string_view label,
                                  FunctionRef<void()> enqueue) {
  const DeviceScope scope(queue.device());
  const Executable executable(label, Capture::of(queue, label, enqueue).graph);
  return [&queue, executable, name = std::string(label)] {
    const DeviceScope launching(queue.device());
    executable.launch(name, queue.stream());
  };
}

}  // namespace refrain::detail::cuda
