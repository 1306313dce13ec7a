#pragma once

// The whole library, with every backend that was built; Kokkos's is in <refrain/kokkos.hpp>. Only
// this header knows the default space.

#include <refrain/algorithms/bicgstab.hpp>
#include <refrain/algorithms/block_jacobi.hpp>
#include <refrain/algorithms/chebyshev.hpp>
#include <refrain/algorithms/conjugate_gradient.hpp>
#include <refrain/algorithms/host_matrix.hpp>
#include <refrain/algorithms/host_operator.hpp>
#include <refrain/algorithms/jacobi.hpp>
#include <refrain/algorithms/matrix_market.hpp>
#include <refrain/algorithms/particle_swarm.hpp>
#include <refrain/algorithms/poisson.hpp>
#include <refrain/algorithms/sparse_matrix.hpp>
#include <refrain/algorithms/vector_file.hpp>
#include <refrain/checked/checked.hpp>
#include <refrain/core/atomics.hpp>
#include <refrain/core/concurrently.hpp>
#include <refrain/core/copy.hpp>
#include <refrain/core/csr_view.hpp>
#include <refrain/core/error.hpp>
#include <refrain/core/foreign_work.hpp>
#include <refrain/core/patterns.hpp>
#include <refrain/core/philox.hpp>
#include <refrain/core/program.hpp>
#include <refrain/core/recording.hpp>
#include <refrain/core/scalar.hpp>
#include <refrain/core/scan.hpp>
#include <refrain/core/static_graph.hpp>
#include <refrain/core/subview.hpp>
#include <refrain/core/to_dot.hpp>
#include <refrain/core/version.hpp>
#include <refrain/core/view.hpp>
#include <refrain/openmp/openmp.hpp>

#ifdef REFRAIN_HAS_CUDA
#include <refrain/cuda/cublas_operator.hpp>
#include <refrain/cuda/cuda.hpp>
#include <refrain/cuda/cusparse_operator.hpp>
#include <refrain/cuda_graph/cuda_graph.hpp>
#endif

#ifdef REFRAIN_DETAIL_DEFAULT_IS_KOKKOS
#include <refrain/kokkos/kokkos_space.hpp>
#endif

namespace refrain {

/// The space that CMake's REFRAIN_BACKEND names.
using DefaultSpace = REFRAIN_DETAIL_DEFAULT_SPACE;

/// What a body over Teams is handed on the default space.
using Team = DefaultSpace::Team;

// These live in the default space's memory unless another is named.
template <class Data, MemoryKind Memory = DefaultSpace::Memory, class Layout>
class View;
template <class T, MemoryKind Memory = DefaultSpace::Memory>
class Scalar;
template <std::floating_point T, MemoryKind Memory = DefaultSpace::Memory, std::integral Offset,
          std::integral Column>
class CsrView;
template <std::floating_point T, MemoryKind Memory = DefaultSpace::Memory>
class Jacobi;
template <std::floating_point T, MemoryKind Memory = DefaultSpace::Memory>
class BlockJacobi;
template <std::floating_point T, MemoryKind Memory = DefaultSpace::Memory>
class SparseMatrix;

}  // namespace refrain
