#pragma once

#include "swarm_support.hpp"

namespace test {

/// The textbook method in plain loops. It shares only Philox with the library.
template <class T>
class SerialSwarm {
 public:
  struct Particle {
    std::vector<T> x, v, best;
    T value = std::numeric_limits<T>::infinity();
  };

  std::vector<Particle> particles;
  std::vector<T> history;
  Index failures = 0;

  SerialSwarm(const rf::SwarmOptions<T>& options, Terrain terrain)
      : options_(options), terrain_(terrain) {
    const std::vector<T> zeros(options.lower.size());
    particles.assign(options.particles, {zeros, zeros, zeros});
  }

  /// Moves every particle, then evaluates every particle.
  void round() {
    const Index global = leader();
    for (Index i = 0; i < std::ssize(particles); ++i)
      move(i, particles[options_.topology == rf::Topology::ring ? best_neighbour(i) : global]);
    for (Particle& particle : particles) {
      T value = value_at(terrain_, particle.x);
      if (!rf::detail::is_finite(value)) value = std::numeric_limits<T>::infinity(), ++failures;
      if (value < particle.value || !rf::detail::is_finite(particle.value))
        particle.best = particle.x, particle.value = value;
    }
    history.push_back(particles[leader()].value);
  }

  Index leader() const {
    return std::ranges::min_element(particles, {}, &Particle::value) - particles.begin();
  }

 private:
  Index best_neighbour(Index i) const {
    const Index n = std::ssize(particles), left = (i + n - 1) % n, right = (i + 1) % n;
    const Index low = std::min(left, right), high = std::max(left, right);
    const Index best = particles[high].value < particles[low].value ? high : low;
    return !rf::detail::is_finite(particles[best].value) ? i : best;
  }

  void move(Index i, const Particle& guide) {
    auto& [x, v, best, value] = particles[i];
    for (std::size_t d = 0; d < x.size(); ++d) {
      const rf::RandomBits bits = rf::Philox(options_.seed)((i << 32) + d, history.size());
      const T r1 = bits.uniform<T>(0), r2 = bits.uniform<T>(1);
      const T lower = options_.lower[d], upper = options_.upper[d];
      const T cap = T(options_.max_velocity) * (upper - lower);
      if (!rf::detail::is_finite(guide.value)) {
        const bool guessed = i == 0 && history.empty() && !options_.guess.empty();
        x[d] = guessed ? options_.guess[d] : std::fma(r1, upper - lower, lower);
        v[d] = (2 * r2 - 1) * cap;
        continue;
      }
      v[d] = T(options_.inertia) * v[d] + T(options_.cognitive) * r1 * (best[d] - x[d]) +
             T(options_.social) * r2 * (guide.best[d] - x[d]);
      v[d] = std::clamp(v[d], -cap, cap);
      x[d] += v[d];
      if (x[d] < lower || x[d] > upper) x[d] = std::clamp(x[d], lower, upper), v[d] *= T(-0.1);
    }
  }

  rf::SwarmOptions<T> options_;
  Terrain terrain_;
};

}  // namespace test
