#pragma once

// Jacobi relaxation of Laplace's equation on a square, with the stopping test on the device.

#include <cmath>

#include <refrain/refrain.hpp>

namespace example {

namespace rf = refrain;

struct Relaxed {
  /// The most that a point moved in the last pass.
  double change = INFINITY;
  int passes = 0;
};

/// Two grids, boundaries included. Pass p reads grid `p % 2` and writes the other.
template <class Space>
using Grids = rf::View<double***, typename Space::Memory, rf::LayoutRight>;

/// x^2 - y^2 on the unit square. It is the mean of its four neighbours, and so the answer.
REFRAIN_FUNCTION inline double saddle(rf::Index i, rf::Index j, rf::Index side) {
  return static_cast<double>(i * i - j * j) / static_cast<double>((side + 1) * (side + 1));
}

/// `side` x `side` zeros, with the saddle on the boundary.
template <rf::ExecutionSpace Space>
Grids<Space> make_grids(const Space& space, rf::Index side) {
  const Grids<Space> u(space, "u", 2, side + 2, side + 2);
  rf::parallel_for(
      space, "boundary", rf::MDRange(2, side + 2, side + 2),
      REFRAIN_LAMBDA(rf::Index grid, rf::Index i, rf::Index j) {
        if (i % (side + 1) == 0 || j % (side + 1) == 0) u(grid, i, j) = saddle(i, j, side);
      });
  return u;
}

/// Relaxes until no point moves by more than `tolerance`.
template <rf::ExecutionSpace Space>
Relaxed relax(const Space& space, const Grids<Space>& u, double tolerance, int most_passes) {
  const rf::MDRange<2, rf::LayoutRight> inside({1, 1}, {u.extent(1) - 1, u.extent(2) - 1});
  const auto pass = rf::reduce_step(
      "relax", inside, rf::Max<double>{},
      REFRAIN_LAMBDA(rf::Index i, rf::Index j, const Relaxed& s, double& change) {
        const int old = s.passes % 2;
        const double mean =
            (u(old, i - 1, j) + u(old, i + 1, j) + u(old, i, j - 1) + u(old, i, j + 1)) / 4;
        change = rf::Max<double>::join(change, std::fabs(mean - u(old, i, j)));
        u(1 - old, i, j) = mean;
      },
      REFRAIN_LAMBDA(Relaxed & s, double change) { s = {change, s.passes + 1}; });
  const auto goes_on = REFRAIN_LAMBDA(const Relaxed& s) {
    return s.change > tolerance && s.passes < most_passes;
  };

  const rf::Scalar<Relaxed, typename Space::Memory> state(space, "relaxation", {});
  rf::run(space, state, rf::repeat_while(goes_on, pass));
  return state.get();
}

/// The greatest distance of the newer grid from the saddle.
template <rf::ExecutionSpace Space>
double error_of(const Space& space, const Grids<Space>& u, const Relaxed& relaxed) {
  const auto grid = rf::subview(u, relaxed.passes % 2, rf::whole, rf::whole);
  double error = 0;
  rf::parallel_reduce(
      space, "error", rf::MDRange(grid.extent(0), grid.extent(1)), rf::Max<double>{},
      REFRAIN_LAMBDA(rf::Index i, rf::Index j, double& most) {
        most =
            rf::Max<double>::join(most, std::fabs(grid(i, j) - saddle(i, j, grid.extent(0) - 2)));
      },
      error);
  return error;
}

}  // namespace example
