// A matrix whose values change inside a recording, and then a solve that a monitor watches.

#include <iostream>

#include <refrain/refrain.hpp>

namespace rf = refrain;

int main() {
  const rf::DefaultSpace space;
  const auto csr = rf::to_csr_view(space, rf::poisson2d(30));
  const rf::SparseMatrix a(space, csr);
  const rf::Jacobi jacobi(space, a);
  rf::ConjugateGradient cg(space, a, jacobi);
  const rf::View<double*> values(space, "values", a.nonzeros());
  const rf::View<double*> b(space, "b", a.rows()), x(space, "x", a.rows());
  rf::deep_copy(space, values, csr.values());
  rf::deep_copy(space, b, 1.0);

  const rf::Recording step = rf::record(space, "stiffen and solve", [&] {
    rf::parallel_for(
        space, "stiffen", values.size(), REFRAIN_LAMBDA(rf::Index k) { values(k) *= 2; });
    a.update(space, values);
    jacobi.update(space, a);
    cg.enqueue(b, x);
  });
  for (int k = 0; k < 3; ++k) step.launch();
  const rf::SolveReport report = cg.report().get();
  std::cout << report.solves << " solves, " << report.failures << " failed\n";

  rf::deep_copy(space, x, 0.0);
  const auto show = [](const rf::SolveProgress& now) {
    std::cout << now.iterations << ' ' << now.relative_residual << '\n';
    return now.iterations < 20;  // false cancels
  };
  const rf::SolveResult result = cg.solve(b, x, cg.options(), {.every = 10, .keep_going = show});
  std::cout << to_string(result.status) << '\n';
}
