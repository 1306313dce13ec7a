#pragma once

// The whole library, with every backend that was built; Kokkos's is in <refrain/kokkos.hpp>. Only
// this header knows the default space.

#include <refrain/algorithms/io/matrix_market.hpp>
#include <refrain/algorithms/io/vector_file.hpp>
#include <refrain/algorithms/linear/host_operator.hpp>
#include <refrain/algorithms/preconditioners/block_jacobi.hpp>
#include <refrain/algorithms/preconditioners/chebyshev.hpp>
#include <refrain/algorithms/preconditioners/jacobi.hpp>
#include <refrain/algorithms/preconditioners/multigrid.hpp>
#include <refrain/algorithms/solvers/batch_solver.hpp>
#include <refrain/algorithms/solvers/bicgstab.hpp>
#include <refrain/algorithms/solvers/conjugate_gradient.hpp>
#include <refrain/algorithms/solvers/gmres.hpp>
#include <refrain/algorithms/solvers/minres.hpp>
#include <refrain/algorithms/sparse/batch_matrix.hpp>
#include <refrain/algorithms/sparse/csr_matrix.hpp>
#include <refrain/algorithms/sparse/csr_view.hpp>
#include <refrain/algorithms/sparse/host_matrix.hpp>
#include <refrain/algorithms/sparse/poisson.hpp>
#include <refrain/algorithms/sparse/sparse_matrix.hpp>
#include <refrain/algorithms/swarm/particle_swarm.hpp>
#include <refrain/algorithms/swarm/swarm_batch.hpp>
#include <refrain/checked/checked.hpp>
#include <refrain/core/base/check.hpp>
#include <refrain/core/base/complex.hpp>
#include <refrain/core/base/error.hpp>
#include <refrain/core/base/philox.hpp>
#include <refrain/core/base/reproducible_sum.hpp>
#include <refrain/core/base/version.hpp>
#include <refrain/core/graph/concurrently.hpp>
#include <refrain/core/graph/foreign_work.hpp>
#include <refrain/core/graph/profile_region.hpp>
#include <refrain/core/graph/recording.hpp>
#include <refrain/core/graph/static_graph.hpp>
#include <refrain/core/patterns/array_total.hpp>
#include <refrain/core/patterns/atomics.hpp>
#include <refrain/core/patterns/patterns.hpp>
#include <refrain/core/patterns/scan.hpp>
#include <refrain/core/patterns/scatter.hpp>
#include <refrain/core/patterns/several_totals.hpp>
#include <refrain/core/patterns/sort.hpp>
#include <refrain/core/program/batch.hpp>
#include <refrain/core/program/program.hpp>
#include <refrain/core/program/step_table.hpp>
#include <refrain/core/program/to_dot.hpp>
#include <refrain/core/view/copy.hpp>
#include <refrain/core/view/resize.hpp>
#include <refrain/core/view/scalar.hpp>
#include <refrain/core/view/subview.hpp>
#include <refrain/core/view/view.hpp>
#include <refrain/openmp/openmp.hpp>

#ifdef REFRAIN_HAS_CUDA
#include <refrain/cuda/cuda.hpp>
#include <refrain/cuda_graph/cuda_graph.hpp>
#include <refrain/vendor/cublas_operator.hpp>
#include <refrain/vendor/cusparse_operator.hpp>
#endif

#ifdef REFRAIN_DETAIL_DEFAULT_IS_KOKKOS
#include <refrain/kokkos/kokkos_space.hpp>
#endif

namespace refrain {

/// The default execution space, which CMake's REFRAIN_BACKEND names.
using DefaultSpace = REFRAIN_DETAIL_DEFAULT_SPACE;

/// The team handle that a body over Teams takes on the default space. Its members are those of
/// BasicTeam.
using Team = DefaultSpace::Team;

// These live in the default space's memory unless another is named.
template <class Data, class First = DefaultSpace::Memory, class Second>
class View;
template <class Data, class First = DefaultSpace::Memory, class Second>
class UnmanagedView;
template <class Data, class First = DefaultSpace::Memory, class Second>
class Scatter;
/// The vector of partial results that the body of a reduction to an array adds to.
template <class T, MemoryKind Memory = DefaultSpace::Memory>
using Partials = UnmanagedView<T*, Memory, LayoutStride>;
template <class Data, detail::AnyLayout Layout>
struct detail::DefaultArgument<Data, Layout> {
  using Type = DefaultSpace::Memory;
};
template <class T, MemoryKind Memory = DefaultSpace::Memory>
class Scalar;
template <std::floating_point T, MemoryKind Memory = DefaultSpace::Memory, std::integral Offset,
          std::integral Column>
class CsrView;
template <std::floating_point T, MemoryKind Memory = DefaultSpace::Memory>
class CsrMatrix;
template <std::floating_point T, MemoryKind Memory = DefaultSpace::Memory>
class BatchMatrix;
template <std::floating_point T, MemoryKind Memory = DefaultSpace::Memory>
class Jacobi;
template <std::floating_point T, MemoryKind Memory = DefaultSpace::Memory>
class BlockJacobi;
template <std::floating_point T, MemoryKind Memory = DefaultSpace::Memory>
class Multigrid;
template <std::floating_point T, MemoryKind Memory = DefaultSpace::Memory>
struct MultigridOptions;
template <std::floating_point T, MemoryKind Memory = DefaultSpace::Memory>
class SparseMatrix;

namespace detail {

/// Each source file registers its REFRAIN_REPRODUCIBLE setting here, before `main` or when its
/// plugin is loaded.
[[maybe_unused]] const bool file_is_noted = note_file(reproducible);

}  // namespace detail
}  // namespace refrain

#include <refrain/detail/kokkos_forms.hpp>  // which needs the default space
