#pragma once

// The library with all that it has for Kokkos. Link refrain::kokkos.

#include <refrain/kokkos/interop.hpp>
#include <refrain/kokkos/kokkos_space.hpp>
#include <refrain/refrain.hpp>
