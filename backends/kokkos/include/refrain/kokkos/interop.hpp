#pragma once

// Refrain beside Kokkos: one library's Views as the other's, without a copy, and Kokkos's kernels
// in a space's order. Outside `native_kokkos`, the caller fences on each side.

#include <concepts>
#include <cstddef>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include <refrain/core/base/error.hpp>
#include <refrain/core/graph/foreign_work.hpp>
#include <refrain/core/view/view.hpp>
#include <refrain/kokkos/runtime.hpp>

namespace refrain {

struct CudaMemory;

namespace detail::kokkos {

/// Kokkos's name for one of our memories, or void.
template <class Memory>
struct TheirMemory {
  using Type = std::conditional_t<Memory::host_accessible, ::Kokkos::HostSpace, void>;
};
template <>
struct TheirMemory<KokkosMemory> {
  using Type = DeviceMemory;
};
#ifdef KOKKOS_ENABLE_CUDA
template <>
struct TheirMemory<CudaMemory> {
  using Type = ::Kokkos::CudaSpace;
};
#endif

template <class Layout>
using TheirLayout =
    std::conditional_t<std::same_as<Layout, LayoutLeft>, ::Kokkos::LayoutLeft,
                       std::conditional_t<std::same_as<Layout, LayoutRight>, ::Kokkos::LayoutRight,
                                          ::Kokkos::LayoutStride>>;

template <class Layout, int rank>
using OurLayout =
    std::conditional_t<rank != 0 && std::same_as<Layout, ::Kokkos::LayoutStride>, LayoutStride,
                       std::conditional_t<(rank > 1) && std::same_as<Layout, ::Kokkos::LayoutLeft>,
                                          LayoutLeft, LayoutRight>>;

/// Keeps a `Kokkos::View` alive.
template <class TheirView>
class KokkosViewOwner final : public Resource {
 public:
  explicit KokkosViewOwner(const TheirView& view) : Resource(view.label()), view_(view) {}

 private:
  TheirView view_;
};

template <class TheirView, class Memory>
struct OurView {
  static constexpr int rank = static_cast<int>(TheirView::traits::rank);
  using Type = View<typename Starred<typename TheirView::value_type, rank>::Data, Memory,
                    OurLayout<typename TheirView::array_layout, rank>>;
};

template <class Memory, class TheirView>
typename OurView<TheirView, Memory>::Type wrap(const TheirView& view) {
  using Ours = typename OurView<TheirView, Memory>::Type;
  static_assert(std::same_as<typename TheirView::memory_space, typename TheirMemory<Memory>::Type>,
                "this View of Kokkos's is not in the memory that the space, or the host, works on");
  Shape<Ours::rank, LayoutStride> shape;
  for (int k = 0; k < Ours::rank; ++k) {
    shape.extents[k] = static_cast<Index>(view.extent(k));
    shape.strides[k] = static_cast<Index>(view.stride(k));
  }
  const Ours ours = ViewAccess::make<Ours>(view.data(), shape, Owner(new KokkosViewOwner(view)));
  for (int k = 0; k < Ours::rank; ++k)
    if (ours.size() > 0 && ours.extent(k) > 1 && ours.stride(k) != shape.strides[k])
      fail("from_kokkos", ours.label(),
           "it has padding or gaps; assign it to a Kokkos::View of Kokkos::LayoutStride first");
  return ours;
}

}  // namespace detail::kokkos

/// Wraps a `Kokkos::View` as a View in the memory of `space`, without a copy. The result shares
/// ownership of the elements, so it must be destroyed before Kokkos is finalized. Throws if a left
/// or right layout has padding.
template <ExecutionSpace Space, class Data, class... Properties>
typename detail::kokkos::OurView<::Kokkos::View<Data, Properties...>, typename Space::Memory>::Type
from_kokkos(const Space& /*space*/, const ::Kokkos::View<Data, Properties...>& view) {
  return detail::kokkos::wrap<typename Space::Memory>(view);
}

/// Wraps a `Kokkos::View` in `Kokkos::HostSpace` as a View in Host memory, without a copy. The
/// result must be destroyed before Kokkos is finalized.
template <class Data, class... Properties>
typename detail::kokkos::OurView<::Kokkos::View<Data, Properties...>, Host>::Type from_kokkos(
    const ::Kokkos::View<Data, Properties...>& view) {
  return detail::kokkos::wrap<Host>(view);
}

/// Wraps a View as an unmanaged `Kokkos::View`, without a copy. The caller keeps `view` alive while
/// the result is used.
template <class Data, class Memory, class Layout, class Keeper>
::Kokkos::View<Data, detail::kokkos::TheirLayout<Layout>,
               typename detail::kokkos::TheirMemory<Memory>::Type>
to_kokkos(const detail::BasicView<Data, Memory, Layout, Keeper>& view) {
  static_assert(!std::is_void_v<typename detail::kokkos::TheirMemory<Memory>::Type>,
                "this Kokkos cannot reach the View's memory");
  detail::kokkos::TheirLayout<Layout> layout;
  for (int k = 0; k < view.rank; ++k) {
    layout.dimension[k] = static_cast<std::size_t>(view.extent(k));
    if constexpr (!detail::DenseLayout<Layout>)
      layout.stride[k] = static_cast<std::size_t>(view.stride(k));
  }
  return decltype(to_kokkos(view))(view.data(), layout);
}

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
