#pragma once

// Euler's equations in a periodic unit cube that is cut into blocks, by van Leer's predictor and
// corrector with Rusanov's flux. A field is indexed (block, variable, k, j, i). A team takes a
// plane of a block, a thread a pencil along i, and its lanes the pencil's cells.

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include <refrain/refrain.hpp>

namespace example::hydro {

namespace rf = refrain;
using rf::Index;

inline constexpr double heat_ratio = 1.4, courant = 0.3;
inline constexpr int ghosts = 2;

/// Density, three components of momentum or of velocity, and energy or pressure.
using Gas = std::array<double, 5>;

REFRAIN_FUNCTION inline Gas primitive(const Gas& u) {
  const double volume = 1 / u[0], motion = (u[1] * u[1] + u[2] * u[2] + u[3] * u[3]) * volume / 2;
  return {u[0], u[1] * volume, u[2] * volume, u[3] * volume, (heat_ratio - 1) * (u[4] - motion)};
}
REFRAIN_FUNCTION inline Gas conserved(const Gas& w) {
  const double motion = w[0] * (w[1] * w[1] + w[2] * w[2] + w[3] * w[3]) / 2;
  return {w[0], w[0] * w[1], w[0] * w[2], w[0] * w[3], w[4] * (1 / (heat_ratio - 1)) + motion};
}
REFRAIN_FUNCTION inline double sound_speed(const Gas& w) {
  return std::sqrt(heat_ratio * w[4] / w[0]);
}
REFRAIN_FUNCTION inline double signal_speed(const Gas& w) {
  return std::max(std::fabs(w[1]), std::max(std::fabs(w[2]), std::fabs(w[3]))) + sound_speed(w);
}

template <int axis>
REFRAIN_FUNCTION Gas flux(const Gas& left, const Gas& right) {
  const double a = left[1 + axis], b = right[1 + axis];
  const double fastest =
      std::max(std::fabs(a) + sound_speed(left), std::fabs(b) + sound_speed(right));
  const Gas from = conserved(left), to = conserved(right);
  Gas f{};
  for (int v = 0; v < 5; ++v) f[v] = ((a + fastest) * from[v] + (b - fastest) * to[v]) / 2;
  f[1 + axis] += (left[4] + right[4]) / 2;
  f[4] += (a * left[4] + b * right[4]) / 2;
  return f;
}

/// The monotonised central limiter.
REFRAIN_FUNCTION inline double slope(double below, double here, double above) {
  const double a = here - below, b = above - here;
  const double least = std::min(std::fabs(a + b) / 2, 2 * std::min(std::fabs(a), std::fabs(b)));
  return a * b > 0 ? std::copysign(least, a) : 0;
}

/// Adds what flows into a cell along an axis. `w` has primitive variables, and ghost cells.
template <bool second_order, int axis, class Field>
REFRAIN_FUNCTION void add_inflow(const Field& w, int b, int k, int j, int i, Gas& inflow) {
  Gas outside[2], inside[2];
  for (int v = 0; v < 5; ++v) {
    const auto at = [&](int by) {
      return w(b, v, k + (axis == 2) * by, j + (axis == 1) * by, i + (axis == 0) * by);
    };
    const auto half_slope = [&](int by) {
      return second_order ? slope(at(by - 1), at(by), at(by + 1)) / 2 : 0;
    };
    const double own = half_slope(0);
    outside[0][v] = at(-1) + half_slope(-1);
    inside[0][v] = at(0) - own;
    inside[1][v] = at(0) + own;
    outside[1][v] = at(1) - half_slope(1);
  }
  const Gas in = flux<axis>(outside[0], inside[0]), out = flux<axis>(inside[1], outside[1]);
  for (int v = 0; v < 5; ++v) inflow[v] += in[v] - out[v];
}

template <bool second_order, class Field>
REFRAIN_FUNCTION Gas inflow_at(const Field& w, int b, int k, int j, int i) {
  Gas inflow{};
  add_inflow<second_order, 0>(w, b, k, j, i, inflow);
  add_inflow<second_order, 1>(w, b, k, j, i, inflow);
  add_inflow<second_order, 2>(w, b, k, j, i, inflow);
  return inflow;
}

/// `blocks` blocks along each axis, of `side` cells along each.
struct Grid {
  int blocks, side;

  REFRAIN_FUNCTION int count() const { return blocks * blocks * blocks; }
  REFRAIN_FUNCTION double dx() const { return 1.0 / (blocks * side); }
  int pencils_at_once() const { return std::clamp(128 / side, 1, side); }
  /// The block at an offset of -1, 0 or 1 along each axis.
  int beside(int b, int dk, int dj, int di) const {
    const auto moved = [this](int place, int by) {
      return (place % blocks + by + blocks) % blocks;
    };
    return (moved(b / blocks / blocks, dk) * blocks + moved(b / blocks, dj)) * blocks +
           moved(b, di);
  }
  /// Which of three blocks along an axis has the cell at this place among the ghost cells.
  REFRAIN_FUNCTION int third(int padded) const {
    return (padded >= ghosts) + (padded >= side + ghosts);
  }
  REFRAIN_FUNCTION int within(int padded) const {
    return padded - ghosts + (1 - third(padded)) * side;
  }

  /// A wave of density that a wind carries along the diagonal, unchanged.
  REFRAIN_FUNCTION Gas wave(int b, int k, int j, int i, double time) const {
    const int steps = (b / blocks / blocks + b / blocks % blocks + b % blocks) * side + k + j + i;
    const double phase = (steps + 1.5) * dx() - 1.75 * time;
    return {1 + 0.2 * std::sin(2 * std::numbers::pi * phase), 1, 0.5, 0.25, 1};
  }
};

struct Clock {
  double time = 0, end = 0, dt = 0;
  int steps = 0;

  REFRAIN_FUNCTION void choose_step(double dx, double fastest) {
    dt = std::min(courant * dx / fastest, end - time);
  }
  REFRAIN_FUNCTION void end_step() {
    time = dt < end - time ? time + dt : end;
    ++steps;
  }
};

template <class Memory>
using Field = rf::View<double*****, rf::LayoutRight, Memory>;
/// For each block, the 27 blocks of a field around it.
template <class Memory>
using Table = rf::View<rf::UnmanagedView<const double****, rf::LayoutRight, Memory>* [3][3][3],
                       rf::LayoutRight, Memory>;

template <class Space, class Memory = typename Space::Memory>
Table<Memory> table_of(const Space& space, Grid grid, const Field<Memory>& u) {
  const typename Table<Memory>::HostMirror table("table", grid.count());
  for (int b = 0; b < grid.count(); ++b)
    for (int place = 0; place < 27; ++place) {
      const int k = place / 9, j = place / 3 % 3, i = place % 3;
      table(b, k, j, i) = rf::subview(u, grid.beside(b, k - 1, j - 1, i - 1), rf::whole, rf::whole,
                                      rf::whole, rf::whole);
    }
  return rf::create_mirror_view_and_copy(space, table);
}

/// Fills `w`, ghost cells included, and finds the fastest signal.
template <class Space, class Memory = typename Space::Memory>
struct FindPrimitives {
  Grid grid;
  Table<Memory> around;
  Field<Memory> w;

  rf::MDRange<4, rf::LayoutRight> cells() const {
    return rf::MDRange<4, rf::LayoutRight>(w.extent(0), w.extent(2), w.extent(3), w.extent(4));
  }

  REFRAIN_FUNCTION Gas fill(int b, int k, int j, int i) const {
    const auto& block = around(b, grid.third(k), grid.third(j), grid.third(i));
    Gas gas{};
    for (int v = 0; v < 5; ++v) gas[v] = block(v, grid.within(k), grid.within(j), grid.within(i));
    gas = primitive(gas);
    REFRAIN_CHECK(gas[0] > 0 && gas[4] > 0, "negative density or pressure");
    for (int v = 0; v < 5; ++v) w(b, v, k, j, i) = gas[v];
    return gas;
  }
  REFRAIN_FUNCTION void operator()(Index b, Index k, Index j, Index i) const {
    fill(int(b), int(k), int(j), int(i));
  }
  REFRAIN_FUNCTION void operator()(Index b, Index k, Index j, Index i, double& fastest) const {
    fastest = std::max(fastest, signal_speed(fill(int(b), int(k), int(j), int(i))));
  }
};

/// The predictor goes half a step at first order, and the corrector a whole one at second.
template <bool corrector, class Space, class Memory = typename Space::Memory>
struct Advance {
  Grid grid;
  Field<Memory> w, from, to;

  REFRAIN_FUNCTION void operator()(const typename Space::Team& team, const Clock& clock) const {
    const int b = static_cast<int>(team.index()) / grid.side,
              k = static_cast<int>(team.index()) % grid.side;
    const double rate = (corrector ? clock.dt : clock.dt / 2) / grid.dx();
    team.for_each(grid.side, [&](int j) {
      team.for_each(grid.side, [&](int i) {
        const Gas inflow = inflow_at<corrector>(w, b, k + ghosts, j + ghosts, i + ghosts);
        for (int v = 0; v < 5; ++v) to(b, v, k, j, i) = from(b, v, k, j, i) + rate * inflow[v];
      });
    });
  }
};

struct ChooseStep {
  double dx;
  REFRAIN_FUNCTION void operator()(Clock& clock, double fastest) const {
    clock.choose_step(dx, fastest);
  }
};
struct EndStep {
  REFRAIN_FUNCTION void operator()(Clock& clock) const { clock.end_step(); }
};
struct BeforeEnd {
  REFRAIN_FUNCTION bool operator()(const Clock& clock) const { return clock.time < clock.end; }
};

template <class Memory>
struct SetWave {
  Grid grid;
  Field<Memory> u;

  REFRAIN_FUNCTION void operator()(Index b, Index v, Index k, Index j, Index i) const {
    u(b, v, k, j, i) = conserved(grid.wave(int(b), int(k), int(j), int(i), 0))[v];
  }
};

template <class Memory>
struct CompareWithWave {
  Grid grid;
  Field<Memory> u;
  double time;

  REFRAIN_FUNCTION void operator()(Index b, Index k, Index j, Index i, double& mass,
                                   double& error) const {
    const double volume = grid.dx() * grid.dx() * grid.dx();
    mass += volume * u(b, 0, k, j, i);
    error +=
        volume * std::fabs(u(b, 0, k, j, i) - grid.wave(int(b), int(k), int(j), int(i), time)[0]);
  }
};

/// The mass, and the mean error of the density.
struct Verdict {
  double mass = 0, error = 0;
};

template <rf::ExecutionSpace Space>
class Simulation {
  using Memory = typename Space::Memory;

 public:
  Simulation(const Space& space, Grid grid)
      : space_(space),
        grid_(grid),
        u_(field("u", grid.side)),
        clock_(space, "clock"),
        loop_(record_loop()) {}

  /// Carries the wave from time 0 to `end`.
  Clock run(double end) const {
    const int n = grid_.side;
    rf::parallel_for(space_, "wave", rf::MDRange<5, rf::LayoutRight>(grid_.count(), 5, n, n, n),
                     SetWave<Memory>{grid_, u_});
    clock_.set({.end = end});
    loop_.launch();
    return clock_.get();
  }

  Verdict verdict() const {
    const int n = grid_.side;
    Verdict sum;
    rf::parallel_reduce(space_, "compare", rf::MDRange<4, rf::LayoutRight>(grid_.count(), n, n, n),
                        CompareWithWave<Memory>{grid_, u_, clock_.get().time}, sum.mass, sum.error);
    return sum;
  }

 private:
  Field<Memory> field(const char* label, int side) const {
    return {space_, label, grid_.count(), 5, side, side, side};
  }

  rf::Recording record_loop() const {
    const Field<Memory> halfway = field("halfway", grid_.side),
                        w = field("w", grid_.side + 2 * ghosts);
    const FindPrimitives<Space> at_start{grid_, table_of(space_, grid_, u_), w};
    const FindPrimitives<Space> at_half{grid_, table_of(space_, grid_, halfway), w};
    const rf::Teams planes(grid_.count() * grid_.side, grid_.pencils_at_once(), grid_.side);
    // clang-format off
    return rf::record(space_, "flow", [&] {
      rf::run(space_, clock_, rf::repeat_while(BeforeEnd{},
          rf::reduce_step("primitives", at_start.cells(), rf::Max<double>{}, at_start, ChooseStep{grid_.dx()}),
          rf::for_step("predictor", planes, Advance<false, Space>{grid_, w, u_, halfway}),
          rf::for_step("primitives", at_half.cells(), at_half),
          rf::for_step("corrector", planes, Advance<true, Space>{grid_, w, u_, u_}),
          rf::update_step("end step", EndStep{})));
    });
    // clang-format on
  }

  Space space_;
  Grid grid_;
  Field<Memory> u_;
  rf::Scalar<Clock, Memory> clock_;
  rf::Recording loop_;
};

}  // namespace example::hydro
