#pragma once

// The standard solvers: each method with each preconditioner, over a SparseMatrix of doubles, and
// multigrid's set-up. The command line, the tests and the benchmarks include this, and share one
// compilation of them.

#include <refrain/refrain.hpp>

namespace refrain::detail {

template <class Space>
using StandardMatrix = SparseMatrix<double, typename Space::Memory>;

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are keywords and types
#define REFRAIN_DETAIL_SOLVER(how, Method, Space, ...) \
  how class SolveProgram<methods::Method, Space, StandardMatrix<Space>, __VA_ARGS__>

/// `how` is `template` or `extern template`.
#define REFRAIN_DETAIL_SOLVERS_BY(how, Method, Space)                            \
  REFRAIN_DETAIL_SOLVER(how, Method, Space, NoPreconditioner);                   \
  REFRAIN_DETAIL_SOLVER(how, Method, Space, Jacobi<double, Space::Memory>);      \
  REFRAIN_DETAIL_SOLVER(how, Method, Space, BlockJacobi<double, Space::Memory>); \
  REFRAIN_DETAIL_SOLVER(how, Method, Space, Multigrid<double, Space::Memory>);   \
  REFRAIN_DETAIL_SOLVER(how, Method, Space, Chebyshev<Space, StandardMatrix<Space>>)

#define REFRAIN_DETAIL_SOLVERS(how, Space)         \
  REFRAIN_DETAIL_SOLVERS_BY(how, Cg, Space);       \
  REFRAIN_DETAIL_SOLVERS_BY(how, BiCGStab, Space); \
  REFRAIN_DETAIL_SOLVERS_BY(how, Minres, Space);   \
  REFRAIN_DETAIL_SOLVERS_BY(how, Gmres<30>, Space)
// NOLINTEND(bugprone-macro-parentheses)

REFRAIN_DETAIL_SOLVERS(extern template, OpenMP);
REFRAIN_DETAIL_SOLVERS(extern template, Checked);
extern template class multigrid::SetUp<OpenMP>;
extern template class multigrid::SetUp<Checked>;
#ifdef WITH_CUDA_INSTANCES
REFRAIN_DETAIL_SOLVERS(extern template, Cuda);
REFRAIN_DETAIL_SOLVERS(extern template, CudaGraph);
extern template class multigrid::SetUp<Cuda>;
extern template class multigrid::SetUp<CudaGraph>;
#endif

}  // namespace refrain::detail
