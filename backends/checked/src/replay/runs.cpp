#include "runs.hpp"

#include <algorithm>
#include <utility>

#include "../fiber.hpp"
#include "atomic_replay.hpp"
#include "replay.hpp"

namespace refrain::detail::checked {

Runs::Runs(Job& job, const Blocks& blocks, Access& access, bool repeatable, bool overlapped)
    : job_(job),
      blocks_(blocks),
      access_(access),
      repeatable_(repeatable),
      overlapped_(overlapped),
      snapshots_(blocks, access, repeatable) {}

void Runs::run_first() {
  first_ = std::make_unique<Findings>();
  std::optional<IndexedBytes::Observer> observer;
  if (repeatable_ && overlapped_) observer.emplace(first_->indexed);
  run({.purpose = repeatable_ ? Job::Purpose::first : Job::Purpose::only}, *first_);
  total_.assign(job_.total().begin(), job_.total().end());
  digest_ = job_.digest();
  for (Snapshot& snapshot : snapshots_) snapshot.note_result();
  for (const auto& block : blocks_)
    if (!block->check_canaries()) throw Fault::out_of_bounds(*block);
}

const Findings& Runs::run(const RunOptions& options) {
  last_ = std::make_unique<Findings>();
  run(options, *last_);
  if (options.fill_byte != poison && std::ranges::any_of(snapshots_, &Snapshot::has_unwritten))
    for (Snapshot& snapshot : snapshots_) snapshot.note_unwritten(options.fill_byte);
  return *last_;
}

const Findings* Runs::attempt(const RunOptions& options) {
  try {
    return &run(options);
  } catch (const Error&) {
    return nullptr;
  }
}

void Runs::run(const RunOptions& options, Findings& findings) {
  if (std::exchange(has_run_, true))
    for (Snapshot& snapshot : snapshots_)
      snapshot.restore_start(options.filled == nullptr || options.filled == &snapshot.block()
                                 ? options.fill_byte
                                 : poison);
  if (options.prepare) options.prepare();

  const Job::Outline& outline = job_.outline;
  Schedule schedule = options.schedule;
  schedule.scrubbed = scrubbed_;
  Blocks watched;
  if (options.schedule.detects_races)
    for (const Snapshot& snapshot : snapshots_)
      if (snapshot.is_changed()) watched.push_back(snapshot.block().shared_from_this());
  TeamScheduler scheduler(options.alone ? 1 : granted_lanes(outline.lanes),
                          options.alone ? 1 : outline.vector_length, outline.scratch_bytes,
                          schedule, watched, findings.atomics);
  findings.atomics.follow(scheduler);
  std::optional<AtomicReplay> replay;
  if (options.replayed) replay.emplace(first_->atomics, findings.atomics, scheduler);
  const Observing observing(replay        ? static_cast<AtomicObserver*>(&*replay)
                            : repeatable_ ? &findings.atomics
                                          : nullptr);
  run_units(options, scheduler, findings, [&] { return replay && replay->has_diverged(); });
  findings.teams = scheduler.facts();
  if (replay) {
    findings.diverged = !replay->is_complete();
    findings.disturbed = replay->disturbed();
  }
}

// A race shows between two parts of a run. Each part costs a look at all the memory.
void Runs::run_units(const RunOptions& options, TeamScheduler& scheduler, Findings& findings,
                     const std::function<bool()>& is_futile) {
  constexpr std::size_t bytes_to_compare = 1 << 19;
  const Job::Outline& outline = job_.outline;
  const auto looks = static_cast<Index>(bytes_to_compare / (bytes_of(blocks_) + 1));
  const Index parts = options.schedule.detects_races ? std::clamp<Index>(looks, 3, 63) : 2;
  const Index units = options.units.value_or(outline.units);
  const Index longest_stretch = scrubbed_ ? 1 : 1024;
  Shuffle order(outline.units, options.units_reversed);
  const KernelScope in_kernel(Kernel::checked);
  catching_faults([&] {
    job_.start(options.purpose);
    for (Index part = 0; part < std::min(parts, units); ++part) {
      for (Index left = units / parts + (part < units % parts ? 1 : 0); left > 0;
           left -= longest_stretch) {
        if (is_futile()) return;
        const Stretch stretch = order.take(std::min(left, longest_stretch));
        if (scrubbed_) scrub_stack();
        job_.run(stretch, scheduler);
      }
      if (options.schedule.detects_races || options.purpose == Job::Purpose::first)
        for (Snapshot& snapshot : snapshots_)
          if (snapshot.note_progress(findings.atomics, part + 1 == std::min(parts, units)))
            findings.raced = &snapshot;
    }
  });
}

std::optional<std::string> Runs::difference_in_views() const {
  for (const Snapshot& snapshot : snapshots_)
    if (!snapshot.shows_result()) return "what it leaves in " + snapshot.block().name();
  if (last_->disturbed) return "what its atomics do to " + last_->disturbed->name();
  return std::nullopt;
}

std::optional<std::string> Runs::difference() const {
  if (std::optional<std::string> what = difference_in_views()) return what;
  if (job_.digest() != digest_) return "its total";
  return std::nullopt;
}

void Runs::finish() {
  for (Snapshot& snapshot : snapshots_) snapshot.leave_result();
  if (repeatable_)
    for (const auto& block : blocks_) block->check_canaries();  // which repairs a replay's damage
  if (auto* result = static_cast<std::byte*>(job_.outline.result)) {
    const std::shared_ptr<Block> block = Block::around(result);
    const std::size_t at = offset_in(block->bytes(), result);
    access_.open(block);
    std::ranges::copy(total_, result);
    block->unwritten = block->unwritten - ByteRanges({at, at + total_.size()});
  }
}

}  // namespace refrain::detail::checked
