#include <iostream>

#include <refrain/refrain.hpp>

namespace rf = refrain;

int main() {
  const rf::DefaultSpace space;  // OpenMP, Cuda or CudaGraph
  const rf::SparseMatrix a(space, rf::poisson2d(100));
  const rf::View<double*> b(space, "b", a.rows()), x(space, "x", a.rows());
  rf::parallel_for(space, "source", a.rows(), REFRAIN_LAMBDA(rf::Index i) { b(i) = 1; });

  rf::ConjugateGradient cg(space, a, rf::Jacobi(space, a), {.rtol = 1e-10});
  const rf::SolveResult result = cg.solve(b, x);
  std::cout << to_string(result.status) << " in " << result.iterations << " iterations\n";
}
