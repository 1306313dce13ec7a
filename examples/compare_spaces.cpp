// One call tests a simulation on every backend that this file can launch.

#include <iostream>

#include <refrain/testing.hpp>

namespace rf = refrain;

/// Heat spreads from the middle of a rod.
template <class Space>
rf::View<double*, typename Space::Memory> simulate(const Space& space) {
  const rf::Index n = 101;
  const rf::View<double*, typename Space::Memory> u(space, "u", n), next(space, "next", n);
  rf::deep_copy(space, rf::subview(u, n / 2), 1.0);
  for (int step = 0; step < 20; ++step) {
    rf::parallel_for(
        space, "spread", rf::Range(1, n - 1),
        REFRAIN_LAMBDA(rf::Index i) { next(i) = (u(i - 1) + 2 * u(i) + u(i + 1)) / 4; });
    rf::deep_copy(space, u, next);
  }
  return u;
}

int main() {
  const auto agreement =
      rf::compare_spaces([](const auto& space) { return simulate(space); }, {.rtol = 1e-12});
  std::cout << agreement;
  return agreement ? 0 : 1;
}
