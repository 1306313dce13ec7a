#include "modules.hpp"
#include "time_step.hpp"

namespace tube {

// The hot loop is whole in this file, so it can be one kernel.
rf::Recording dynamics(const Space& space, const Flow<Memory>& flow,
                       const rf::Scalar<Clock, Memory>& clock) {
  return rf::record(space, "dynamics",
                    [&] { rf::run(space, clock, time_steps<Order::first>(flow)); });
}

}  // namespace tube
