#pragma once

// A 7-point stencil: heat spreading through a box whose walls are held at 0.

#include <cmath>
#include <numbers>

#include <refrain/refrain.hpp>

namespace example {

namespace rf = refrain;

/// The temperatures, walls included.
template <class Space>
using Field = rf::View<double***, typename Space::Memory>;

/// The time step, in units of h^2 over the diffusivity. Above 1/6 it is unstable.
inline constexpr double rate = 0.125;

template <class Space>
rf::MDRange<3> inside_of(const Field<Space>& u) {
  return {{1, 1, 1}, {u.extent(0) - 1, u.extent(1) - 1, u.extent(2) - 1}};
}

/// Queues one time step.
template <rf::ExecutionSpace Space>
void diffuse(const Space& space, const Field<Space>& next, const Field<Space>& u) {
  rf::parallel_for(
      space, "diffuse", inside_of<Space>(u), REFRAIN_LAMBDA(rf::Index i, rf::Index j, rf::Index k) {
        const double around = u(i - 1, j, k) + u(i + 1, j, k) + u(i, j - 1, k) + u(i, j + 1, k) +
                              u(i, j, k - 1) + u(i, j, k + 1);
        next(i, j, k) = (1 - 6 * rate) * u(i, j, k) + rate * around;
      });
}

/// Half a sine wave over the `points` from wall to wall.
REFRAIN_FUNCTION inline double arch(rf::Index i, rf::Index points) {
  return std::sin(std::numbers::pi * static_cast<double>(i) / static_cast<double>(points - 1));
}

/// Takes `2 * pairs` steps from a product of arches, and gives the greatest error. Such a start
/// keeps its shape, and each step scales it by a known factor.
template <rf::ExecutionSpace Space>
double cooling_error(const Space& space, rf::Index nx, rf::Index ny, rf::Index nz, int pairs) {
  const Field<Space> u(space, "u", nx, ny, nz), next(space, "next", nx, ny, nz);
  rf::parallel_for(
      space, "start", inside_of<Space>(u), REFRAIN_LAMBDA(rf::Index i, rf::Index j, rf::Index k) {
        u(i, j, k) = arch(i, nx) * arch(j, ny) * arch(k, nz);
      });

  const rf::Recording two_steps = rf::record(space, "two steps", [&] {
    diffuse(space, next, u);
    diffuse(space, u, next);
  });
  for (int pair = 0; pair < pairs; ++pair) two_steps.launch();

  double factor = 1;
  for (const rf::Index points : {nx, ny, nz})
    factor -= 2 * rate * (1 - std::cos(std::numbers::pi / static_cast<double>(points - 1)));
  const double height = std::pow(factor, 2 * pairs);
  double error = 0;
  rf::parallel_reduce(
      space, "error", rf::MDRange(nx, ny, nz), rf::Max<double>{},
      REFRAIN_LAMBDA(rf::Index i, rf::Index j, rf::Index k, double& most) {
        const double exact = height * arch(i, nx) * arch(j, ny) * arch(k, nz);
        most = rf::Max<double>::join(most, std::fabs(u(i, j, k) - exact));
      },
      error);
  return error;
}

}  // namespace example
