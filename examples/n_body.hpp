#pragma once

// Gravity between all pairs of bodies. Each team passes tiles of them through its scratch memory.

#include <algorithm>
#include <cmath>

#include <refrain/refrain.hpp>

namespace example {

namespace rf = refrain;

struct Vector {
  double x, y, z;

  REFRAIN_FUNCTION Vector operator+(Vector b) const { return {x + b.x, y + b.y, z + b.z}; }
  REFRAIN_FUNCTION Vector operator-(Vector b) const { return {x - b.x, y - b.y, z - b.z}; }
  REFRAIN_FUNCTION Vector operator*(double a) const { return {a * x, a * y, a * z}; }
  REFRAIN_FUNCTION double squared() const { return x * x + y * y + z * z; }
};

struct alignas(16) Body {
  Vector position;
  double mass;
};

/// One over the distance, softened so that close bodies, and a body and itself, pull finitely.
REFRAIN_FUNCTION inline double nearness(Vector offset) {
  return 1 / std::sqrt(offset.squared() + 0.01);
}

/// The acceleration that `other` causes at `place`.
REFRAIN_FUNCTION inline Vector pull(Vector place, Body other) {
  const Vector offset = other.position - place;
  const double near = nearness(offset);
  return offset * (other.mass * near * near * near);
}

template <class Space>
struct Cluster {
  rf::View<Body*, typename Space::Memory> bodies;
  rf::View<Vector*, typename Space::Memory> velocities, accelerations;
};

/// Bodies of total mass 1, at rest at random places in the unit cube.
template <rf::ExecutionSpace Space>
Cluster<Space> make_cluster(const Space& space, rf::Index n) {
  const Cluster<Space> cluster{
      {space, "bodies", n}, {space, "velocities", n}, {space, "accelerations", n}};
  const rf::Philox random(1);
  rf::parallel_for(
      space, "scatter", n, REFRAIN_LAMBDA(rf::Index i) {
        const Vector place{random(i, 0).uniform(), random(i, 1).uniform(), random(i, 2).uniform()};
        cluster.bodies(i) = {place, 1 / static_cast<double>(n)};
      });
  return cluster;
}

inline constexpr int tile_size = 256;

/// Queues the finding of every body's acceleration.
template <rf::ExecutionSpace Space>
void accelerate(const Space& space, const Cluster<Space>& cluster) {
  const rf::Index n = cluster.bodies.size();
  const rf::Teams teams((n + tile_size - 1) / tile_size, tile_size);
  rf::parallel_for(
      space, "accelerate", teams.with_scratch<Body>(tile_size),
      REFRAIN_LAMBDA(const typename Space::Team& team) {
        const auto tile = team.template scratch<Body>(tile_size);
        const rf::Index first = team.index() * tile_size, last = std::min(first + tile_size, n);
        for (rf::Index start = 0; start < n; start += tile_size) {
          const auto count = static_cast<int>(std::min(start + tile_size, n) - start);
          team.for_each(count, [&](int k) { tile(k) = cluster.bodies(start + k); });
          team.barrier();
          team.for_each(first, last, [&](rf::Index i) {
            const Vector place = cluster.bodies(i).position;
            Vector sum = start == 0 ? Vector{} : cluster.accelerations(i);
            for (int k = 0; k < count; ++k) sum = sum + pull(place, tile(k));
            cluster.accelerations(i) = sum;
          });
          team.barrier();
        }
      });
}

/// Queues leapfrog steps: half a drift, a kick, and half a drift.
template <rf::ExecutionSpace Space>
void advance(const Space& space, const Cluster<Space>& cluster, double dt, int steps) {
  const rf::Index n = cluster.bodies.size();
  const auto drift = REFRAIN_LAMBDA(rf::Index i) {
    cluster.bodies(i).position = cluster.bodies(i).position + cluster.velocities(i) * (dt / 2);
  };
  const auto kick = REFRAIN_LAMBDA(rf::Index i) {
    cluster.velocities(i) = cluster.velocities(i) + cluster.accelerations(i) * dt;
  };
  const rf::Recording step = rf::record(space, "leapfrog", [&] {
    rf::parallel_for(space, "drift", n, drift);
    accelerate(space, cluster);
    rf::parallel_for(space, "kick", n, kick);
    rf::parallel_for(space, "drift", n, drift);
  });
  for (int k = 0; k < steps; ++k) step.launch();
}

/// A struct with `+` can be summed, so one reduction gives both parts.
struct Energy {
  double kinetic, potential;

  REFRAIN_FUNCTION Energy operator+(Energy b) const {
    return {kinetic + b.kinetic, potential + b.potential};
  }
  double total() const { return kinetic + potential; }
};

template <rf::ExecutionSpace Space>
Energy energy_of(const Space& space, const Cluster<Space>& cluster) {
  Energy energy{};
  rf::parallel_reduce(
      space, "energy", cluster.bodies.size(),
      REFRAIN_LAMBDA(rf::Index i, Energy & sum) {
        const Body body = cluster.bodies(i);
        sum.kinetic += body.mass * cluster.velocities(i).squared() / 2;
        for (rf::Index j = 0; j < i; ++j) {
          const Body other = cluster.bodies(j);
          sum.potential -= body.mass * other.mass * nearness(other.position - body.position);
        }
      },
      energy);
  return energy;
}

}  // namespace example
