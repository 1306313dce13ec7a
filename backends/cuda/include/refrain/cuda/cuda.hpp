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

/// The execution space that launches kernels on an NVIDIA GPU, through one CUDA stream.
///
/// Calls are asynchronous. `fence()` waits for the queued work, `stream()` gives the
/// `cudaStream_t`, and `device()` the GPU's number. A program keeps its State on the device, and
/// the host queues several iterations of a loop each time that it reads the loop's condition.
/// Copies of a space share its queue.
class Cuda : public detail::cuda::CudaSpace {
 public:
  /// Settings for a space with a queue of its own.
  struct Options {
    /// The CUDA device number. By default it is that of `stream`, or else the thread's current
    /// device.
    std::optional<int> device = std::nullopt;
    /// A `cudaStream_t` to queue on; by default the space creates one. The caller keeps it alive
    /// while work is given to the space.
    std::optional<detail::cuda::Stream> stream = std::nullopt;
  };

  /// Makes a space on the default queue, which every `Cuda{}` and `CudaGraph{}` shares. Throws the
  /// reason if there is no usable GPU.
  Cuda() : CudaSpace(detail::cuda::DeviceQueue::shared_default()) {}
  /// Makes a space on a new queue. Throws the reason if the GPU is not usable.
  explicit Cuda(const Options& options)
      : CudaSpace(std::make_shared<detail::cuda::DeviceQueue>(options.device, options.stream)) {}

  /// The backend's name, for reports and error messages.
  static constexpr std::string_view name() { return "cuda"; }
  /// Reports whether the backend can run on this machine, with the device or the reason why not.
  static Availability available() { return detail::cuda::probe_device(); }

  /// Backend interface: runs a program for `run`.
  template <class State, class Program>
  void launch_program(State* state, const Program& program) const {
    if constexpr (detail::cuda::require_nvcc<Program>())
      launch_steps(detail::cuda::HostDriver(queue()), state, program);
  }

  /// Backend interface: says how `run` would lower a program.
  template <class State, class Program>
  Plan plan_program(State*, const Program&) const {
    return {"stream", "a kernel per step, several passes queued for each look at a condition"};
  }
};

}  // namespace refrain
