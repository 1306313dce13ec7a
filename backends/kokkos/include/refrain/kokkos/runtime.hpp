#pragma once

#include <string>

#include <refrain/core/space.hpp>
#include <refrain/kokkos/kokkos_memory.hpp>

namespace refrain::detail::kokkos {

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
class Runtime {
 public:
  Runtime() {
    if (can_start()) ::Kokkos::initialize();
  }
  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;
  ~Runtime() {
    if (::Kokkos::is_initialized()) ::Kokkos::finalize();
  }
};

}  // namespace refrain::detail::kokkos
