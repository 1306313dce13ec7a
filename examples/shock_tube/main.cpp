// Sod's shock tube in a 3-D box, with a CFL step and periodic output. The exact shock has a speed
// of 1.752, and the mass stays 0.5625.

#include "modules.hpp"

namespace rf = refrain;
using tube::Clock;

int main() {
  const tube::Space space;
  const tube::Flow<tube::Memory> flow(space, {200, 4, 4});
  rf::parallel_for(space, "fill", flow.cells(), tube::Fill<tube::Memory>{flow.u});

  const rf::Scalar<Clock, tube::Memory> clock(space, "clock", Clock{});
  // clang-format off
  rf::run(space, clock, rf::repeat_while(REFRAIN_LAMBDA(const Clock& c) { return c.next_output < 0.19; },
      rf::update_step("next output", REFRAIN_LAMBDA(Clock& c) { c.next_output += 0.05; }),
      tube::dynamics(space, flow, clock),
      tube::output(space, flow, clock)));
  // clang-format on
}
