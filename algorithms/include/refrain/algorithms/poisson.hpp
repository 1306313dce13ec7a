#pragma once

// Finite-difference Laplacians with fixed boundaries: twice the dimension on the diagonal, and -1
// for each neighbour. They throw if the size is negative or beyond a HostMatrix.

#include <refrain/algorithms/host_matrix.hpp>

namespace refrain {

/// On a line of `rows` points.
HostMatrix tridiagonal(Index rows);
/// On a square of `side` by `side` points.
HostMatrix poisson2d(Index side);
/// On a cube of `side` points along each edge.
HostMatrix poisson3d(Index side);

}  // namespace refrain
