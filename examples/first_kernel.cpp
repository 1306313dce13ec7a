// A kernel and a reduction, on whichever backend the build chose.

#include <iostream>

#include <refrain/refrain.hpp>

namespace rf = refrain;

int main() {
  const rf::DefaultSpace space;
  const rf::Index n = 1000;
  const rf::View<double*> x(space, "x", n), y(space, "y", n);

  rf::parallel_for(
      space, "set", n, REFRAIN_LAMBDA(rf::Index i) {
        x(i) = static_cast<double>(i + 1);
        y(i) = 1 / x(i);
      });

  double dot = 0;
  rf::parallel_reduce(
      space, "dot", n, REFRAIN_LAMBDA(rf::Index i, double& sum) { sum += x(i) * y(i); }, dot);
  std::cout << "x . y = " << dot << '\n';
}
