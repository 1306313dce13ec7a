#pragma once

// Each module is a source file, which gives the caller's loop a Recording.

#include "flow.hpp"

namespace tube {

using Space = rf::DefaultSpace;
using Memory = Space::Memory;

/// Advances the flow to the clock's next output.
rf::Recording dynamics(const Space& space, const Flow<Memory>& flow,
                       const rf::Scalar<Clock, Memory>& clock);

/// Prints the time, the mass, and the speed of the shock so far.
rf::Recording output(const Space& space, const Flow<Memory>& flow,
                     const rf::Scalar<Clock, Memory>& clock);

}  // namespace tube
