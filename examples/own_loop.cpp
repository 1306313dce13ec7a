// Jacobi sweeps for Poisson's equation. The loop and its stopping test stay on the device.

#include <cmath>
#include <iostream>

#include <refrain/refrain.hpp>

namespace rf = refrain;

struct State {
  double change = 1;
  int sweeps = 0;
};

int main() {
  const rf::DefaultSpace space;
  const rf::View<double**> u(space, "u", 34, 34), v(space, "v", 34, 34);
  const rf::MDRange inside({1, 1}, {33, 33});

  const auto relax = rf::for_step(
      "relax", inside, REFRAIN_LAMBDA(rf::Index i, rf::Index j) {
        v(i, j) = (u(i - 1, j) + u(i + 1, j) + u(i, j - 1) + u(i, j + 1) + 1) / 4;
      });
  const auto accept = rf::reduce_step(
      "accept", inside, rf::Sum<double>{},
      REFRAIN_LAMBDA(rf::Index i, rf::Index j, double& sum) {
        sum += std::abs(v(i, j) - u(i, j));
        u(i, j) = v(i, j);
      },
      REFRAIN_LAMBDA(State & s, double sum) { s = {sum, s.sweeps + 1}; });
  const auto unconverged = REFRAIN_LAMBDA(const State& s) { return s.change > 1e-6; };

  const rf::Scalar<State> state(space, "state", {});
  rf::run(space, state, rf::repeat_while(unconverged, relax, accept));
  std::cout << state.get().sweeps << " sweeps\n";
}
