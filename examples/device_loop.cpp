// A loop of your own whose stopping test stays on the device: Newton's method for many square
// roots.

#include <cmath>
#include <iostream>

#include <refrain/refrain.hpp>

namespace rf = refrain;

struct State {
  double change;
  int passes;
};

int main() {
  const rf::DefaultSpace space;
  const rf::Index n = 10'000;
  const rf::View<double*> root(space, "root", n);
  rf::deep_copy(space, root, 1.0);

  const auto improve = rf::reduce_step(
      "improve", n, rf::Max<double>{},
      REFRAIN_LAMBDA(rf::Index i, const State&, double& change) {
        const double next = (root(i) + static_cast<double>(i + 1) / root(i)) / 2;
        change = rf::Max<double>::join(change, std::fabs(next - root(i)));
        root(i) = next;
      },
      REFRAIN_LAMBDA(State & s, double change) { s = {change, s.passes + 1}; });
  const auto goes_on = REFRAIN_LAMBDA(const State& s) {
    return s.change > 1e-12 && s.passes < 100;
  };

  const rf::Scalar<State> state(space, "newton", {.change = 1, .passes = 0});
  rf::run(space, state, rf::repeat_while(goes_on, improve));

  const auto host = rf::create_mirror_view(root);
  rf::deep_copy(space, host, root);
  const State last = state.get();
  std::cout << "the root of " << n << " is " << host(n - 1) << ", after " << last.passes
            << " passes\n";
  return last.change <= 1e-12 ? 0 : 1;  // a NaN ends the loop too
}
