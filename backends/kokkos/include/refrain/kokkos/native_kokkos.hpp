#pragma once

#include <concepts>
#include <string>
#include <string_view>
#include <utility>

#include <refrain/core/base/error.hpp>
#include <refrain/core/graph/foreign_work.hpp>
#include <refrain/kokkos/kokkos_memory.hpp>

namespace refrain {

struct CudaMemory;

namespace detail::kokkos {

/// Stands for the scratch memory of Kokkos's default instance.
inline constexpr char default_workspace = 0;

#ifdef KOKKOS_ENABLE_CUDA
/// Makes what `later` is given from now on follow what `earlier` has been given. In a capture, that
/// takes `later` into the graph.
inline void order_streams(std::string_view label, cudaStream_t earlier, cudaStream_t later) {
  cudaEvent_t event = nullptr;
  cudaError_t status = cudaEventCreateWithFlags(&event, cudaEventDisableTiming);
  if (status == cudaSuccess) status = cudaEventRecord(event, earlier);
  if (status == cudaSuccess) status = cudaStreamWaitEvent(later, event);
  if (event != nullptr) cudaEventDestroy(event);
  if (status != cudaSuccess) fail("native_kokkos", label, cudaGetErrorString(status));
}
#endif

template <class Space, class Work>
void run_in_order([[maybe_unused]] const Space& space, [[maybe_unused]] std::string_view label,
                  const Work& work) {
#ifdef KOKKOS_ENABLE_CUDA
  if constexpr (detail::SpaceWith<Space, CudaMemory>) {
    const cudaStream_t ours = space.stream(), theirs = ::Kokkos::Cuda().cuda_stream();
    order_streams(label, ours, theirs);
    try {
      work();
    } catch (...) {
      order_streams(label, theirs, ours);
      throw;
    }
    return order_streams(label, theirs, ours);
  }
#endif
  if constexpr (!on_host) space.queue().wait();
  work();
  ::Kokkos::fence();
}

}  // namespace detail::kokkos

/// Calls `work()` to launch Kokkos's kernels on its default instance, in order with the work of
/// `space`. As with `native`, it can be recorded, and must own what it captures and only queue: a
/// reduction's result goes to a View on the device. On CudaGraph the kernels become part of the
/// graph.
template <ExecutionSpace Space, std::copy_constructible Work>
void native_kokkos(const Space& space, std::string_view label, Work work) {
  static_assert(std::invocable<const Work&>,
                "a native_kokkos function takes no argument, and is not mutable");
  static_assert(!detail::CheckingMemory<typename Space::Memory> &&
                    (Space::Memory::host_accessible || !detail::kokkos::on_host),
                "this Kokkos cannot reach the space's memory");
  detail::submit_native(space.queue(), label,
                        [space, name = std::string(label), call = std::move(work)] {
                          detail::kokkos::run_in_order(space, name, call);
                        },
                        {.workspace = &detail::kokkos::default_workspace, .knows_stream = true});
}

}  // namespace refrain
