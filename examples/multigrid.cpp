// Multigrid as CG's preconditioner, and its levels.

#include <iostream>

#include <refrain/refrain.hpp>

namespace rf = refrain;

int main() {
  const rf::DefaultSpace space;
  const rf::SparseMatrix a(space, rf::poisson2d(100));
  const rf::View<double*> b(space, "b", a.rows()), x(space, "x", a.rows());
  rf::deep_copy(space, b, 1.0);

  const rf::Multigrid m(space, a);
  const rf::SolveResult result = rf::ConjugateGradient(space, a, m).solve(b, x);
  std::cout << m << to_string(result.status) << " in " << result.iterations << " iterations\n";
}
