#pragma once

// One library's Views as the other's, without a copy. The caller orders the two libraries' work on
// them: with a fence on each side, or through `native_kokkos`.

#include <concepts>
#include <cstddef>
#include <type_traits>

#include <refrain/core/base/error.hpp>
#include <refrain/core/view/view.hpp>
#include <refrain/kokkos/kokkos_memory.hpp>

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

/// Keeps a View of Kokkos's alive.
template <class TheirView>
class Borrowed final : public Resource {
 public:
  explicit Borrowed(const TheirView& view) : Resource(view.label()), view_(view) {}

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
typename OurView<TheirView, Memory>::Type borrow(const TheirView& view) {
  using Ours = typename OurView<TheirView, Memory>::Type;
  static_assert(std::same_as<typename TheirView::memory_space, typename TheirMemory<Memory>::Type>,
                "this View of Kokkos's is not in the memory that the space, or the host, works on");
  Shape<Ours::rank, LayoutStride> shape;
  for (int k = 0; k < Ours::rank; ++k) {
    shape.extents[k] = static_cast<Index>(view.extent(k));
    shape.strides[k] = static_cast<Index>(view.stride(k));
  }
  const Ours ours = ViewAccess::make<Ours>(view.data(), shape, Owner(new Borrowed(view)));
  for (int k = 0; k < Ours::rank; ++k)
    if (ours.size() > 0 && ours.extent(k) > 1 && ours.stride(k) != shape.strides[k])
      fail("from_kokkos", ours.label(),
           "it has padding or gaps; assign it to a Kokkos::View of Kokkos::LayoutStride first");
  return ours;
}

}  // namespace detail::kokkos

/// A View of Kokkos's as one in the memory of `space`. It shares the elements and their ownership,
/// so it must go before Kokkos is finalized. Throws if a left or right layout has padding.
template <ExecutionSpace Space, class Data, class... Properties>
typename detail::kokkos::OurView<::Kokkos::View<Data, Properties...>, typename Space::Memory>::Type
from_kokkos(const Space& /*space*/, const ::Kokkos::View<Data, Properties...>& view) {
  return detail::kokkos::borrow<typename Space::Memory>(view);
}

/// The same for one in `Kokkos::HostSpace`, as a View in Host memory.
template <class Data, class... Properties>
typename detail::kokkos::OurView<::Kokkos::View<Data, Properties...>, Host>::Type from_kokkos(
    const ::Kokkos::View<Data, Properties...>& view) {
  return detail::kokkos::borrow<Host>(view);
}

/// A View of Kokkos's, with no ownership, over the elements of `view`, which the caller keeps
/// alive.
template <class Data, class Memory, class Layout>
::Kokkos::View<Data, detail::kokkos::TheirLayout<Layout>,
               typename detail::kokkos::TheirMemory<Memory>::Type>
to_kokkos(const View<Data, Memory, Layout>& view) {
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

}  // namespace refrain
