#include "laplacian.hpp"

#include <iostream>

namespace rf = refrain;

int main() {
  const rf::DefaultSpace space;
  const example::Laplacian3d a{.side = 40};
  const rf::View<double*> b(space, "b", a.rows()), x(space, "x", a.rows());
  rf::deep_copy(space, b, 1.0);

  rf::ConjugateGradient cg(space, a, rf::Chebyshev(space, a));  // which needs no matrix either
  const rf::SolveResult result = cg.solve(b, x);
  std::cout << to_string(result.status) << " in " << result.iterations << " iterations\n";
}
