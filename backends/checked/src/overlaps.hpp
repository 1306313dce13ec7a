#pragma once

// Work that a GPU may run at once: on two queues with no fence between, or in two branches of
// `concurrently`. Each block remembers how such work has used it.

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <refrain/core/base/detail/callables.hpp>
#include <refrain/core/base/portability.hpp>

#include "blocks.hpp"
#include "byte_ranges.hpp"

namespace refrain::detail::checked {

struct Epoch;
struct Fork;

/// When some work was queued, and where.
class Moment {
 public:
  enum class Relation : std::uint8_t { in_order, in_branches, on_queues };

  /// Whether any other work is known to overlap it.
  bool is_overlapped() const;
  /// Whether no work that has yet to run can.
  bool is_past() const;
  Relation relation_to(const Moment& other) const;

 private:
  friend class Timeline;

  std::uint64_t time_ = 0;
  std::shared_ptr<Epoch> epoch_;
  /// The branches that it stands in, from the outermost.
  std::vector<std::pair<std::shared_ptr<Fork>, Index>> branches_;
};

/// One queue's work, cut into epochs by its waits.
class Timeline : Immovable {
 public:
  ~Timeline() { end_epoch(); }

  /// For work that this thread is queuing.
  Moment now();
  void end_epoch();

  /// Calls each branch in turn, whose work must be independent of the others'.
  static void fork(Index count, FunctionRef<void(Index)> branch);
  /// This thread waits, which puts the branches that it is in into order on every backend.
  static void order_branches();

 private:
  std::shared_ptr<Epoch> epoch_;
};

/// What one kernel or copy did to one block.
struct Use {
  Moment when;
  /// The kernel or copy, as an error names it.
  std::string by;
  /// What it read or wrote other than by atomics, and what it wrote in any way.
  ByteRanges plain, changed;
  /// Some of what is in both, and what those bytes held before, one after another.
  ByteRanges undoable = {};
  std::vector<std::byte> before = {};

  /// Fills in those two from a snapshot of the block, unless they would be large.
  void keep_undo(Bytes block_before);
};

/// The error for work that uses what `earlier` changes, or else changes what that uses.
Error overlap_error(const Block& block, const Moment& when, const Use& earlier, bool changes);

/// Throws if the use conflicts with one that it may overlap. Otherwise the block remembers it.
void note_use(Block& block, Use use);

}  // namespace refrain::detail::checked
