#include "nas_cg.hpp"

#include <iostream>

int main() {
  bool verified = true;
  std::cout.precision(14);
  for (const example::nas::Class& size : example::nas::classes) {
    const auto [zeta, iterations, plan] =
        example::nas::run_benchmark(refrain::DefaultSpace{}, size);
    const bool agrees = std::fabs(zeta - size.published_zeta) <= 1e-10;
    std::cout << "class " << size.name << ": zeta " << zeta << " after " << iterations
              << " iterations of CG, " << (agrees ? "as published" : "which is wrong") << " ("
              << plan.lowering << ")\n";
    verified = verified && agrees;
  }
  return verified ? 0 : 1;
}
