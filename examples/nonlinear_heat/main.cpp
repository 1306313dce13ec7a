// A time loop with an adaptive step, whose assembly and multigrid solve are in another file. The
// whole loop stays on the device, and one call tests it on every backend.

#include <cstdio>
#include <iostream>

#include <refrain/testing.hpp>

#include "diffusion.hpp"

namespace heat {

constexpr double end = 0.01;

/// A hot strip spreads out. The step grows as the peak falls.
template <rf::ExecutionSpace Space>
Field<Space> simulate(const Space& space, const ClockOn<Space>& clock) {
  const Field<Space> u(space, "u", cells);
  rf::deep_copy(space, rf::subview(u, rf::Range(0, cells / 2)), 2.0);

  const auto choose_dt = rf::reduce_step(
      "choose dt", cells, rf::Max<double>{},
      REFRAIN_LAMBDA(rf::Index i, double& peak) { peak = rf::Max<double>::join(peak, u(i)); },
      REFRAIN_LAMBDA(Clock & c, double peak) { c.dt = std::fmin(0.008 / peak, end - c.time); });
  const auto tick = rf::update_step(
      "tick", REFRAIN_LAMBDA(Clock & c) { c = {c.time + c.dt, c.dt, c.steps + 1}; });
  const auto goes_on = REFRAIN_LAMBDA(const Clock& c) { return c.time < end; };
  rf::run(space, clock, rf::repeat_while(goes_on, choose_dt, diffusion(space, u, clock), tick));
  return u;
}

}  // namespace heat

int main() {
  namespace rf = refrain;
  const auto agreement = rf::compare_spaces([]<class Space>(const Space& space) {
    return heat::simulate(space, heat::ClockOn<Space>(space, "clock", {}));
  });
  std::cout << agreement;

  const rf::DefaultSpace space;
  const rf::Scalar<heat::Clock> clock(space, "clock", {});
  const rf::View<double*> u = heat::simulate(space, clock);
  double total = 0;
  rf::parallel_reduce(
      space, "heat", heat::cells, REFRAIN_LAMBDA(rf::Index i, double& sum) { sum += u(i); }, total);
  const heat::Clock last = clock.get();
  std::printf("%d steps to t = %g, with a heat of %f\n", last.steps, last.time,
              total / heat::cells);
  return agreement ? 0 : 1;
}
