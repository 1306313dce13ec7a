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

/// The execution space that runs recordings and programs on an NVIDIA GPU as CUDA graphs or fused
/// kernels.
///
/// A recording is one launch, and so is a program, with all its loops and branches; neither waits,
/// unless it holds a host task. Otherwise it is like Cuda, and has the same `fence()`, `stream()`
/// and `device()`.
class CudaGraph : public detail::cuda::CudaSpace {
 public:
  /// Settings for a space with a queue of its own.
  struct Options {
    /// The CUDA device number. By default it is that of `stream`, or else the thread's current
    /// device.
    std::optional<int> device = std::nullopt;
    /// A `cudaStream_t` to queue on; by default the space creates one. The caller keeps it alive
    /// while work is given to the space.
    std::optional<detail::cuda::Stream> stream = std::nullopt;
    /// Whether programs run as graphs or as fused kernels.
    Lowering lowering = Lowering::automatic;
  };

  /// Makes a space on the default queue, which every `Cuda{}` and `CudaGraph{}` shares. Throws the
  /// reason if there is no usable GPU.
  CudaGraph() : CudaGraph(detail::cuda::DeviceQueue::shared_default(), Lowering::automatic) {}
  /// Makes a space on a new queue. Throws the reason if the GPU is not usable.
  explicit CudaGraph(const Options& options)
      : CudaGraph(std::make_shared<detail::cuda::DeviceQueue>(options.device, options.stream),
                  options.lowering) {}

  /// The backend's name, for reports and error messages.
  static constexpr std::string_view name() { return "cuda-graph"; }
  /// Reports whether the backend can run on this machine, with the device or the reason why not.
  static Availability available() { return detail::cuda::probe_device(); }

  /// Backend interface: turns a recording into a CUDA graph.
  detail::Compile compiler() const {
    return [&device = queue()](std::string_view label, std::span<const detail::Operation> work) {
      return detail::cuda::build_graph(device, label, [&] { detail::replay(work); });
    };
  }

  /// Backend interface: the graphs that a StaticGraph keeps between its runs.
  std::unique_ptr<detail::GraphCache> graph_cache() const {
    return detail::cuda::make_graph_cache(queue());
  }

  /// Backend interface: runs a program for `run`.
  template <class State, class Program>
  void launch_program(State* state, const Program& program) const {
    if constexpr (detail::cuda::require_nvcc<Program>())
      launch_chosen(queue(), lowering_, state, program);
  }

  /// Backend interface: says how `run` would lower a program.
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
