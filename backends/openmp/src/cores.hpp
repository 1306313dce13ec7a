#pragma once

// The process's claim on the machine's cores.

#include "throttle.hpp"

namespace refrain::detail::openmp {

/// How many of `wanted` threads this thread may run now. `Throttle` has one reason for fewer.
int usable_threads(int wanted);
/// Whether other processes have lately kept threads from their cores.
bool crowded();
/// See `Throttle::note_loss`.
void note_loss(Clock::duration loss, int threads);

}  // namespace refrain::detail::openmp
