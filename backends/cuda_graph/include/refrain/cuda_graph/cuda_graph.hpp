#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include <refrain/core/plan.hpp>
#include <refrain/core/recording.hpp>
#include <refrain/cuda/cuda_space.hpp>
#include <refrain/cuda_graph/capture.hpp>
#include <refrain/cuda_graph/lowering.hpp>

#ifdef __CUDACC__
#include <refrain/cuda_graph/launch_program.cuh>
#endif

namespace refrain {

/// An NVIDIA GPU, through CUDA graphs. A recording is one launch, and so is a program, with all its
/// loops and branches; neither waits.
class CudaGraph : public detail::cuda::CudaSpace {
 public:
  struct Options {
    Lowering lowering = Lowering::automatic;
  };

  /// The default queue, which Cuda shares. Throws the reason if there is no usable GPU.
  CudaGraph() : CudaSpace(detail::cuda::DeviceQueue::shared_default()) {}
  /// A new queue.
  explicit CudaGraph(const Options& options)
      : CudaSpace(std::make_shared<detail::cuda::DeviceQueue>()), lowering_(options.lowering) {}

  static constexpr std::string_view name() { return "cuda-graph"; }
  static Availability available() { return detail::cuda::probe_device(); }

  // For core to call; see `record` and `run`.

  std::function<void()> compile(const detail::Recorded& recorded) const {
    return detail::cuda::capture(queue(), recorded.label, [&] { recorded.replay(); });
  }

  template <class State, class Program>
  void launch_program(State* state, const Program& program) const {
    detail::cuda::require_nvcc<Program>();
    launch_chosen(queue(), lowering_, state, program);
  }

  template <class State, class Program>
  Plan plan_program(State* state, const Program& program) const {
    detail::cuda::require_nvcc<Program>();
    return choose_for(queue(), lowering_, state, program).plan();
  }

 private:
  Lowering lowering_ = Lowering::automatic;
};

}  // namespace refrain
