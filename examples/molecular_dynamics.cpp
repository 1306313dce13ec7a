// Melts a crystal of 4,000 atoms. The lattice sum of its potential energy is -6.773368 an atom.

#include "molecular_dynamics.hpp"

#include <cstdio>

int main() {
  example::md::Simulation melt(refrain::DefaultSpace{}, 10);
  melt.start(1.44);
  for (const int steps : {0, 50, 50}) {
    melt.advance(steps);
    const auto [kinetic, potential] = melt.energies();
    std::printf("step %3d: potential energy %.6f, total %.2f, lists built %d times\n",
                melt.clock().steps, potential, kinetic + potential, melt.clock().rebuilds);
  }
}
