#pragma once

// Particle swarm optimisation, after Kennedy and Eberhart. A particle has a position x, a velocity
// v and the best position p that it has seen; g is the best that it knows of from the others. A
// round is one step over the particles, and one reduction:
//
//   steer    v = w v + c1 r1 (p - x) + c2 r2 (g - x)    x = x + v     (in round 0, scatter)
//   judge    p = x if f(x) < f(p)
//   reduce   the leader is the particle with the least f(p)
//
// <particles.hpp> has their storage, and <kernels.hpp> maps them to threads.

#include <cmath>

#include <refrain/algorithms/swarm/detail/particles.hpp>

namespace refrain::detail::swarm {

/// `value` brought into [lower, upper]. A NaN, which only an overflow makes here, becomes `lower`.
template <class T>
REFRAIN_FUNCTION T confine(T value, T lower, T upper) {
  const T above = value > lower ? value : lower;
  return above < upper ? above : upper;
}

/// x uniform in the box, and v uniform within its cap. That is how a particle starts, and how it
/// searches while it knows of no finite value. `fma` makes the bits the same on every backend.
template <class P, class Team, class T = typename P::value_type>
REFRAIN_FUNCTION void scatter(const P& swarm, const Team& team, int i, const State& s, T* x) {
  const bool guessed = s.round() == 0 && swarm.first + i == 0 && swarm.guess.size() > 0;
  T* v = swarm.velocity(i);
  team.for_each(swarm.dimensions, [&](int d) {
    const auto [lower, upper] = Interval<T>(swarm.box(d));
    const RandomBits r = swarm.draw(i, d, s);
    const T width = upper - lower;
    x[d] =
        guessed ? swarm.guess(d) : confine(std::fma(r.uniform<T>(0), width, lower), lower, upper);
    v[d] = (2 * r.uniform<T>(1) - 1) * (swarm.max_velocity * width);
  });
}

/// r1 and r2 are uniform in [0, 1). A particle that meets a wall lands on it, and rebounds.
template <class P, class Team, class T = typename P::value_type>
REFRAIN_FUNCTION void steer(const P& swarm, const Team& team, int i, const State& s, const T* x,
                            const T* p, const T* g, T* next_x) {
  // Without a rebound, a swarm whose optimum is near a wall sticks to the wall for good. From 0.05
  // none did, and up to 0.15 it did no harm on Schwefel's function, which 0.5 does.
  constexpr T rebound = T(0.1);
  T* v = swarm.velocity(i);
  team.for_each(swarm.dimensions, [&](int d) {
    const auto [lower, upper] = Interval<T>(swarm.box(d));
    const T xd = x[d], pd = p[d], gd = g[d], vd = v[d];
    const RandomBits r = swarm.draw(i, d, s);
    const T cap = swarm.max_velocity * (upper - lower);
    const T step = confine(swarm.inertia * vd + swarm.cognitive * r.uniform<T>(0) * (pd - xd) +
                               swarm.social * r.uniform<T>(1) * (gd - xd),
                           -cap, cap);
    const T free = xd + step, confined = confine(free, lower, upper);
    next_x[d] = confined;
    v[d] = confined == free ? step : -rebound * step;
  });
}

/// g for particle i. On a ring that is its own best only if its neighbours have none.
template <class P, class T>
REFRAIN_FUNCTION Best guide_of(const P& swarm, int i, const Particle<T>& own, const State& s) {
  if (swarm.topology == Topology::global) return s.leader();
  const Best neighbour = better(swarm.neighbour(i - 1, s), swarm.neighbour(i + 1, s));
  return neighbour.value != no_value ? neighbour : swarm.best_of(i, own);
}

/// Gives particle i its next position. The team shares its dimensions, and no barrier follows.
template <class P, class Team, class T = typename P::value_type>
REFRAIN_FUNCTION Position<T> advance(const P& swarm, const Team& team, int i, const State& s) {
  const Particle<T> own = swarm.particle_at(i, s);
  const Best guide = guide_of(swarm, i, own, s);
  T* next_x = swarm.row(i, own.idle_slot());
  if (guide.value == no_value)
    scatter(swarm, team, i, s, next_x);
  else
    steer<P, Team, T>(swarm, team, i, s, swarm.row(i, own.x_slot), swarm.row(i, own.p_slot),
                      swarm.position_of(guide), next_x);
  return {next_x, swarm.dimensions};
}

/// p = x if f(x) < f(p). Until it has seen a finite value, a particle's p follows its x.
template <class P, class T = typename P::value_type>
REFRAIN_FUNCTION void judge(const P& swarm, int i, const State& s, T value, RoundResult& outcome) {
  const bool failed = !is_finite(value);
  Particle<T> next = swarm.particle_at(i, s);
  next.x_slot = next.idle_slot();
  if (next.value == no_value || (!failed && value < next.value))
    next = {failed ? highest<T> : value, next.x_slot, next.x_slot};
  swarm.next_particle(i, s) = next;
  if (i == 0) swarm.note_best(s);
  const Best best = swarm.best_of(i, next);
  outcome = FindLeader::join(outcome, {best.value, best.place, failed ? 1U : 0U});
}

}  // namespace refrain::detail::swarm
