#include <iostream>

#include <refrain/refrain.hpp>

double sum_of(const refrain::View<double*>& x);

int main() {
  std::cout << "default space: " << refrain::DefaultSpace::name() << '\n';
  if (!refrain::DefaultSpace::available()) {
    std::cout << "SKIPPED: running it, as " << refrain::DefaultSpace::available().reason << '\n';
    return 0;
  }
  const refrain::DefaultSpace space;
  const refrain::View<double*> x(space, "x", 100);
  refrain::deep_copy(space, x, 0.5);
  return sum_of(x) == 50 ? 0 : 1;
}
