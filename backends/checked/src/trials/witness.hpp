#pragma once

#include <cstddef>
#include <deque>
#include <memory>
#include <vector>

#include "../faults.hpp"
#include "atomic_log.hpp"
#include "differences.hpp"

namespace refrain::detail::checked {

/// What the runs of one kernel do to one open block.
///
/// Until it leaves the block with a result or with its start, the block counts as written, since
/// nothing is known of a kernel that fails.
class Witness {
 public:
  explicit Witness(std::shared_ptr<Block> block);

  Block& block() const { return *block_; }
  Bytes start() const { return start_; }
  Bytes result() const { return result_.empty() ? start_ : result_; }

  /// Whether some of the elements had never been written at the start, and whether none had.
  bool has_unwritten() const { return !unwritten_.empty(); }
  bool is_unwritten() const { return unwritten_.bytes() == start_.size(); }

  /// Restores the start, with `filling` in the bytes of the unwritten elements.
  void restore_start(std::byte filling = rubbish);
  /// Notes what a run has done so far, and says whether it has changed again what it had changed,
  /// other than by atomics.
  bool note_progress(const AtomicLog& atomics);
  /// Notes the block as the kernel's result.
  void note_result();
  /// After a run with another `filling` in some block, finds what neither it nor the first wrote,
  /// and makes that look as it does in the result.
  void note_unwritten(std::byte filling);

  bool shows_result() const;

  void leave_result();
  void leave_start();

 private:
  /// The block's bytes at some time. It is empty if they were as at the start.
  using Picture = std::vector<std::byte>;

  Picture picture() const;

  std::shared_ptr<Block> block_;
  Picture start_, so_far_, result_;
  ByteRanges unwritten_, left_unwritten_;
  std::byte filling_ = rubbish;
};

/// Opens a kernel's blocks, and any other that it finds a pointer to, each with a Witness if
/// wanted.
class Witnesses final : public std::deque<Witness>, Doorkeeper {
 public:
  Witnesses(const Blocks& blocks, Access& access, bool wanted);

  void restore_start() {
    for (Witness& witness : *this) witness.restore_start();
  }

 private:
  bool admit(const std::shared_ptr<Block>& block) override;
  void add(const std::shared_ptr<Block>& block);

  Access& access_;
  bool wanted_;
};

}  // namespace refrain::detail::checked
