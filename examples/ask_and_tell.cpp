// A swarm for a model that only the host can run: ask for positions, evaluate them in any way, and
// tell the values. On a host space this is a plain C++ file, whatever the default space is.

#include <cmath>
#include <iostream>
#include <vector>

#include <refrain/refrain.hpp>

namespace rf = refrain;

namespace {

/// Stands for a call to another library or program.
double simulate(double depth, double speed) { return std::hypot(depth - 3, speed - 0.5); }

}  // namespace

int main() {
  constexpr int particles = 20;
  rf::ParticleSwarm swarm(
      rf::OpenMP{},
      {.lower = {0, 0}, .upper = {10, 1}, .particles = particles, .stop = {.target = 1e-7}});

  std::vector<double> values(particles);
  do {
    const auto positions = swarm.ask();
    for (int i = 0; i < particles; ++i) values[i] = simulate(positions(i, 0), positions(i, 1));
  } while (swarm.tell(values).status == rf::SwarmStatus::running);

  const rf::SwarmResult best = swarm.result();
  std::cout << to_string(best.status) << " at depth " << best.position[0] << " and speed "
            << best.position[1] << '\n';
}
