#pragma once

#include <refrain/checked/job.hpp>

#include "blocks.hpp"

namespace refrain::detail::checked {

/// As CUDA rounds them.
int granted_lanes(int lanes);

/// Whether a job on these blocks is small enough to be run several times.
bool fits_trials(const Job& job, const Blocks& blocks);

/// Runs a job on the `blocks` that its captures name, and throws what it did wrong. With `trials`
/// it runs again from the same start, in other ways that a GPU might, and must end alike.
void run_job(Job& job, const Blocks& blocks, Access& access, bool trials);

}  // namespace refrain::detail::checked
