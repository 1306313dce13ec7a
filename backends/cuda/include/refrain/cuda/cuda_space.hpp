#pragma once

#include <memory>
#include <string_view>
#include <utility>

#include <refrain/core/backend/detail/sorting.hpp>
#include <refrain/core/recorder.hpp>
#include <refrain/core/space.hpp>
#include <refrain/cuda/device_queue.hpp>
#include <refrain/cuda/lanes.hpp>

#ifdef __CUDACC__
#include <refrain/cuda/batch_kernel.cuh>
#include <refrain/cuda/pattern_kernels.cuh>
#include <refrain/cuda/scan_kernel.cuh>
#endif

namespace refrain::detail::cuda {

/// A plain C++ file can use spaces and Views, but does not see the functions that launch kernels.
/// Refusing it means that no template has one body from nvcc and another from the host compiler.
template <class Dependent>
constexpr bool require_nvcc() {
#ifdef __CUDACC__
  return true;
#else
  static_assert(sizeof(Dependent) == 0,
                "this file launches CUDA kernels: pass it to refrain_compile in CMake");
  return false;
#endif
}

/// What Cuda and CudaGraph have in common: the memory, the queue, the patterns and batches.
class CudaSpace {
 public:
  /// The kind of memory in which this space's Views live.
  using Memory = CudaMemory;
  /// The team handle that a kernel body over `Teams` receives, like Kokkos's `member_type`.
  using Team = cuda::Team;

  /// Waits for the queued work, and throws what went wrong in it. Throws while recording.
  void fence() const { detail::fence(*queue_); }

  /// The `cudaStream_t` that the space's work goes to, for other libraries to queue theirs on.
  /// While recording, it throws outside `native`. Under a StaticGraph, outside `native`, it makes
  /// the rest of the body run without a graph.
  Stream stream() const {
    const Turn turn(*queue_, "stream", {});
    if (turn.recorder() != nullptr) turn.recorder()->bypass("stream");
    return queue_->hand_out_stream();
  }
  /// The CUDA device number.
  int device() const { return queue_->device(); }

  // For core to call; see ExecutionSpace.

  DeviceQueue& queue() const { return *queue_; }

  static int detail_claim_device(int turn) { return cuda::claim_device(turn); }

  Capacity capacity() const {
    return {.lanes = 32, .threads = Index{1024} * queue_->capabilities().multiprocessors};
  }

  template <class D, class Body, class... Extra>
  void launch_for(std::string_view label, const D& domain, const Body& body,
                  const Extra&... extra) const {
    if constexpr (require_nvcc<Body>()) launch_for_kernel(*queue_, label, domain, body, extra...);
  }

  template <class D, class R, class Body, class... Extra>
  void launch_reduce(std::string_view label, const D& domain, const R& reducer, const Body& body,
                     typename R::value_type* result, const Extra&... extra) const {
    if constexpr (require_nvcc<Body>())
      launch_reduce_kernel(*queue_, label, domain, reducer, body, result, extra...);
  }

  template <class D, class R, class Body>
  void launch_scan(std::string_view label, const D& domain, const R& reducer, const Body& body,
                   typename R::value_type* total) const {
    if constexpr (require_nvcc<Body>())
      launch_scan_kernels(*queue_, label, Span{domain.first, domain.count}, reducer, body, total);
  }

  template <class State, class Program>
  Plan plan_batch(State* states, Index count, const Program& program) const {
    if constexpr (require_nvcc<Program>())
      return plan_blocks(*queue_, states, count, program);
    else
      return {};
  }

  template <class State, class Program>
  void launch_batch(std::string_view label, State* states, Index count,
                    const Program& program) const {
    if constexpr (require_nvcc<Program>()) launch_blocks(*queue_, label, states, count, program);
  }

  std::size_t sort_room(const SortJob& job) const;
  void launch_sort(const SortJob& job) const;

 protected:
  explicit CudaSpace(std::shared_ptr<DeviceQueue> queue) : queue_(std::move(queue)) {}

 private:
  std::shared_ptr<DeviceQueue> queue_;
};

}  // namespace refrain::detail::cuda
