#include "trials.hpp"

#include <algorithm>
#include <bit>
#include <optional>
#include <utility>

#include <refrain/core/base/detail/owner.hpp>
#include <refrain/core/patterns/atomics.hpp>

#include "../fiber.hpp"
#include "host_pointers.hpp"
#include "watches.hpp"

namespace refrain::detail::checked {
namespace {

/// Trials hold three copies of a kernel's memory, so a larger kernel runs once.
constexpr std::size_t most_trial_bytes = std::size_t{1} << 28;
constexpr Index most_trial_units = Index{1} << 28;
constexpr std::size_t bytes_to_compare = 1 << 19;

constexpr std::string_view unwritten_scratch =
    "scratch memory that no lane had written; is a team.barrier() missing?";

std::size_t bytes_of(const Blocks& blocks) {
  std::size_t bytes = 0;
  for (const auto& block : blocks) bytes += block->bytes().size();
  return bytes;
}

/// A run found what a correct kernel cannot do, unless it stores values that it never set.
class Mismatch : public Error {
 public:
  using Error::Error;
};

class Trials {
 public:
  Trials(Job& job, const Blocks& blocks, Access& access, bool wanted)
      : job_(job),
        blocks_(blocks),
        access_(access),
        wanted_(wanted && fits_trials(job, blocks)),
        witnesses_(blocks, access, wanted_) {}

  void run() {
    try {
      run_and_compare();
    } catch (const Mismatch&) {
      // The unset part of a struct holds what the last index left on the stack. That is harmless.
      scrubbed_ = true;
      run_and_compare();
    }
    for (const auto& block : blocks_)
      if (!block->margins_are_whole()) throw Fault::out_of_bounds(*block);
    if (auto* result = static_cast<std::byte*>(job_.outline.result)) {
      access_.open(Block::around(result));
      std::ranges::copy(total_, result);
    }
  }

 private:
  void run_and_compare() {
    used_atomics = false;
    raced_ = nullptr;
    run_once({});
    total_.assign(job_.total().begin(), job_.total().end());
    if (!wanted_) return;
    const bool has_one_answer = !used_atomics;
    digest_ = job_.digest();
    for (Witness& witness : witnesses_) witness.note_result();
    try_spoilt_pointers();
    if (has_one_answer)
      try_other_orders();
    else if (job_.outline.scratch_bytes > 0)
      expect_same({.other_rubbish = true}, unwritten_scratch);
    for (const Witness& witness : witnesses_) witness.restore_result();
  }

  /// A race shows between two parts of a run. Each part costs a look at all the memory.
  void run_once(Manner manner) {
    const Job::Outline& outline = job_.outline;
    const auto looks = static_cast<Index>(bytes_to_compare / (bytes_of(blocks_) + 1));
    const Index parts = manner.watchful ? std::clamp<Index>(looks, 3, 63) : 2;
    const Index longest_stretch = scrubbed_ ? 1 : 1024;
    if (std::exchange(has_run_, true)) witnesses_.restore_start();
    manner.scrubbed = scrubbed_;
    Crew crew(granted_lanes(outline.lanes), outline.vector_length, outline.scratch_bytes, manner,
              blocks_);
    Shuffle order(outline.units, manner.units_reversed);
    const KernelScope in_kernel(Kernel::checked);
    catching_faults([&] {
      job_.start(wanted_);
      for (Index part = 0; part < std::min(parts, outline.units); ++part) {
        for (Index left = outline.units / parts + (part < outline.units % parts ? 1 : 0); left > 0;
             left -= longest_stretch) {
          const Stretch stretch = order.take(std::min(left, longest_stretch));
          if (scrubbed_) scrub_stack();
          job_.run(stretch, crew);
        }
        for (Witness& witness : witnesses_)
          if (witness.note_progress()) raced_ = &witness;
      }
    });
  }

  /// What the last run left otherwise than the first did.
  std::optional<std::string> difference() const {
    for (const Witness& witness : witnesses_)
      if (!witness.shows_result()) return "what it leaves in View " + in_quotes(witness.label());
    if (job_.digest() != digest_) return "its total";
    return std::nullopt;
  }

  void expect_same(Manner manner, std::string_view cause) {
    run_once(manner);
    if (const std::optional<std::string> what = difference())
      throw Mismatch(*what + " depends on " + std::string(cause));
  }

  void try_spoilt_pointers() {
    const SpoiltPointers pointers(job_);
    const Witness* const raced = raced_;
    try {
      if (pointers.any()) run_once({});
    } catch (const Fault&) {
      throw;
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a number was spoilt, not a pointer
    }
    raced_ = raced;
  }

  /// One run changes everything. If that matters, more find which change did.
  void try_other_orders() {
    run_once(
        {.units_reversed = true, .lanes_rising = true, .other_rubbish = true, .watchful = true});
    if (const std::optional<std::string> what = difference()) {
      if (job_.outline.lanes > 0) {
        expect_same({.lanes_rising = true},
                    "the order of a team's threads or lanes; is a team.barrier() missing?");
        expect_same({.other_rubbish = true}, unwritten_scratch);
      }
      throw Mismatch(*what +
                     " depends on the order of its indices, or on a variable that was never set; "
                     "no index may read or write what another writes, except through atomics");
    }
    if (raced_ != nullptr)
      throw Mismatch("two of its indices change the same element of View " +
                     in_quotes(raced_->label()) +
                     ", which is a race; use a reduction or an atomic");
  }

  Job& job_;
  const Blocks& blocks_;
  Access& access_;
  bool wanted_, has_run_ = false, scrubbed_ = false;
  Witnesses witnesses_;
  const Witness* raced_ = nullptr;
  std::vector<std::byte> total_;
  std::uint64_t digest_ = 0;
};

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
    Trials(job, blocks, access, trials).run();
  } catch (const Error& error) {
    fail("kernel", job.outline.label, error.what());
  }
}

}  // namespace refrain::detail::checked
