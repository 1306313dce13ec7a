#pragma once

#include <cstddef>
#include <cstring>
#include <deque>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <refrain/core/base/error.hpp>

#include "../faults.hpp"
#include "atomic_log.hpp"
#include "differences.hpp"

namespace refrain::detail::checked {

inline std::vector<std::byte> copy_of(Bytes bytes) {
  return {bytes.data(), bytes.data() + bytes.size()};
}

/// What the runs of one kernel do to one open block.
class Witness {
 public:
  explicit Witness(std::shared_ptr<Block> block)
      : block_(std::move(block)), start_(copy_of(block_->bytes())) {}

  const Block& block() const { return *block_; }

  /// Notes what a run has done so far, and says whether it has changed again what it had changed,
  /// other than by atomics.
  bool note_progress(const AtomicLog& atomics) {
    const bool twice = changed_twice(block_->element.bits, atomics.marks_of(block_->bytes().data()),
                                     start_, so_far_, block_->bytes());
    so_far_ = picture();
    return twice;
  }

  /// Notes the block as the kernel's result.
  void note_result() { result_ = picture(); }
  bool shows_result() const {
    return !differ(block_->element.bits, or_start(result_), block_->bytes());
  }

  void restore_start() {
    std::memcpy(block_->bytes().data(), start_.data(), start_.size());
    so_far_.clear();
  }

  void restore_result() const {
    std::memcpy(block_->bytes().data(), or_start(result_).data(), start_.size());
  }

 private:
  /// The block's bytes at some time. It is empty if they were as at the start.
  using Picture = std::vector<std::byte>;

  Picture picture() const {
    return differ({}, start_, block_->bytes()) ? copy_of(block_->bytes()) : Picture();
  }

  const Picture& or_start(const Picture& picture) const {
    return picture.empty() ? start_ : picture;
  }
  const Picture& or_start(Picture&&) const = delete;

  std::shared_ptr<Block> block_;
  Picture start_, so_far_, result_;
};

/// Opens a kernel's blocks, and any other that it finds a pointer to, each with a Witness if
/// wanted.
class Witnesses final : public std::deque<Witness>, Doorkeeper {
 public:
  Witnesses(const Blocks& blocks, Access& access, bool wanted) : access_(access), wanted_(wanted) {
    access.open_only(blocks);
    if (wanted)
      for (const auto& block : blocks) emplace_back(block);
  }

  void restore_start() {
    for (Witness& witness : *this) witness.restore_start();
  }

 private:
  bool admit(const std::shared_ptr<Block>& block) override {
    if (!access_.open(block)) return false;
    if (wanted_) emplace_back(block);
    return true;
  }

  Access& access_;
  bool wanted_;
};

}  // namespace refrain::detail::checked
