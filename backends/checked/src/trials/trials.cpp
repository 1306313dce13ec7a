#include "trials.hpp"

#include <algorithm>
#include <bit>
#include <optional>
#include <utility>

#include "host_pointers.hpp"
#include "runs.hpp"

namespace refrain::detail::checked {
namespace {

/// Trials hold three copies of a kernel's memory, so a larger kernel runs once.
constexpr std::size_t most_trial_bytes = std::size_t{1} << 28;
constexpr Index most_trial_units = Index{1} << 28;

constexpr std::string_view unwritten_scratch =
    "scratch memory that no lane had written; is a team.barrier() missing?";

/// The other ways in which a kernel is run, and what a difference in each means.
class Trials {
 public:
  explicit Trials(Runs& runs)
      : runs_(runs), outline_(runs.job().outline), first_(runs.run_first()) {}

  void run() {
    try_spoilt_pointers();
    if (first_.atomics.empty()) {
      try_other_orders();
    } else {
      try_team_of_one();
      if (outline_.scratch_bytes > 0)
        expect_same({.crew = {.other_rubbish = true}}, unwritten_scratch);
      try_for_races();
    }
  }

 private:
  void expect_same(const Manner& manner, std::string_view cause) {
    runs_.run(manner);
    if (const std::optional<std::string> what = runs_.difference())
      throw Mismatch(*what + " depends on " + std::string(cause));
  }

  /// A run whose failure proves nothing. It then gives null.
  const Findings* attempt(const Manner& manner) {
    try {
      return &runs_.run(manner);
    } catch (const Error&) {
      return nullptr;
    }
  }

  void expect_no_race(const Findings& watched) const {
    if (const Witness* raced = watched.raced != nullptr ? watched.raced : first_.raced)
      throw Mismatch("two of its indices change the same element of " + raced->block().name() +
                     ", which is a race; use a reduction or an atomic");
  }

  void try_spoilt_pointers() {
    const SpoiltPointers pointers(runs_.job());
    try {
      if (pointers.any()) runs_.run({});
    } catch (const Fault&) {
      throw;
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a number was spoilt, not a pointer
    }
  }

  /// One run changes everything. If that matters, more find which change did.
  void try_other_orders() {
    const Findings& watched =
        runs_.run({.units_reversed = true,
                   .crew = {.lanes_rising = true, .other_rubbish = true, .watchful = true}});
    if (const std::optional<std::string> what = runs_.difference()) {
      if (outline_.lanes > 0) {
        expect_same({.crew = {.lanes_rising = true}},
                    "the order of a team's threads or lanes; is a team.barrier() missing?");
        expect_same({.crew = {.other_rubbish = true}}, unwritten_scratch);
      }
      throw Mismatch(*what +
                     " depends on the order of its indices, or on a variable that was never set; "
                     "no index may read or write what another writes, except through atomics");
    }
    expect_no_race(watched);
  }

  /// With atomics the results may rightly depend on the order, but a race is still one.
  void try_for_races() {
    expect_no_race(
        runs_.run({.units_reversed = true, .crew = {.lanes_rising = true, .watchful = true}}));
  }

  /// Team code must mean what it does on a team of one.
  void try_team_of_one() {
    const int lanes = granted_lanes(outline_.lanes);
    if (lanes == 1) return;
    const Findings* alone = attempt({.alone = true});
    if (alone == nullptr) return;
    if (const auto error =
            repeated_atomic(first_.atomics, alone->atomics, lanes, outline_.vector_length))
      throw Error(*error);
  }

  Runs& runs_;
  const Job::Outline& outline_;
  const Findings& first_;
};

void try_out(Runs& runs) {
  try {
    Trials(runs).run();
  } catch (const Mismatch&) {
    // The unset part of a struct holds what the last index left on the stack. That is harmless.
    runs.scrub();
    Trials(runs).run();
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

std::uint64_t hash_value(Index unit, std::span<const std::byte> value, ValueBits bits) {
  constexpr std::uint64_t odd = 0x9E37'79B9'7F4A'7C15;
  std::uint64_t hash = static_cast<std::uint64_t>(unit + 1) * odd;
  for (std::size_t k = 0; k < value.size(); ++k)
    hash =
        (hash ^ std::to_integer<std::uint64_t>(bits.empty() ? value[k] : value[k] & bits[k])) * odd;
  return (hash ^ hash >> 32) * odd;
}

void run_job(Job& job, const Blocks& blocks, Access& access, bool trials) {
  try {
    const bool repeatable = trials && fits_trials(job, blocks);
    Runs runs(job, blocks, access, repeatable);
    if (repeatable)
      try_out(runs);
    else
      runs.run_first();
    runs.finish();
  } catch (const Error& error) {
    fail("kernel", job.outline.label, error.what());
  }
}

}  // namespace refrain::detail::checked
