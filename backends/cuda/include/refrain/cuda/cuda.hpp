#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include <refrain/core/space.hpp>
#include <refrain/cuda/control.hpp>
#include <refrain/cuda/cuda_space.hpp>

#ifdef __CUDACC__
#include <refrain/cuda/stepper.cuh>
#endif

namespace refrain {

/// An NVIDIA GPU, through a stream. A program keeps its State on the device, and the host queues
/// several passes of a loop for each look at the condition.
class Cuda : public detail::cuda::CudaSpace {
 public:
  /// What a new queue is made from.
  struct Options {
    /// CUDA's number for the GPU. Unless set, it is the stream's or the thread's current one.
    std::optional<int> device = std::nullopt;
    /// A `cudaStream_t` to queue on. The caller keeps it alive while work is given to the space.
    std::optional<detail::cuda::Stream> stream = std::nullopt;
  };

  /// The default queue, which CudaGraph shares. Throws the reason if there is no usable GPU.
  Cuda() : CudaSpace(detail::cuda::DeviceQueue::shared_default()) {}
  /// A new queue.
  explicit Cuda(const Options& options)
      : CudaSpace(std::make_shared<detail::cuda::DeviceQueue>(options.device, options.stream)) {}

  /// The backend's name.
  static constexpr std::string_view name() { return "cuda"; }
  /// Whether it can run here, and on what or why not.
  static Availability available() { return detail::cuda::probe_device(); }

  // For core to call; see `run`.

  template <class State, class Program>
  void launch_program(State* state, const Program& program) const {
    if constexpr (detail::cuda::require_nvcc<Program>())
      launch_steps(detail::cuda::HostDriver(queue()), state, program);
  }

  template <class State, class Program>
  Plan plan_program(State*, const Program&) const {
    return {"stream", "a kernel per step, several passes queued for each look at a condition"};
  }
};

}  // namespace refrain
