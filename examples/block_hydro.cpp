// Carries a wave across grids of 16 and 32 cells a side. The mass stays 1, and the error falls
// about fourfold.

#include "block_hydro.hpp"

#include <cstdio>

int main() {
  for (const int blocks : {2, 4}) {
    const example::hydro::Simulation flow(refrain::DefaultSpace{}, {.blocks = blocks, .side = 8});
    const int steps = flow.run(0.1).steps;
    const auto [mass, error] = flow.verdict();
    std::printf("%2d blocks, %d steps: mass %.12f, error %.1e\n", blocks * blocks * blocks, steps,
                mass, error);
  }
}
