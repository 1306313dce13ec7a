#include "runs.hpp"

#include <algorithm>
#include <utility>

#include "../fiber.hpp"
#include "trials.hpp"

namespace refrain::detail::checked {

Runs::Runs(Job& job, const Blocks& blocks, Access& access, bool repeatable)
    : job_(job),
      blocks_(blocks),
      access_(access),
      repeatable_(repeatable),
      witnesses_(blocks, access, repeatable) {}

const Findings& Runs::run_first() {
  run({}, first_.emplace());
  total_.assign(job_.total().begin(), job_.total().end());
  digest_ = job_.digest();
  for (Witness& witness : witnesses_) witness.note_result();
  for (const auto& block : blocks_)
    if (!block->margins_are_whole()) throw Fault::out_of_bounds(*block);
  return *first_;
}

const Findings& Runs::run(const Manner& manner) {
  run(manner, last_.emplace());
  return *last_;
}

// A race shows between two parts of a watchful run. Each part costs a look at all the memory.
void Runs::run(const Manner& manner, Findings& findings) {
  constexpr std::size_t bytes_to_compare = 1 << 19;
  const Job::Outline& outline = job_.outline;
  const auto looks = static_cast<Index>(bytes_to_compare / (bytes_of(blocks_) + 1));
  const Index parts = manner.crew.watchful ? std::clamp<Index>(looks, 3, 63) : 2;
  const Index longest_stretch = scrubbed_ ? 1 : 1024;
  if (std::exchange(has_run_, true)) witnesses_.restore_start();

  AtomicLog& atomics = findings.atomics;
  CrewManner of_crew = manner.crew;
  of_crew.scrubbed = scrubbed_;
  Crew crew(manner.alone ? 1 : granted_lanes(outline.lanes),
            manner.alone ? 1 : outline.vector_length, outline.scratch_bytes, of_crew, blocks_,
            atomics);
  atomics.follow(crew);
  const Observing observing(repeatable_ ? &atomics : nullptr);
  const KernelScope in_kernel(Kernel::checked);
  Shuffle order(outline.units, manner.units_reversed);
  catching_faults([&] {
    job_.start(repeatable_);
    for (Index part = 0; part < std::min(parts, outline.units); ++part) {
      for (Index left = outline.units / parts + (part < outline.units % parts ? 1 : 0); left > 0;
           left -= longest_stretch) {
        const Stretch stretch = order.take(std::min(left, longest_stretch));
        if (scrubbed_) scrub_stack();
        job_.run(stretch, crew);
      }
      if (manner.crew.watchful || &findings == &*first_)
        for (Witness& witness : witnesses_)
          if (witness.note_progress(atomics)) findings.raced = &witness;
    }
  });
}

std::optional<std::string> Runs::difference() const {
  for (const Witness& witness : witnesses_)
    if (!witness.shows_result()) return "what it leaves in " + witness.block().name();
  if (job_.digest() != digest_) return "its total";
  return std::nullopt;
}

void Runs::finish() {
  for (const Witness& witness : witnesses_) witness.restore_result();
  if (auto* result = static_cast<std::byte*>(job_.outline.result)) {
    access_.open(Block::around(result));
    std::ranges::copy(total_, result);
  }
}

}  // namespace refrain::detail::checked
