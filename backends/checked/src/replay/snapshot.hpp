#pragma once

#include <cstddef>
#include <deque>
#include <memory>
#include <vector>

#include "../faults.hpp"
#include "atomic_log.hpp"
#include "buffer.hpp"
#include "differences.hpp"

namespace refrain::detail::checked {

/// Snapshots of one open block at the start and the end of a kernel, to compare its runs with.
///
/// Until `leave_result` or `leave_start` is called, the block counts as written, since nothing is
/// known of a kernel that fails.
class Snapshot {
 public:
  explicit Snapshot(std::shared_ptr<Block> block);

  Block& block() const { return *block_; }
  Bytes start() const { return start_; }
  Bytes result() const { return result_.empty() ? start_ : result_; }

  bool is_changed() const { return !result_.empty(); }

  /// Whether some of the elements had never been written at the start, whether none had, and
  /// whether the kernel is known to have written none.
  bool has_unwritten() const { return !unwritten_.empty(); }
  bool is_unwritten() const { return unwritten_.bytes() == start_.size(); }
  bool stays_unwritten() const { return left_unwritten_.bytes() == start_.size(); }

  /// Restores the start for a run, with `fill_byte` in the bytes of the unwritten elements.
  void restore_start(std::byte fill_byte = poison);
  /// Notes what a run has done so far, and says whether it has changed again what it had changed,
  /// other than by atomics. If the run has `ended`, that saves later looks at the whole block.
  bool note_progress(const AtomicLog& atomics, bool ended = false);
  /// Notes the block as the kernel's result.
  void note_result();
  /// After a run with another `fill_byte` in some block, finds what neither it nor the first wrote,
  /// and makes that look as it does in the result.
  void note_unwritten(std::byte fill_byte);

  bool shows_result() const;

  void leave_result();
  void leave_start();

 private:
  /// Most kernels change few of a large block's pieces, and only those are copied.
  struct Piece {
    ByteRange range;
    /// At the last look in this run. It is empty if they have always been as at the start.
    std::vector<std::byte> seen = {};
  };

  bool is_as_at_start() const;

  std::shared_ptr<Block> block_;
  /// The result is empty if it is the start.
  Buffer<std::byte> start_, result_;
  std::vector<Piece> pieces_;
  /// Whether the pieces say what the block holds now.
  bool up_to_date_ = false;
  ByteRanges unwritten_, left_unwritten_;
  std::byte fill_byte_ = poison;
};

/// Opens a kernel's blocks, and any other that it finds a pointer to, each with a Snapshot if
/// wanted.
class Snapshots final : public std::deque<Snapshot>, FaultHandler {
 public:
  Snapshots(const Blocks& blocks, Access& access, bool wanted);

  void restore_start() {
    for (Snapshot& snapshot : *this) snapshot.restore_start();
  }

 private:
  bool try_open(const std::shared_ptr<Block>& block) override;
  void add(const std::shared_ptr<Block>& block);

  Access& access_;
  bool wanted_;
};

}  // namespace refrain::detail::checked
