#pragma once

// The whole library, and what runs over MPI. Link refrain::mpi.

#include <refrain/mpi/distributed_matrix.hpp>
#include <refrain/mpi/mpi_space.hpp>
#include <refrain/refrain.hpp>

namespace refrain {

// It lives in the default space's memory unless another is named.
template <std::floating_point T, MemoryKind Memory = DefaultSpace::Memory>
class DistributedMatrix;

}  // namespace refrain
