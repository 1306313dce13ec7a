#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <refrain/checked/job.hpp>

#include "../overlaps.hpp"
#include "atomic_log.hpp"
#include "indexed_bytes.hpp"
#include "snapshot.hpp"

namespace refrain::detail::checked {

/// How one run of a kernel goes, among the ways that a GPU or the host might take.
struct RunOptions {
  Job::Purpose purpose = Job::Purpose::again;
  /// How many of the first units run, if not all.
  std::optional<Index> units = std::nullopt;
  bool units_reversed = false;
  Schedule schedule = {};
  /// Each team has one lane, as on the host.
  bool alone = false;
  /// Each atomic gives what it gave in the first run.
  bool replayed = false;
  /// What the bytes of unwritten elements hold, in one block or in all.
  std::byte fill_byte = poison;
  const Block* filled = nullptr;
  /// Changes the memory from which it starts.
  std::function<void()> prepare = {};
};

/// What was seen in one run.
struct Findings {
  AtomicLog atomics;
  TeamFacts teams;
  /// Only in the first, and only if other work may overlap the kernel.
  IndexedBytes indexed;
  /// A block in which two parts of the run changed the same element.
  const Snapshot* raced = nullptr;
  /// See AtomicReplay.
  bool diverged = false;
  std::optional<Place> disturbed;
};

/// A run found what a correct kernel cannot do, unless it stores values that it never set.
class Mismatch : public Error {
 public:
  using Error::Error;
};

inline std::string reads_unwritten(const Block& block) {
  return "it reads elements of " + block.name() +
         " that were never written; the View, or one that was copied to it, was allocated without "
         "zeroing";
}

/// Runs one job as often as it is asked to, each time from the memory as it was at first.
class Runs {
 public:
  /// Unless it is `repeatable`, there is one run, and nothing is recorded of it.
  Runs(Job& job, const Blocks& blocks, Access& access, bool repeatable, bool overlapped);

  Job& job() const { return job_; }
  const Snapshots& snapshots() const { return snapshots_; }
  /// Makes each unit from now on start on a cleared stack.
  void scrub() { scrubbed_ = true; }

  /// The run whose results count.
  void run_first();
  const Findings& first() const { return *first_; }

  /// Runs the job again. The findings last until the next run.
  const Findings& run(const RunOptions& options);
  /// The same, which gives null if the kernel fails.
  const Findings* attempt(const RunOptions& options);

  /// What the last run left otherwise than the first did, in its Views or at all.
  std::optional<std::string> difference_in_views() const;
  std::optional<std::string> difference() const;
  /// The first run's total.
  Bytes total() const { return total_; }

  /// Leaves the first run's results in the memory.
  void finish();

 private:
  void run(const RunOptions& options, Findings& findings);
  void run_units(const RunOptions& options, TeamScheduler& scheduler, Findings& findings,
                 const std::function<bool()>& is_futile);

  Job& job_;
  const Blocks& blocks_;
  Access& access_;
  bool repeatable_, overlapped_, has_run_ = false, scrubbed_ = false;
  Snapshots snapshots_;
  std::unique_ptr<Findings> first_, last_;
  std::vector<std::byte> total_;
  std::uint64_t digest_ = 0;
};

// The replay checks, each of which follows the first run and throws what it finds.

/// Runs the indices and the lanes in other orders, with another poison in scratch and in Views.
void check_other_orders(Runs& runs);
/// Runs it with NaNs in each View that nothing had written.
void check_with_nans(Runs& runs);
/// Team code must mean what it does on a team of one.
void check_team_of_one(Runs& runs);
/// Compares the kernel with the work that it may overlap, and has its blocks remember it.
void check_overlaps(Runs& runs, const Moment& when);

}  // namespace refrain::detail::checked
