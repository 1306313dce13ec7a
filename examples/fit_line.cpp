// A swarm fits a line to data. Its objective shares the data among a team, and the run is watched
// and then continued.

#include <iostream>

#include <refrain/refrain.hpp>

namespace rf = refrain;

int main() {
  const rf::DefaultSpace space;
  const rf::View<double*> t(space, "t", 100), y(space, "y", 100);
  rf::parallel_for(
      space, "observe", t.size(), REFRAIN_LAMBDA(rf::Index k) {
        t(k) = static_cast<double>(k) / 100;
        y(k) = 3 + 0.5 * t(k);
      });

  const auto misfit = REFRAIN_LAMBDA(const rf::Team& team, const rf::Position<double>& x) {
    return team.reduce(y.size(), rf::Sum<double>{}, [&](rf::Index k, double& squares) {
      const double error = x[0] + x[1] * t(k) - y(k);
      squares += error * error;
    });
  };
  rf::ParticleSwarm swarm(
      space, {.lower = {0, 0}, .upper = {10, 1}, .stop = {.max_iterations = 20}, .lanes = 32});

  const auto show = [](const rf::SwarmProgress& now) {
    std::cout << now.iterations << ' ' << now.value << '\n';
    return true;  // false cancels
  };
  swarm.minimize(misfit, {.every = 10, .keep_going = show});
  const rf::SwarmResult best = swarm.resume(misfit, {.max_iterations = 500, .target = 1e-14});
  std::cout << "y = " << best.position[0] << " + " << best.position[1] << " t\n";
}
