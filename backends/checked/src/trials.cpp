#include "trials.hpp"

#include <algorithm>
#include <bit>
#include <deque>
#include <numeric>
#include <optional>

#include <refrain/core/atomics.hpp>
#include <refrain/core/owner.hpp>

#include "faults.hpp"
#include "host_pointers.hpp"
#include "witness.hpp"

namespace refrain::detail::checked {
namespace {

/// Trials hold three copies of a kernel's memory, so a larger kernel runs once.
constexpr std::size_t most_trial_bytes = std::size_t{1} << 28;
constexpr Index most_trial_units = Index{1} << 28;

/// As CUDA rounds them.
int granted_lanes(int lanes) {
  return lanes <= 32 ? static_cast<int>(std::bit_ceil(static_cast<unsigned>(lanes)))
                     : (lanes + 31) / 32 * 32;
}

/// The numbers below `count` in strides of about its golden section, or the same order reversed.
class Shuffle {
 public:
  Shuffle(Index count, bool reversed) : count_(count) {
    if (count == 0) return;
    step_ = static_cast<Index>(0.618 * static_cast<double>(count));
    while (std::gcd(step_, count) != 1) ++step_;
    next_ = count / 2;
    if (reversed) {
      step_ = count - step_;
      next_ = (next_ + step_) % count;
    }
  }

  Stretch take(Index length) {
    __extension__ using Wide = __int128;
    const Index first = next_;
    next_ = static_cast<Index>((first + Wide{step_} * length) % count_);
    return {first, length, step_, count_};
  }

 private:
  Index count_, step_ = 0, next_ = 0;
};

class Trials final : private Doorkeeper {
 public:
  Trials(Job& job, const Blocks& blocks, Access& access, bool wanted) : job_(job), access_(access) {
    std::size_t bytes = 0;
    for (const auto& block : blocks) bytes += block->bytes().size();
    wanted_ = wanted && bytes <= most_trial_bytes && job.outline.units <= most_trial_units;
    access.open_only(blocks);
    for (const auto& block : blocks)
      if (wanted_) witnesses_.emplace_back(block);
  }

  void run() {
    used_atomics = false;
    const Witness* raced = run_once({}, false);
    const bool has_one_answer = !used_atomics;
    const std::vector total(job_.total().begin(), job_.total().end());
    if (wanted_) {
      digest_ = job_.digest();
      for (Witness& witness : witnesses_) witness.note_result();
      try_spoilt_pointers();
      if (has_one_answer) try_other_orders(raced);
      for (const Witness& witness : witnesses_) witness.restore_result();
    }
    if (auto* result = static_cast<std::byte*>(job_.outline.result)) {
      access_.open(Block::around(result));
      std::ranges::copy(total, result);
    }
  }

 private:
  /// A kernel may find a pointer to another block in memory.
  bool admit(const std::shared_ptr<Block>& block) override {
    if (!access_.open(block)) return false;
    if (wanted_) witnesses_.emplace_back(block);
    return true;
  }

  /// Gives a witness of a race between the two halves of the units, or null.
  const Witness* run_once(Manner manner, bool reversed) {
    constexpr Index longest_stretch = 1024;
    const Job::Outline& outline = job_.outline;
    Crew crew(granted_lanes(outline.lanes), outline.scratch_bytes, manner);
    Shuffle order(outline.units, reversed);
    const auto run_units = [&](Index count) {
      for (; count > 0; count -= longest_stretch)
        job_.run(order.take(std::min(count, longest_stretch)), crew);
    };
    const Index half = (outline.units + (reversed ? 1 : 0)) / 2;
    const KernelScope in_kernel(Kernel::checked);
    catching_faults([&] {
      job_.start(wanted_);
      run_units(half);
      for (Witness& witness : witnesses_) witness.note_midway();
      run_units(outline.units - half);
    });
    const auto found = std::ranges::find_if(witnesses_, &Witness::changed_twice);
    return found != witnesses_.end() ? &*found : nullptr;
  }

  const Witness* run_again(Manner manner, bool reversed) {
    for (const Witness& witness : witnesses_) witness.restore_start();
    return run_once(manner, reversed);
  }

  /// What the last run left otherwise than the first did.
  std::optional<std::string> difference() const {
    for (const Witness& witness : witnesses_)
      if (!witness.shows_result()) return "what it leaves in View " + in_quotes(witness.label());
    if (job_.digest() != digest_) return "its total";
    return std::nullopt;
  }

  void try_spoilt_pointers() {
    const SpoiltPointers pointers(job_);
    try {
      if (pointers.any()) run_again({}, false);
    } catch (const Fault&) {
      throw;
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a number was spoilt, not a pointer
    }
  }

  void try_other_orders(const Witness* raced) {
    const Manner other{.backwards = true, .watchful = true};
    if (const Witness* also = run_again(other, true)) raced = also;
    if (const std::optional<std::string> what = difference()) {
      if (job_.outline.lanes > 0) {
        run_again(other, false);
        if (const std::optional<std::string> still = difference())
          throw Error(*still +
                      " depends on the order of a team's lanes, or on scratch memory that no lane "
                      "had written; is a team.barrier() missing?");
      }
      throw Error(*what +
                  " depends on the order of its indices; none may read or write what another "
                  "writes, except through atomics");
    }
    if (raced != nullptr)
      throw Error("two of its indices change the same element of View " +
                  in_quotes(raced->label()) + ", which is a race; use a reduction or an atomic");
  }

  Job& job_;
  Access& access_;
  bool wanted_;
  std::deque<Witness> witnesses_;
  std::uint64_t digest_ = 0;
};

}  // namespace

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
