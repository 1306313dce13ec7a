#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <utility>

#include <refrain/core/graph/recording.hpp>
#include <refrain/core/space.hpp>
#include <refrain/cuda/cuda_space.hpp>
#include <refrain/cuda_graph/choice.hpp>
#include <refrain/cuda_graph/graphs.hpp>

#ifdef __CUDACC__
#include <refrain/cuda_graph/launch_program.cuh>
#endif

namespace refrain {

/// An NVIDIA GPU, through CUDA graphs. A recording is one launch, and so is a program, with all its
/// loops and branches; neither waits, unless it holds a host task.
class CudaGraph : public detail::cuda::CudaSpace {
 public:
  /// What a new queue is made from.
  struct Options {
    /// CUDA's number for the GPU. Unless set, it is the stream's or the thread's current one.
    std::optional<int> device = std::nullopt;
    /// A `cudaStream_t` to queue on. The caller keeps it alive while work is given to the space.
    std::optional<detail::cuda::Stream> stream = std::nullopt;
    /// How programs run.
    Lowering lowering = Lowering::automatic;
  };

  /// The default queue, which Cuda shares. Throws the reason if there is no usable GPU.
  CudaGraph() : CudaGraph(detail::cuda::DeviceQueue::shared_default(), Lowering::automatic) {}
  /// A new queue.
  explicit CudaGraph(const Options& options)
      : CudaGraph(std::make_shared<detail::cuda::DeviceQueue>(options.device, options.stream),
                  options.lowering) {}

  /// The backend's name.
  static constexpr std::string_view name() { return "cuda-graph"; }
  /// Whether it can run here, and on what or why not.
  static Availability available() { return detail::cuda::probe_device(); }

  // For core to call; see `record`, `StaticGraph` and `run`.

  detail::Compile compiler() const {
    return [&device = queue()](std::string_view label, std::span<const detail::Operation> work) {
      return detail::cuda::build_graph(device, label, [&] { detail::replay(work); });
    };
  }

  std::unique_ptr<detail::GraphCache> graph_cache() const {
    return detail::cuda::make_graph_cache(queue());
  }

  template <class State, class Program>
  void launch_program(State* state, const Program& program) const {
    if constexpr (detail::cuda::require_nvcc<Program>())
      launch_chosen(queue(), lowering_, state, program);
  }

  template <class State, class Program>
  Plan plan_program(State* state, const Program& program) const {
    if constexpr (detail::cuda::require_nvcc<Program>())
      return choose_for(queue(), lowering_, state, program).plan();
    else
      return {};
  }

 private:
  CudaGraph(std::shared_ptr<detail::cuda::DeviceQueue> device, Lowering lowering)
      : CudaSpace(std::move(device)), lowering_(lowering) {
    queue().stream_watcher = detail::cuda::watch_by_capture;
  }

  Lowering lowering_;
};

}  // namespace refrain
