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

namespace refrain::detail::checked {

using Bytes = std::span<const std::byte>;

/// Whether some byte has changed from `first` to `second`, and again to `third`.
bool changed_twice(ValueBits bits, Bytes first, Bytes second, Bytes third);

/// Whether the two differ in more than padding.
bool differ(ValueBits bits, Bytes a, Bytes b);

inline std::vector<std::byte> copy_of(Bytes bytes) {
  return {bytes.data(), bytes.data() + bytes.size()};
}

/// Finds two threads of a team, or two lanes of a thread, that change the same byte between one of
/// their meetings and the next.
class LaneWatch {
 public:
  /// Each turn looks at every byte, so the watch ends after `turns`.
  LaneWatch(std::span<const std::byte> memory, ValueBits bits, std::string error, Index turns)
      : memory_(memory), bits_(bits), error_(std::move(error)), turns_left_(turns) {}

  void start_phase() {
    if (turns_left_ == 0) return;
    at_meeting_.assign(memory_.data(), memory_.data() + memory_.size());
    before_turn_ = at_meeting_;
  }

  /// Throws if the one that has just run was the second to change something.
  void end_turn() {
    if (turns_left_ == 0) return;
    --turns_left_;
    if (memory_.empty() || std::memcmp(memory_.data(), before_turn_.data(), memory_.size()) == 0)
      return;
    if (changed_twice(bits_, at_meeting_, before_turn_, memory_)) throw Error(error_);
    std::memcpy(before_turn_.data(), memory_.data(), memory_.size());
  }

 private:
  std::span<const std::byte> memory_;
  ValueBits bits_;
  std::string error_;
  Index turns_left_;
  std::vector<std::byte> at_meeting_, before_turn_;
};

/// What the runs of one kernel do to one open block.
class Witness {
 public:
  explicit Witness(std::shared_ptr<Block> block)
      : block_(std::move(block)), start_(copy_of(block_->bytes())) {}

  const Block& block() const { return *block_; }
  const std::string& label() const { return block_->label; }

  /// Notes what a run has done so far, and says whether it has changed again what it had changed.
  bool note_progress() {
    const bool twice = changed_twice(block_->element.bits, start_, so_far_, block_->bytes());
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
