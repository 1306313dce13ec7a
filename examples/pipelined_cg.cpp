// Solves with a method of one's own.

#include "pipelined_cg.hpp"

#include <iostream>

namespace rf = refrain;

int main() try {
  const rf::DefaultSpace space;
  const rf::SparseMatrix a(space, rf::poisson2d(100));
  const rf::View<double*> b(space, "b", a.rows()), x(space, "x", a.rows());
  rf::deep_copy(space, b, 1.0);

  auto solver = rf::make_solver<pipelined::PipelinedCg>(space, a, rf::Jacobi(space, a));
  const rf::SolveResult result = solver.solve(b, x);
  std::cout << to_string(result.status) << " in " << result.iterations << " iterations, "
            << solver.plan().lowering << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
