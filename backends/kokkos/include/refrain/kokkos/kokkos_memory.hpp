#pragma once

#include <Kokkos_Core.hpp>

#include <concepts>
#include <type_traits>

#include <refrain/core/base/layout.hpp>

namespace refrain {
namespace detail::kokkos {

using Execution = ::Kokkos::DefaultExecutionSpace;
using DeviceMemory = Execution::memory_space;

inline constexpr bool on_host = std::same_as<DeviceMemory, ::Kokkos::HostSpace>;

}  // namespace detail::kokkos

/// The memory of Kokkos's default execution space, with its layout.
struct KokkosMemory {
  using Layout = std::conditional_t<
      std::same_as<detail::kokkos::Execution::array_layout, ::Kokkos::LayoutLeft>, LayoutLeft,
      LayoutRight>;
  static constexpr bool host_accessible = detail::kokkos::on_host;
};

}  // namespace refrain
