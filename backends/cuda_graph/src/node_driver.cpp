#include <refrain/cuda/host_driver.hpp>
#include <refrain/cuda_graph/node_driver.hpp>

#include "capture.hpp"

namespace refrain::detail::cuda {

bool capturing_node_body(const DeviceQueue& queue) {
  return queue.capturing() && Capture::current(queue).in_node_body();
}

NodeDriver::Signal NodeDriver::open() const {
  if (!queue_->capturing()) return {};
  return {Capture::current(*queue_).new_condition(), true, true};
}

void NodeDriver::repeat(Signal signal, bool guarded, FunctionRef<void()> body) const {
  if (queue_->capturing())
    Capture::current(*queue_).add_conditional(cudaGraphCondTypeWhile, signal.handle, body);
  else
    HostDriver(*queue_).repeat({}, guarded, body);
}

void NodeDriver::branch(Signal signal, FunctionRef<void()> body) const {
  if (queue_->capturing())
    Capture::current(*queue_).add_conditional(cudaGraphCondTypeIf, signal.handle, body);
  else
    HostDriver(*queue_).branch({}, body);
}

}  // namespace refrain::detail::cuda
