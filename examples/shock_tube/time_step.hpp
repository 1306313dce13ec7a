#pragma once

// One step of the Euler equations: finite volumes, and two stages of Runge-Kutta. The bodies are
// functors, so that functions can return their steps, and all can be fused into one kernel.

#include <cmath>

#include "flow.hpp"

namespace tube {

enum class Order : bool { first, fifth };

/// w from u, and the speed of the fastest wave.
template <class Memory>
struct Primitives {
  Field<Memory> u, w;

  REFRAIN_FUNCTION Gas convert(Index i, Index j, Index k) const {
    Gas gas;
    for (int v = 0; v < 5; ++v) gas[v] = u(i, j, k, v);
    gas = primitive(gas);
    for (int v = 0; v < 5; ++v) w(i, j, k, v) = gas[v];
    return gas;
  }
  REFRAIN_FUNCTION void operator()(Index i, Index j, Index k) const { convert(i, j, k); }
  REFRAIN_FUNCTION void operator()(Index i, Index j, Index k, double& fastest) const {
    const Gas gas = convert(i, j, k);
    fastest = rf::Max<double>::join(fastest, std::sqrt(speed_squared(gas)) + sound_speed(gas));
  }
};

/// The longest step that the CFL condition allows, up to the next output.
struct Tick {
  double dx;

  REFRAIN_FUNCTION void operator()(Clock& clock, double fastest) const {
    const double then = std::fmin(clock.time + 0.3 * dx / fastest, clock.next_output);
    clock.dt = then - clock.time;
    clock.time = then;
    ++clock.steps;
  }
};

/// Mirrors the gas in both walls. The index along the axis counts their ghost cells.
template <class Memory, int axis>
struct Walls {
  Field<Memory> w;

  REFRAIN_FUNCTION void operator()(Index i, Index j, Index k) const {
    std::array to{i, j, k};
    const Index wall = to[axis] < ghosts ? ghosts : w.extent(axis) - ghosts;
    to[axis] += wall - ghosts;
    std::array from = to;
    from[axis] = 2 * wall - 1 - to[axis];
    for (int v = 0; v < 5; ++v)
      w(to[0], to[1], to[2], v) = (v == 1 + axis ? -1 : 1) * w(from[0], from[1], from[2], v);
  }
};

/// The flux through a cell's lower face.
template <class Memory, int axis, Order order>
struct Flux {
  Field<Memory> w, flux;

  /// Where variable v is kept, if the velocity along the axis counts as the first.
  REFRAIN_FUNCTION static int turned(int v) { return v % 4 == 0 ? v : 1 + (v - 1 + axis) % 3; }

  REFRAIN_FUNCTION void operator()(Index i, Index j, Index k) const {
    Gas left, right;
#ifdef __CUDA_ARCH__
#pragma unroll
#endif
    for (int v = 0; v < 5; ++v) {
      const auto at = [&, this](Index d) {
        return w(axis == 0 ? i + d : i, axis == 1 ? j + d : j, axis == 2 ? k + d : k, turned(v));
      };
      left[v] = order == Order::first ? at(-1) : weno5(at(-3), at(-2), at(-1), at(0), at(1));
      right[v] = order == Order::first ? at(0) : weno5(at(2), at(1), at(0), at(-1), at(-2));
    }
    const Gas through = hllc(left, right);
    for (int v = 0; v < 5; ++v) flux(i, j, k, turned(v)) = through[v];
  }
};

/// to = kept old + (1 - kept) (from - dt div flux)
template <class Memory>
struct Advance {
  Field<Memory> to, old, from, fx, fy, fz;
  double kept, dx;

  REFRAIN_FUNCTION void operator()(Index i, Index j, Index k, const Clock& clock) const {
    for (int v = 0; v < 5; ++v) {
      const double outflow = fx(i + 1, j, k, v) - fx(i, j, k, v) + fy(i, j + 1, k, v) -
                             fy(i, j, k, v) + fz(i, j, k + 1, v) - fz(i, j, k, v);
      to(i, j, k, v) =
          kept * old(i, j, k, v) + (1 - kept) * (from(i, j, k, v) - clock.dt / dx * outflow);
    }
  }
};

template <int axis, class Memory>
rf::Step auto walls(const Flow<Memory>& flow) {
  return rf::for_step("walls", flow.across(axis, {0, 2 * ghosts}), Walls<Memory, axis>{flow.w});
}

template <int axis, Order order, class Memory>
rf::Step auto fluxes(const Flow<Memory>& flow) {
  return rf::for_step("fluxes", flow.across(axis, {ghosts, ghosts + flow.size[axis] + 1}),
                      Flux<Memory, axis, order>{flow.w, flow.flux[axis]});
}

template <Order order, class Memory>
rf::Step auto stage(const Flow<Memory>& flow, const Field<Memory>& to, const Field<Memory>& from,
                    double kept) {
  const auto& [fx, fy, fz] = flow.flux;
  return rf::sequence(
      rf::independent(walls<0>(flow), walls<1>(flow), walls<2>(flow)),
      rf::independent(fluxes<0, order>(flow), fluxes<1, order>(flow), fluxes<2, order>(flow)),
      rf::for_step("advance", flow.cells(),
                   Advance<Memory>{to, flow.u, from, fx, fy, fz, kept, flow.dx()}));
}

struct BeforeOutput {
  REFRAIN_FUNCTION bool operator()(const Clock& clock) const {
    return clock.time < clock.next_output && clock.steps < clock.most_steps;
  }
};

/// Time steps, up to the next output.
template <Order order, class Memory>
rf::Step auto time_steps(const Flow<Memory>& flow) {
  return rf::repeat_while(
      BeforeOutput{},
      rf::reduce_step("cfl", flow.cells(), rf::Max<double>{}, Primitives<Memory>{flow.u, flow.w},
                      Tick{flow.dx()}),
      stage<order>(flow, flow.halfway, flow.u, 0),
      rf::for_step("primitives", flow.cells(), Primitives<Memory>{flow.halfway, flow.w}),
      stage<order>(flow, flow.u, flow.halfway, 0.5));
}

}  // namespace tube
