#include <cstdio>

#include "modules.hpp"

namespace tube {

rf::Recording output(const Space& space, const Flow<Memory>& flow,
                     const rf::Scalar<Clock, Memory>& clock) {
  const Field<Memory> u = flow.u;
  const double dx = flow.dx(), share = dx / static_cast<double>(flow.size[1] * flow.size[2]);
  return rf::record(space, "output", [&] {
    const rf::Scalar<double, Memory> mass(space, "mass"), speed(space, "speed");
    rf::parallel_reduce(
        space, "mass", flow.cells(),
        REFRAIN_LAMBDA(Index i, Index j, Index k, double& sum) { sum += share * u(i, j, k, 0); },
        mass);
    // The shock starts in the middle, and about doubles the thin gas's density.
    rf::parallel_reduce(
        space, "shock", flow.inside(0), rf::Max<double>{},
        REFRAIN_LAMBDA(Index i, double& most) {
          const double travelled = static_cast<double>(i + 1 - ghosts) * dx - 0.5;
          if (u(i, ghosts, ghosts, 0) > 0.19)
            most = rf::Max<double>::join(most, travelled / clock().time);
        },
        speed);
    rf::host_task(space, "print", [=] {
      std::printf("t = %.2f after %d steps: mass %.6f, shock speed %.2f\n", clock.get().time,
                  clock.get().steps, mass.get(), speed.get());
    });
  });
}

}  // namespace tube
