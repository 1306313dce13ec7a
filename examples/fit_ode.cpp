// Calibrates a predator-prey model, u' = a u - b u v and v' = c u v - d v, against observations.
// For some rates the integration blows up. The objective then gives a NaN, and the swarm goes on.

#include <cmath>
#include <iostream>

#include <refrain/refrain.hpp>

namespace rf = refrain;

namespace {

struct Rates {
  double a, b, c, d;
};

struct Populations {
  double prey, predators;
};

constexpr Populations start{1, 1};
constexpr int observations = 20;

/// One classical Runge-Kutta step, from one observation to the next.
REFRAIN_FUNCTION Populations advance(Populations y, Rates r) {
  constexpr double h = 0.25;
  const auto slope_at = [&](Populations along, double length) {
    const double u = y.prey + length * along.prey, v = y.predators + length * along.predators;
    return Populations{u * (r.a - r.b * v), v * (r.c * u - r.d)};
  };
  const Populations k1 = slope_at({}, 0), k2 = slope_at(k1, h / 2), k3 = slope_at(k2, h / 2),
                    k4 = slope_at(k3, h);
  return {
      y.prey + h / 6 * (k1.prey + 2 * k2.prey + 2 * k3.prey + k4.prey),
      y.predators + h / 6 * (k1.predators + 2 * k2.predators + 2 * k3.predators + k4.predators)};
}

/// Stands for a file of measurements: a run with known rates, rounded to three decimals.
rf::View<Populations*> observe(const rf::DefaultSpace& space) {
  const rf::View<Populations*> data(space, "observations", observations);
  const auto host = rf::create_mirror_view(data);
  Populations y = start;
  for (int k = 0; k < observations; ++k) {
    y = advance(y, {.a = 1.5, .b = 1, .c = 0.75, .d = 2});
    host(k) = {std::round(1000 * y.prey) / 1000, std::round(1000 * y.predators) / 1000};
  }
  rf::deep_copy(space, data, host);
  return data;
}

}  // namespace

int main() {
  const rf::DefaultSpace space;
  const rf::View<Populations*> data = observe(space);

  const auto misfit = REFRAIN_LAMBDA(const rf::Position<double>& x)->double {
    Populations y = start;
    double squares = 0;
    for (int k = 0; k < observations; ++k) {
      y = advance(y, {x[0], x[1], x[2], x[3]});
      if (y.prey < 0 || y.predators < 0) return NAN;
      const double du = y.prey - data(k).prey, dv = y.predators - data(k).predators;
      squares += du * du + dv * dv;
    }
    return squares;
  };

  rf::ParticleSwarm swarm(space, {.lower = {0, 0, 0, 0},
                                  .upper = {10, 10, 10, 10},
                                  .particles = 256,
                                  .topology = rf::Topology::ring,
                                  .stop = {.max_iterations = 5000, .target = 1e-5}});
  const rf::SwarmResult best = swarm.minimize(misfit);

  std::cout << to_string(best.status) << " after " << best.iterations << " iterations; "
            << best.failed_evaluations << " of " << best.evaluations << " model runs failed\nrates";
  std::cout.precision(2);
  for (const double rate : best.position) std::cout << ' ' << rate;
  std::cout << '\n';
}
