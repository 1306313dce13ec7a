#pragma once

// Heat flows through an insulated square, whose conductivity is 1 + u^2.

#include <refrain/refrain.hpp>

namespace heat {

namespace rf = refrain;

inline constexpr rf::Index side = 26, cells = side * side;

struct Clock {
  double time = 0, dt = 0;
  int steps = 0;
};

template <class Space>
using Field = rf::View<double*, typename Space::Memory>;
template <class Space>
using ClockOn = rf::Scalar<Clock, typename Space::Memory>;

/// Advances `u` by the clock's `dt`, by backward Euler with the conductivity from before the step.
template <rf::ExecutionSpace Space>
rf::Recording diffusion(const Space& space, const Field<Space>& u, const ClockOn<Space>& clock);

}  // namespace heat
