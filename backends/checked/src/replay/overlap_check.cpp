#include <algorithm>
#include <span>
#include <vector>

#include "runs.hpp"

namespace refrain::detail::checked {
namespace {

/// What overlapping work has written to one of the kernel's blocks.
struct Write {
  const Snapshot* snapshot;
  std::shared_ptr<const Use> use;
};

/// Whether the kernel ends otherwise if it runs before these. That shows its reads through pointers
/// and in structs, which no observer is told of.
bool depends_on(Runs& runs, std::span<const Write> writes) {
  const auto undo = [&] {
    for (std::size_t k = writes.size(); k-- > 0;) {
      const std::byte* before = writes[k].use->before.data();
      for (const ByteRange& range : writes[k].use->undoable) {
        std::copy_n(before, range.size(), &writes[k].snapshot->block().bytes()[range.begin]);
        before += range.size();
      }
    }
  };
  if (runs.attempt({.prepare = undo}) == nullptr) return true;
  for (const auto& [snapshot, use] : writes)
    for (const ByteRange& range : use->undoable)
      std::copy_n(&snapshot->result()[range.begin], range.size(),
                  &snapshot->block().bytes()[range.begin]);
  return runs.difference().has_value();
}

}  // namespace

void check_overlaps(Runs& runs, const Moment& when) {
  const Job::Outline& outline = runs.job().outline;
  const std::string by = "kernel " + in_quotes(outline.label);
  std::vector<Write> writes;
  for (const Snapshot& snapshot : runs.snapshots()) {
    Block& block = snapshot.block();
    for (const auto& use : block.uses)
      if (!use->undoable.empty() && when.relation_to(use->when) != Moment::Relation::in_order)
        writes.push_back({&snapshot, use});
    const ByteRanges changed = differences(snapshot.start(), snapshot.result());
    const ByteRanges atomic = marked(runs.first().atomics.marks_of(block.bytes().data()));
    Use use{when, by, (runs.first().indexed.in(block) | changed) - atomic, changed};
    use.keep_undo(snapshot.start());
    note_use(block, std::move(use));
  }
  if (const std::shared_ptr<Block> block = Block::around(outline.result)) {
    const std::size_t at = offset_in(block->bytes(), outline.result);
    const ByteRanges total({at, at + runs.total().size()});
    note_use(*block, {when, by, total, total});
  }

  if (writes.empty() || !depends_on(runs, writes)) return;
  for (const Write& write : writes)
    if (depends_on(runs, {&write, 1}))
      throw overlap_error(write.snapshot->block(), when, *write.use, false);
}

}  // namespace refrain::detail::checked
