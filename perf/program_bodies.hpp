#pragma once

// Bodies that each strain a lowering in one way. None is marked with its cost.

#include <cmath>

#include <refrain/refrain.hpp>

// The host's compiler knows no such pragma.
#ifdef __CUDA_ARCH__
#define REFRAIN_PERF_PRAGMA(text) _Pragma(#text)
#define REFRAIN_PERF_UNROLL(times) REFRAIN_PERF_PRAGMA(unroll times)
#else
#define REFRAIN_PERF_UNROLL(times)
#endif

namespace refrain::perf {

using Doubles = View<double*, CudaMemory>;

/// Bound by memory.
struct Smooth {
  View<double***, CudaMemory> to, u;

  REFRAIN_FUNCTION void operator()(Index i, Index j, Index k) const {
    to(i, j, k) = 0.4 * u(i, j, k) + 0.1 * (u(i - 1, j, k) + u(i + 1, j, k) + u(i, j - 1, k) +
                                            u(i, j + 1, k) + u(i, j, k - 1) + u(i, j, k + 1));
  }
};

/// The same, with a single load.
struct Relax {
  Doubles to, from;
  REFRAIN_FUNCTION void operator()(Index i) const { to(i) = from(i) / 2 + 1; }
};

/// Costly in few registers: 100 steps of a damped pendulum.
struct Swing {
  Doubles angles;

  REFRAIN_FUNCTION void operator()(Index i) const {
    constexpr double dt = 0.01;
    double angle = angles(i) + 1, speed = 0;
    for (int step = 0; step < 100; ++step) {
      speed -= dt * (std::sin(angle) + speed * std::exp(-angle * angle));
      angle += dt * speed;
    }
    angles(i) = angle - 1;
  }
};

/// Hungry for registers: an implicit step of n reacting species, by Gaussian elimination.
template <int n>
REFRAIN_FUNCTION void react(double (&y)[n]) {
  double a[n][n];
  REFRAIN_PERF_UNROLL()
  for (int i = 0; i < n; ++i) {
    REFRAIN_PERF_UNROLL(n)
    for (int j = 0; j < n; ++j)
      a[i][j] = (i == j ? 1 : 0) + 1e-3 / (1 + i + 2 * j) * y[i] * y[(i + j) % n];
  }
  REFRAIN_PERF_UNROLL()
  for (int k = 0; k < n; ++k) {
    a[k][k] = 1 / a[k][k];
    REFRAIN_PERF_UNROLL()
    for (int i = k + 1; i < n; ++i) {
      const double factor = a[i][k] * a[k][k];
      y[i] -= factor * y[k];
      REFRAIN_PERF_UNROLL()
      for (int j = k + 1; j < n; ++j) a[i][j] -= factor * a[k][j];
    }
  }
  REFRAIN_PERF_UNROLL()
  for (int i = n - 1; i >= 0; --i) {
    REFRAIN_PERF_UNROLL()
    for (int j = i + 1; j < n; ++j) y[i] -= a[i][j] * y[j];
    y[i] *= a[i][i];
  }
}

template <int n>
struct React {
  View<double**, CudaMemory> excess;

  REFRAIN_FUNCTION void operator()(Index cell) const {
    double y[n];
    for (int k = 0; k < n; ++k) y[k] = excess(cell, k) + 1;
    react(y);
    for (int k = 0; k < n; ++k) excess(cell, k) = y[k] - 1;
  }
};

/// An objective: how far from a half the species are after 50 steps.
template <int n>
struct Misfit {
  REFRAIN_FUNCTION double operator()(const Position<double>& start) const {
    double y[n], misfit = 0;
    for (int k = 0; k < n; ++k) y[k] = start[k];
    REFRAIN_PERF_UNROLL(1)
    for (int step = 0; step < 50; ++step) react(y);
    for (const double last : y) misfit += (last - 0.5) * (last - 0.5);
    return misfit;
  }
};

/// An operator: the 1-D Laplacian, plus a diagonal that each row gets from a reaction.
template <int n>
struct ReactingLaplacian {
  using value_type = double;
  Index size;

  REFRAIN_FUNCTION Index rows() const { return size; }
  template <class Vector>
  REFRAIN_FUNCTION double times(Index i, const Vector& v) const {
    double y[n];
    for (int k = 0; k < n; ++k) y[k] = static_cast<double>(1 + (i + k) % 5);
    react(y);
    return (2 + 1e-4 * y[0]) * v(i) - (i > 0 ? v(i - 1) : 0) - (i + 1 < size ? v(i + 1) : 0);
  }
};

}  // namespace refrain::perf
