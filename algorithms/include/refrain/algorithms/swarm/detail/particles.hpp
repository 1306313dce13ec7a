#pragma once

// A swarm's storage, as its kernels see it.
//
// A particle has two slots for positions. One holds p, which other particles read. The next x goes
// in the other, and if it is better the two change roles. So moving and evaluating are one step
// without a race, nothing is copied, and an iteration moves at most five values a coordinate.

#include <cstdint>
#include <type_traits>
#include <vector>

#include <refrain/algorithms/swarm/detail/state.hpp>
#include <refrain/algorithms/swarm/objective.hpp>
#include <refrain/core/backend/detail/collective.hpp>
#include <refrain/core/base/detail/floating_point.hpp>
#include <refrain/core/base/philox.hpp>
#include <refrain/core/view/copy.hpp>
#include <refrain/core/view/view.hpp>

namespace refrain::detail::swarm {

/// The bounds of one dimension, aligned to be one load.
template <class T>
struct alignas(2 * sizeof(T)) Interval {
  T lower, upper;
};

/// What a particle remembers from one round to the next. With padding, nvcc would store it a byte
/// at a time.
template <class T>
struct alignas(2 * sizeof(T)) Particle {
  using Slot = std::conditional_t<sizeof(T) == 8, std::uint32_t, std::uint16_t>;

  /// The value at p.
  T value = highest<T>;
  /// The slots that hold p and x. Just after an improvement they are the same.
  Slot p_slot = 0, x_slot = 0;

  REFRAIN_FUNCTION Slot idle_slot() const { return static_cast<Slot>(1 - p_slot); }
};

/// Takes the place of Messages when one process holds the whole swarm.
struct Alone {};
/// The same for one swarm of a batch, whose storage follows that of `before` other particles.
struct Stacked : Alone {
  unsigned before = 0;
};

/// This process's particles, and the constants by which they move. Particle `i` of them is particle
/// `first + i` of the swarm, and that number alone decides its draws and its ties.
template <class T, class Memory, class Others>
struct Particles {
  using value_type = T;
  static constexpr bool alone = std::is_base_of_v<Alone, Others>;
  static constexpr unsigned rows_each = 3, velocity_row = 2;

  /// For each particle its two slots, then its velocity.
  View<T*, Memory> rows;
  /// Two for each particle. A round reads one and writes the other, as neighbours read them too.
  View<Particle<T>*, Memory> particles;
  View<const Interval<T>*, Memory> box;
  View<const T*, Memory> guess;
  /// The best values of this slice, or empty.
  View<T*, Memory> history;
  Philox random;
  T inertia, cognitive, social, max_velocity;
  int first, count, dimensions;
  Topology topology;
  Others others;

  /// Where `advance` has put particle i.
  REFRAIN_FUNCTION Position<T> position(int i, const State& s) const {
    return {row(i, particle_at(i, s).idle_slot()), dimensions};
  }

  /// Replaces the value at particle i's p.
  REFRAIN_FUNCTION void revalue(int i, const State& s, T value, RoundResult& outcome) const {
    const bool failed = !is_finite(value);
    particles(particle_index(i, s.round())).value = failed ? highest<T> : value;
    const Best best = own_best(i, s);
    outcome = FindLeader::join(outcome, {best.value, best.place, failed ? 1U : 0U});
  }

  /// Adds the last round's best value to the history.
  REFRAIN_FUNCTION void note_best(const State& s) const {
    if (history.size() > 0 && s.round() > 0)
      history(s.iterations() - s.slice_start()) = static_cast<T>(s.leader().value);
  }

  REFRAIN_FUNCTION bool holds(const Best& best) const {
    return first <= best.particle() && best.particle() < first + count;
  }
  REFRAIN_FUNCTION Best own_best(int i, const State& s) const {
    return best_of(i, particle_at(i, s));
  }
  REFRAIN_FUNCTION const T* own_position(const Best& best) const {
    return row(best.particle() - first, best.slot());
  }
  REFRAIN_FUNCTION const T* leading_position(const State& s) const {
    if constexpr (alone)
      return own_position(s.leader());
    else
      return others.position(0);
  }

  /// Each product is of two 32-bit numbers, which is one instruction on a GPU.
  REFRAIN_FUNCTION T* row(unsigned i, unsigned which) const {
    const auto length = static_cast<unsigned>(dimensions);
    return rows.data() + std::uint64_t{before() + i} * (rows_each * length) + which * length;
  }

  REFRAIN_FUNCTION T* velocity(int i) const { return row(i, velocity_row); }

  REFRAIN_FUNCTION RandomBits draw(int i, int d, const State& s) const {
    const std::uint64_t particle = static_cast<std::uint32_t>(first + i);
    return random(particle << 32 | static_cast<std::uint32_t>(d), s.round());
  }

  /// The best of particle i, from -1 to `count`.
  REFRAIN_FUNCTION Best neighbour(int i, const State& s) const {
    if constexpr (!alone)
      if (i < 0 || i == count) return s.round() == 0 ? Best{} : others.best(i < 0 ? 0 : 1);
    return own_best(i < 0 ? count - 1 : i == count ? 0 : i, s);
  }

  REFRAIN_FUNCTION const T* position_of(const Best& guide) const {
    if constexpr (!alone)
      if (!holds(guide))
        return others.position(topology == Topology::ring && guide.particle() == others.after);
    return own_position(guide);
  }

  REFRAIN_FUNCTION Best best_of(int i, const Particle<T>& its) const {
    return {its.value, 2 * static_cast<std::uint32_t>(first + i) + its.p_slot};
  }

  /// Round 0 ignores what an earlier run left.
  REFRAIN_FUNCTION Particle<T> particle_at(int i, const State& s) const {
    return s.round() == 0 ? Particle<T>{} : particles(particle_index(i, s.round()));
  }
  REFRAIN_FUNCTION Particle<T>& next_particle(int i, const State& s) const {
    return particles(particle_index(i, s.round() + 1));
  }
  REFRAIN_FUNCTION unsigned particle_index(unsigned i, Index round) const {
    return 2 * before() + (round & 1 ? count : 0) + i;
  }
  REFRAIN_FUNCTION unsigned before() const {
    if constexpr (std::is_same_v<Others, Stacked>)
      return others.before;
    else
      return 0;
  }
};

/// Allocates this process's share of the particles, for each of `swarms`.
template <class Space, class T, class Memory, class Others>
Particles<T, Memory, Others> make_particles(const Space& space, const SwarmOptions<T>& options,
                                            const View<T*, Memory>& history, const Others& others,
                                            Index swarms = 1) {
  const Share share = share_of(space, options.particles);
  const Index dimensions = std::ssize(options.lower);
  std::vector<Interval<T>> box(dimensions);
  for (Index d = 0; d < dimensions; ++d) box[d] = {options.lower[d], options.upper[d]};
  return {.rows{space, "swarm particles",
                swarms * share.count * Particles<T, Memory, Others>::rows_each * dimensions},
          .particles{space, "swarm values", 2 * swarms * share.count},
          .box = upload<Interval<T>>(space, "swarm box", box),
          .guess = upload<T>(space, "swarm guess", options.guess),
          .history = history,
          .random = Philox(options.seed),
          .inertia = static_cast<T>(options.inertia),
          .cognitive = static_cast<T>(options.cognitive),
          .social = static_cast<T>(options.social),
          .max_velocity = static_cast<T>(options.max_velocity),
          .first = static_cast<int>(share.first),
          .count = static_cast<int>(share.count),
          .dimensions = static_cast<int>(dimensions),
          .topology = options.topology,
          .others = others};
}

}  // namespace refrain::detail::swarm
