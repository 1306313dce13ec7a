#pragma once

// Soft discs in a periodic square, sorted into cells at each step: atomics, a scan, a loop over
// neighbours of uneven length, and a reduction for the next time step.

#include <cmath>

#include <refrain/refrain.hpp>

namespace refrain::perf::discs {

struct State {
  double dt = 0.01;
  int steps_left = 0;
};

/// A disc's diameter and a cell's side are 1, and there are four discs to a cell.
struct Discs {
  Index side;
  View<double**, CudaMemory> x, v;
  /// The discs in each cell and in those before it; each disc's place in its cell; all in order.
  View<int*, CudaMemory> count, start, place, sorted;

  Discs(const Cuda& space, Index cells_across)
      : side(cells_across),
        x(space, "x", 4 * cells(), 2),
        v(space, "v", size(), 2),
        count(space, "count", cells()),
        start(space, "start", cells() + 1),
        place(space, "place", size()),
        sorted(space, "sorted", size()) {}

  REFRAIN_FUNCTION Index cells() const { return side * side; }
  REFRAIN_FUNCTION Index size() const { return x.extent(0); }
  REFRAIN_FUNCTION int cell(Index i, int right = 0, int up = 0) const {
    const int n = static_cast<int>(side);
    return (static_cast<int>(x(i, 0)) + right + n) % n +
           (static_cast<int>(x(i, 1)) + up + n) % n * n;
  }
};

/// Each disc starts at rest, somewhere in its own cell.
struct Scatter : Discs {
  REFRAIN_FUNCTION void operator()(Index i) const {
    auto draws = Philox(1)(static_cast<std::uint64_t>(i));
    const Index column = i / 4 % side, row = i / 4 / side;
    x(i, 0) = static_cast<double>(column) + draws.uniform();
    x(i, 1) = static_cast<double>(row) + draws.uniform();
    v(i, 0) = v(i, 1) = 0;
  }
};

struct Count : Discs {
  REFRAIN_FUNCTION void operator()(Index i) const { place(i) = atomic_add(&count(cell(i)), 1); }
};

struct Offsets : Discs {
  REFRAIN_FUNCTION void operator()(Index c, int& sum, bool final) const {
    sum += count(c);
    if (final) start(c + 1) = sum;
  }
};

struct Sort : Discs {
  REFRAIN_FUNCTION void operator()(Index i) const {
    sorted(start(cell(i)) + place(i)) = static_cast<int>(i);
  }
};

struct Clear : Discs {
  REFRAIN_FUNCTION void operator()(Index c) const { count(c) = 0; }
};

struct Kick : Discs {
  REFRAIN_FUNCTION void operator()(Index i, const State& state) const {
    const auto length = static_cast<double>(side);
    const auto nearest = [&](double d) { return d - length * std::rint(d / length); };
    double fx = 0, fy = 0;
    for (int k = 0; k < 9; ++k) {
      const int c = cell(i, k % 3 - 1, k / 3 - 1);
      for (int at = start(c); at < start(c + 1); ++at) {
        const double dx = nearest(x(i, 0) - x(sorted(at), 0));
        const double dy = nearest(x(i, 1) - x(sorted(at), 1));
        const double overlap = std::fmax(1 - std::sqrt(dx * dx + dy * dy), 0.0);
        fx += overlap * dx;
        fy += overlap * dy;
      }
    }
    v(i, 0) += state.dt * fx;
    v(i, 1) += state.dt * fy;
  }
};

struct Drift : Discs {
  REFRAIN_FUNCTION void operator()(Index i, const State& state, double& fastest) const {
    const auto length = static_cast<double>(side);
    for (int d = 0; d < 2; ++d) {
      const double moved = x(i, d) + state.dt * v(i, d);
      x(i, d) = moved - length * std::floor(moved / length);
      fastest = Max<double>::join(fastest, std::fabs(v(i, d)));
    }
  }
};

struct Control {
  REFRAIN_FUNCTION bool operator()(const State& state) const { return state.steps_left > 0; }
  REFRAIN_FUNCTION void operator()(State& state, double fastest) const {
    state = {0.01 / (1 + fastest), state.steps_left - 1};
  }
};

inline auto steps(const Discs& all) {
  // clang-format off
  return repeat_while(Control{},
      for_step("count", all.size(), Count{all}),
      scan_step("offsets", all.cells(), Sum<int>{}, Offsets{all}),
      independent(for_step("sort", all.size(), Sort{all}), for_step("clear", all.cells(), Clear{all})),
      for_step("kick", all.size(), Kick{all}),
      reduce_step("drift", all.size(), Max<double>{}, Drift{all}, Control{}));
  // clang-format on
}

}  // namespace refrain::perf::discs
