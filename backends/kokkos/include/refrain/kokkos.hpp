#pragma once

// The library with all that it has for Kokkos. Link refrain::kokkos.

#include <refrain/kokkos/borrowing.hpp>
#include <refrain/kokkos/kokkos_space.hpp>
#include <refrain/kokkos/native_kokkos.hpp>
#include <refrain/refrain.hpp>
