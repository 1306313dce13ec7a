#include "trials.hpp"

#include <algorithm>
#include <bit>

#include "host_pointers.hpp"
#include "runs.hpp"

namespace refrain::detail::checked {
namespace {

/// Trials hold three copies of a kernel's memory, so a larger kernel runs once.
constexpr std::size_t most_trial_bytes = std::size_t{1} << 28;
constexpr Index most_trial_units = Index{1} << 28;

/// An index that was never written fails far from its cause.
void run_first(Runs& runs) {
  try {
    runs.run_first();
  } catch (const Error& error) {
    for (std::size_t k = 0; k < runs.witnesses().size(); ++k)
      if (const Witness& witness = runs.witnesses()[k];
          witness.has_unwritten() && runs.attempt({}) == nullptr &&
          runs.attempt({.filling = std::byte{0}, .filled = &witness.block()}) != nullptr)
        throw Error(words(reads_unwritten(witness.block()), "; and so: ", error.what()));
    throw;
  }
}

void try_spoilt_pointers(Runs& runs) {
  const SpoiltPointers pointers(runs.job());
  try {
    if (pointers.any()) runs.run({});
  } catch (const Fault&) {
    throw;
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a number was spoilt, not a pointer
  }
}

void try_reducer(Runs& runs) {
  Job& job = runs.job();
  job.strays = {};
  if (job.outline.can_probe &&
      runs.attempt({.purpose = Job::Purpose::probe, .units = job.outline.probed_units}) !=
          nullptr &&
      job.strays.are_proof())
    throw Error(
        "its total depends on how the indices are shared out, as the body does not do to the "
        "partial result what the reducer does; a maximum needs rf::Max, and without a reducer the "
        "body must add");
}

void run_trials(Runs& runs) {
  run_first(runs);
  try_spoilt_pointers(runs);
  try_other_orders(runs);
  try_nans(runs);
  try_reducer(runs);
  try_team_of_one(runs);
}

void try_out(Runs& runs) {
  try {
    run_trials(runs);
  } catch (const Mismatch&) {
    // The unset part of a struct holds what the last index left on the stack. That is harmless.
    runs.scrub();
    run_trials(runs);
  }
}

}  // namespace

int granted_lanes(int lanes) {
  return lanes <= 32 ? static_cast<int>(std::bit_ceil(static_cast<unsigned>(lanes)))
                     : (lanes + 31) / 32 * 32;
}

bool fits_trials(const Job& job, const Blocks& blocks) {
  return bytes_of(blocks) <= most_trial_bytes && job.outline.units <= most_trial_units;
}

void run_job(Job& job, const Blocks& blocks, Access& access, bool trials, const Moment* when) {
  try {
    const bool repeatable = trials && fits_trials(job, blocks);
    Runs runs(job, blocks, access, repeatable, when != nullptr);
    if (repeatable)
      try_out(runs);
    else
      runs.run_first();
    if (repeatable && when != nullptr) try_overlaps(runs, *when);
    runs.finish();
  } catch (const Error& error) {
    fail("kernel", job.outline.label, error.what());
  }
}

}  // namespace refrain::detail::checked
