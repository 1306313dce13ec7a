#include "polymerisation.hpp"

#include <iostream>

int main() {
  const example::Polymerised outcome = example::polymerise(refrain::DefaultSpace{}, 1000);
  std::cout << "1000 cells took " << outcome.fewest_iterations << " to " << outcome.most_iterations
            << " iterations, and the error is " << outcome.error << '\n';
  return outcome.error < 1e-10 ? 0 : 1;
}
