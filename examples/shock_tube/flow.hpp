#pragma once

// What the parts of the simulation share: the State of its program, and the fields.

#include <array>

#include <refrain/refrain.hpp>

#include "gas.hpp"

namespace tube {

namespace rf = refrain;
using rf::Index;

struct Clock {
  double time = 0, dt = 0;
  /// The time steps go on until the next output, or until there have been `most_steps`.
  double next_output = 0;
  int steps = 0, most_steps = 1'000'000;
};

/// Five variables at each (i, j, k), with three ghost cells beyond each wall.
template <class Memory>
using Field = rf::View<double****, Memory>;
inline constexpr Index ghosts = 3;

/// A closed box of cubic cells, one unit long.
template <class Memory>
struct Flow {
  std::array<Index, 3> size;
  /// The conserved variables, the same half way through a step, the primitive ones, and fluxes.
  Field<Memory> u, halfway, w;
  std::array<Field<Memory>, 3> flux;

  template <class Space>
  Flow(const Space& space, std::array<Index, 3> cells) : size(cells) {
    for (Field<Memory>* field : {&u, &halfway, &w, &flux[0], &flux[1], &flux[2]})
      *field = {space, "field", size[0] + 2 * ghosts, size[1] + 2 * ghosts, size[2] + 2 * ghosts,
                5};
  }

  double dx() const { return 1.0 / static_cast<double>(size[0]); }
  rf::Range inside(int axis) const { return {ghosts, ghosts + size[axis]}; }
  rf::MDRange<3> cells() const { return across(0, inside(0)); }
  /// The cells, but with another range along one axis.
  rf::MDRange<3> across(int axis, rf::Range range) const {
    return rf::MDRange(axis == 0 ? range : inside(0), axis == 1 ? range : inside(1),
                       axis == 2 ? range : inside(2));
  }
};

/// Sod's problem: gas at rest, dense in one half and thin in the other.
template <class Memory>
struct Fill {
  Field<Memory> u;

  REFRAIN_FUNCTION void operator()(Index i, Index j, Index k) const {
    const bool dense = 2 * i < u.extent(0);
    const Gas gas{dense ? 1 : 0.125, 0, 0, 0, (dense ? 1 : 0.1) / (heat_ratio - 1)};
    for (int v = 0; v < 5; ++v) u(i, j, k, v) = gas[v];
  }
};

}  // namespace tube
