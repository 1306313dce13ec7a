#include "runs.hpp"

#include <algorithm>
#include <utility>

#include "../fiber.hpp"
#include "atomic_replay.hpp"
#include "trials.hpp"

namespace refrain::detail::checked {

Runs::Runs(Job& job, const Blocks& blocks, Access& access, bool repeatable, bool overlapped)
    : job_(job),
      blocks_(blocks),
      access_(access),
      repeatable_(repeatable),
      overlapped_(overlapped),
      witnesses_(blocks, access, repeatable) {}

void Runs::run_first() {
  first_ = std::make_unique<Findings>();
  std::optional<IndexedBytes::Observer> observer;
  if (repeatable_ && overlapped_) observer.emplace(first_->indexed);
  run({.purpose = repeatable_ ? Job::Purpose::first : Job::Purpose::only}, *first_);
  total_.assign(job_.total().begin(), job_.total().end());
  digest_ = job_.digest();
  for (Witness& witness : witnesses_) witness.note_result();
  for (const auto& block : blocks_)
    if (!block->margins_are_whole()) throw Fault::out_of_bounds(*block);
}

const Findings& Runs::run(const Manner& manner) {
  last_ = std::make_unique<Findings>();
  run(manner, *last_);
  if (manner.filling != rubbish && std::ranges::any_of(witnesses_, &Witness::has_unwritten))
    for (Witness& witness : witnesses_) witness.note_unwritten(manner.filling);
  return *last_;
}

const Findings* Runs::attempt(const Manner& manner) {
  try {
    return &run(manner);
  } catch (const Error&) {
    return nullptr;
  }
}

void Runs::run(const Manner& manner, Findings& findings) {
  if (std::exchange(has_run_, true))
    for (Witness& witness : witnesses_)
      witness.restore_start(
          manner.filled == nullptr || manner.filled == &witness.block() ? manner.filling : rubbish);
  if (manner.prepare) manner.prepare();

  const Job::Outline& outline = job_.outline;
  CrewManner of_crew = manner.crew;
  of_crew.scrubbed = scrubbed_;
  Blocks watched;
  if (manner.crew.watchful)
    for (const Witness& witness : witnesses_)
      if (witness.is_changed()) watched.push_back(witness.block().shared_from_this());
  Crew crew(manner.alone ? 1 : granted_lanes(outline.lanes),
            manner.alone ? 1 : outline.vector_length, outline.scratch_bytes, of_crew, watched,
            findings.atomics);
  findings.atomics.follow(crew);
  std::optional<AtomicReplay> replay;
  if (manner.replayed) replay.emplace(first_->atomics, findings.atomics, crew);
  const Observing observing(replay        ? static_cast<AtomicObserver*>(&*replay)
                            : repeatable_ ? &findings.atomics
                                          : nullptr);
  run_units(manner, crew, findings, [&] { return replay && replay->has_strayed(); });
  findings.teams = crew.facts();
  if (replay) {
    findings.strayed = !replay->is_complete();
    findings.disturbed = replay->disturbed();
  }
}

// A race shows between two parts of a run. Each part costs a look at all the memory.
void Runs::run_units(const Manner& manner, Crew& crew, Findings& findings,
                     const std::function<bool()>& is_futile) {
  constexpr std::size_t bytes_to_compare = 1 << 19;
  const Job::Outline& outline = job_.outline;
  const auto looks = static_cast<Index>(bytes_to_compare / (bytes_of(blocks_) + 1));
  const Index parts = manner.crew.watchful ? std::clamp<Index>(looks, 3, 63) : 2;
  const Index units = manner.units.value_or(outline.units);
  const Index longest_stretch = scrubbed_ ? 1 : 1024;
  Shuffle order(outline.units, manner.units_reversed);
  const KernelScope in_kernel(Kernel::checked);
  catching_faults([&] {
    job_.start(manner.purpose);
    for (Index part = 0; part < std::min(parts, units); ++part) {
      for (Index left = units / parts + (part < units % parts ? 1 : 0); left > 0;
           left -= longest_stretch) {
        if (is_futile()) return;
        const Stretch stretch = order.take(std::min(left, longest_stretch));
        if (scrubbed_) scrub_stack();
        job_.run(stretch, crew);
      }
      if (manner.crew.watchful || manner.purpose == Job::Purpose::first)
        for (Witness& witness : witnesses_)
          if (witness.note_progress(findings.atomics, part + 1 == std::min(parts, units)))
            findings.raced = &witness;
    }
  });
}

std::optional<std::string> Runs::difference_in_views() const {
  for (const Witness& witness : witnesses_)
    if (!witness.shows_result()) return "what it leaves in " + witness.block().name();
  if (last_->disturbed) return "what its atomics do to " + last_->disturbed->name();
  return std::nullopt;
}

std::optional<std::string> Runs::difference() const {
  if (std::optional<std::string> what = difference_in_views()) return what;
  if (job_.digest() != digest_) return "its total";
  return std::nullopt;
}

void Runs::finish() {
  for (Witness& witness : witnesses_) witness.leave_result();
  if (repeatable_)
    for (const auto& block : blocks_) block->margins_are_whole();  // which mends a trial's damage
  if (auto* result = static_cast<std::byte*>(job_.outline.result)) {
    const std::shared_ptr<Block> block = Block::around(result);
    const std::size_t at = offset_in(block->bytes(), result);
    access_.open(block);
    std::ranges::copy(total_, result);
    block->unwritten = block->unwritten - ByteRanges({at, at + total_.size()});
  }
}

}  // namespace refrain::detail::checked
