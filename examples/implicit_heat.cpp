// A whole time step, its CG solve included, as one launch: backward Euler for u_t = u_xx + u_yy + f
// on the unit square. The source f is chosen so that u = t x (1 - x) y (1 - y).

#include <cmath>
#include <iostream>

#include <refrain/refrain.hpp>

namespace rf = refrain;

namespace {

constexpr rf::Index side = 50, n = side * side;
constexpr double h = 1.0 / (side + 1), dt = 0.01;

/// s (1 - s) at the k-th inner point of a side.
REFRAIN_FUNCTION double arch(rf::Index k) {
  const double s = h * static_cast<double>(k + 1);
  return s * (1 - s);
}

/// I - dt times the Laplacian.
rf::HostMatrix step_matrix() {
  rf::HostMatrix a = rf::poisson2d(side);
  for (int i = 0; i < n; ++i)
    for (int k = a.offsets[i]; k < a.offsets[i + 1]; ++k)
      a.values[k] = a.values[k] * dt / (h * h) + (a.column_indices[k] == i ? 1 : 0);
  return a;
}

}  // namespace

int main() {
  const rf::DefaultSpace space;
  const rf::View<double*> u(space, "u", n), b(space, "b", n);
  const rf::Scalar<double> t(space, "time");  // what varies between launches goes in a Scalar
  rf::ConjugateGradient cg(space, rf::to_csr_view(space, step_matrix()), {.rtol = 1e-10});

  const rf::Recording step = rf::record(space, "time step", [&] {
    rf::parallel_for(space, "tick", 1, REFRAIN_LAMBDA(rf::Index) { t() += dt; });
    rf::parallel_for(
        space, "source", n, REFRAIN_LAMBDA(rf::Index i) {
          const double ax = arch(i % side), ay = arch(i / side);
          b(i) = u(i) + dt * (ax * ay + 2 * t() * (ax + ay));
        });
    cg.enqueue(b, u);  // the last step's u is the guess
  });
  for (int k = 0; k < 100; ++k) step.launch();

  double error = 0;
  rf::parallel_reduce(
      space, "error", n, rf::Max<double>{},
      REFRAIN_LAMBDA(rf::Index i, double& largest) {
        largest =
            rf::Max<double>::join(largest, std::fabs(u(i) - t() * arch(i % side) * arch(i / side)));
      },
      error);
  const rf::SolveReport report = cg.report().get();
  std::cout << report.solves << " solves, " << report.failures << " failed, " << report.iterations
            << " iterations\nat t = " << t.get() << " the error is "
            << (error < 1e-8 ? "below" : "above") << " 1e-8\n";
}
