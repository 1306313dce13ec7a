#include "n_body.hpp"

#include <iostream>

int main() {
  const refrain::DefaultSpace space;
  const auto cluster = example::make_cluster(space, 1000);
  const example::Energy before = example::energy_of(space, cluster);
  example::advance(space, cluster, 0.005, 60);
  const example::Energy after = example::energy_of(space, cluster);
  const double drift = std::fabs(after.total() / before.total() - 1);
  std::cout << "the kinetic energy rose to " << after.kinetic << ", and the total of "
            << before.total() << " drifted by " << drift << " of itself\n";
  return drift < 1e-4 ? 0 : 1;
}
