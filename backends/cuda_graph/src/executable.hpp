#pragma once

#include <memory>
#include <string_view>

#include <refrain/cuda/device_scope.hpp>

#include "capture.hpp"

namespace refrain::detail::cuda {

/// A graph that is ready to launch on a queue. Copies share it.
class Executable {
 public:
  Executable(DeviceQueue& queue, std::string_view label, const Graph& graph) : queue_(&queue) {
    const DeviceScope scope(queue.device());
    cudaGraphExec_t made = nullptr;
    check(cudaGraphInstantiate(&made, graph.get(), 0), "instantiating the graph", label);
    // A launch that is under way finishes first.
    executable_ = {made, [](cudaGraphExec_t doomed) { ignore(cudaGraphExecDestroy(doomed)); }};
  }

  /// Gives later launches the arguments of `graph`. False if it differs in more than that.
  bool update(const Graph& graph) const {
    const DeviceScope scope(queue_->device());
    cudaGraphExecUpdateResultInfo details{};
    const cudaError_t status = cudaGraphExecUpdate(executable_.get(), graph.get(), &details);
    ignore(status);
    return status == cudaSuccess;
  }

  void launch(std::string_view label) const {
    const DeviceScope scope(queue_->device());
    check(cudaGraphLaunch(executable_.get(), queue_->stream()), "launching the graph", label);
  }

 private:
  DeviceQueue* queue_;
  std::shared_ptr<CUgraphExec_st> executable_;
};

}  // namespace refrain::detail::cuda
