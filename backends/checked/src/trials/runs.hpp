#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <refrain/checked/job.hpp>

#include "atomic_log.hpp"
#include "witness.hpp"

namespace refrain::detail::checked {

/// How one run of a kernel goes, among the ways that a GPU or the host might take.
struct Manner {
  bool units_reversed = false;
  CrewManner crew = {};
  /// Each team has one lane, as on the host.
  bool alone = false;
};

/// What was seen in one run.
struct Findings {
  AtomicLog atomics;
  /// A block in which two parts of the run changed the same element.
  const Witness* raced = nullptr;
};

/// A run found what a correct kernel cannot do, unless it stores values that it never set.
class Mismatch : public Error {
 public:
  using Error::Error;
};

/// Runs one job as often as it is asked to, each time from the memory as it was at first.
class Runs {
 public:
  /// Unless it is `repeatable`, there is one run, and nothing is seen in it.
  Runs(Job& job, const Blocks& blocks, Access& access, bool repeatable);

  Job& job() const { return job_; }
  Witnesses& witnesses() { return witnesses_; }
  /// Makes each unit from now on start on a cleared stack.
  void scrub() { scrubbed_ = true; }

  /// The run whose results count.
  const Findings& run_first();
  /// Another. What it gives lasts until the next.
  const Findings& run(const Manner& manner);
  /// What that left otherwise than the first did.
  std::optional<std::string> difference() const;

  /// Leaves the first run's results in the memory.
  void finish();

 private:
  void run(const Manner& manner, Findings& findings);

  Job& job_;
  const Blocks& blocks_;
  Access& access_;
  bool repeatable_, has_run_ = false, scrubbed_ = false;
  Witnesses witnesses_;
  std::optional<Findings> first_, last_;
  std::vector<std::byte> total_;
  std::uint64_t digest_ = 0;
};

}  // namespace refrain::detail::checked
