#pragma once

// The Kokkos that Refrain is built with: its device, its start and its memory.

#include <Kokkos_Core.hpp>

#include <concepts>
#include <string>
#include <type_traits>

#include <refrain/core/space.hpp>

namespace refrain {
namespace detail::kokkos {

using Execution = ::Kokkos::DefaultExecutionSpace;
using DeviceMemory = Execution::memory_space;

inline constexpr bool on_host = std::same_as<DeviceMemory, ::Kokkos::HostSpace>;

/// Whether Kokkos could start here. Without its device, `Kokkos::initialize` ends the program.
inline Availability can_start() {
  const std::string what = "Kokkos " + std::to_string(KOKKOS_VERSION / 10'000) + '.' +
                           std::to_string(KOKKOS_VERSION / 100 % 100) + " on " + Execution::name();
#ifdef KOKKOS_ENABLE_CUDA
  if (int devices = 0; cudaGetDeviceCount(&devices) != cudaSuccess || devices == 0)
    return {false, what + " finds no GPU"};
#endif
  return {true, what};
}

/// Runs Kokkos while it lives, if that can start. It is for Refrain's own programs.
class Runtime : Immovable {
 public:
  Runtime() {
    if (can_start()) ::Kokkos::initialize();
  }
  ~Runtime() {
    if (::Kokkos::is_initialized()) ::Kokkos::finalize();
  }
};

}  // namespace detail::kokkos

/// The memory of Kokkos's default execution space, with its layout.
struct KokkosMemory {
  /// The default layout of its Views, which is that of Kokkos's.
  using Layout = std::conditional_t<
      std::same_as<detail::kokkos::Execution::array_layout, ::Kokkos::LayoutLeft>, LayoutLeft,
      LayoutRight>;
  /// Whether host code may index its Views, as it may if Kokkos runs on the host.
  static constexpr bool host_accessible = detail::kokkos::on_host;
};

}  // namespace refrain
