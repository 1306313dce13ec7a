#include "stencil.hpp"

#include <iostream>

int main() {
  const double error = example::cooling_error(refrain::DefaultSpace{}, 50, 40, 30, 50);
  std::cout << "after 100 steps the error is " << error << '\n';
  return error < 1e-13 ? 0 : 1;
}
