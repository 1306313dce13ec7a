#include "relaxation.hpp"

#include <iostream>

int main() {
  const refrain::DefaultSpace space;
  const auto u = example::make_grids(space, 64);
  const example::Relaxed relaxed = example::relax(space, u, 1e-10, 100'000);
  const double error = example::error_of(space, u, relaxed);
  std::cout << relaxed.passes << " passes, and the error is " << error << '\n';
  return error < 1e-7 ? 0 : 1;
}
