#include "replay.hpp"

#include <algorithm>
#include <bit>

#include "host_pointers.hpp"
#include "runs.hpp"

namespace refrain::detail::checked {
namespace {

/// Replays hold three copies of a kernel's memory, so a larger kernel runs once.
constexpr std::size_t most_replay_bytes = std::size_t{1} << 28;
constexpr Index most_replay_units = Index{1} << 28;

/// An index that was never written fails far from its cause.
void run_first(Runs& runs) {
  try {
    runs.run_first();
  } catch (const Error& error) {
    for (std::size_t k = 0; k < runs.snapshots().size(); ++k)
      if (const Snapshot& snapshot = runs.snapshots()[k];
          snapshot.has_unwritten() && runs.attempt({}) == nullptr &&
          runs.attempt({.fill_byte = std::byte{0}, .filled = &snapshot.block()}) != nullptr)
        throw Error(words(reads_unwritten(snapshot.block()), "; and so: ", error.what()));
    throw;
  }
}

void check_host_pointers(Runs& runs) {
  const PoisonedPointers pointers(runs.job());
  try {
    if (pointers.any()) runs.run({});
  } catch (const Fault&) {
    throw;
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a number was poisoned, not a pointer
  }
}

void check_reducer(Runs& runs) {
  Job& job = runs.job();
  job.disagreements = {};
  if (job.outline.can_probe &&
      runs.attempt({.purpose = Job::Purpose::probe, .units = job.outline.probed_units}) !=
          nullptr &&
      job.disagreements.are_proof())
    throw Error(
        "its total depends on how the indices are shared out, as the body does not do to the "
        "partial result what the reducer does; a maximum needs rf::Max, and without a reducer the "
        "body must add");
}

void run_checks(Runs& runs) {
  run_first(runs);
  check_host_pointers(runs);
  check_other_orders(runs);
  check_with_nans(runs);
  check_reducer(runs);
  check_team_of_one(runs);
}

void check_by_replay(Runs& runs) {
  try {
    run_checks(runs);
  } catch (const Mismatch&) {
    // The unset part of a struct holds what the last index left on the stack. That is harmless.
    runs.scrub();
    run_checks(runs);
  }
}

}  // namespace

int granted_lanes(int lanes) {
  return lanes <= 32 ? static_cast<int>(std::bit_ceil(static_cast<unsigned>(lanes)))
                     : (lanes + 31) / 32 * 32;
}

bool fits_replay(const Job& job, const Blocks& blocks) {
  return bytes_of(blocks) <= most_replay_bytes && job.outline.units <= most_replay_units;
}

void run_job(Job& job, const Blocks& blocks, Access& access, bool replay, const Moment* when) {
  try {
    const bool repeatable = replay && fits_replay(job, blocks);
    Runs runs(job, blocks, access, repeatable, when != nullptr);
    if (repeatable)
      check_by_replay(runs);
    else
      runs.run_first();
    if (repeatable && when != nullptr) check_overlaps(runs, *when);
    runs.finish();
  } catch (const Error& error) {
    fail("kernel", job.outline.label, error.what());
  }
}

}  // namespace refrain::detail::checked
