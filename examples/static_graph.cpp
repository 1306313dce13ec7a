// One line around the body of an existing loop, whose arguments change at every step: particles
// under a force that grows with time.

#include <iostream>

#include <refrain/refrain.hpp>

namespace rf = refrain;

int main() {
  const rf::DefaultSpace space;
  const rf::Index n = 1000;
  const int steps = 1000;
  const double dt = 1.0 / steps;
  const rf::View<double*> x(space, "position", n), v(space, "velocity", n);

  rf::StaticGraph graph(space);
  for (int step = 0; step < steps; ++step)
    graph([&] {
      const double force = 3 * (step + 0.5) * dt;
      rf::parallel_for(space, "drift", n, REFRAIN_LAMBDA(rf::Index i) { x(i) += v(i) * dt / 2; });
      rf::parallel_for(space, "kick", n, REFRAIN_LAMBDA(rf::Index i) { v(i) += force * dt; });
      rf::parallel_for(space, "drift", n, REFRAIN_LAMBDA(rf::Index i) { x(i) += v(i) * dt / 2; });
    });

  double mean = 0;
  rf::parallel_reduce(
      space, "mean", n, REFRAIN_LAMBDA(rf::Index i, double& sum) { sum += x(i) / n; }, mean);
  const rf::StaticGraph::Counters counters = graph.counters();
  std::cout << "the mean position is " << mean << '\n'
            << counters.calls << " calls: " << counters.built << " built a graph, "
            << counters.refreshed << " refreshed it, " << counters.direct << " ran without one\n";
}
