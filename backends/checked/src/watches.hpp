#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <refrain/checked/checked_memory.hpp>

#include "blocks.hpp"

namespace refrain::detail::checked {

using Bytes = std::span<const std::byte>;

/// Whether some byte has changed from `first` to `second`, and again to `third`.
bool changed_twice(ValueBits bits, Bytes first, Bytes second, Bytes third);

/// Whether the two differ in more than padding.
bool differ(ValueBits bits, Bytes a, Bytes b);

/// Finds two lanes of a team that change the same byte between one meeting and the next.
class LaneWatch {
 public:
  /// `name` is for the error. Each turn looks at every byte, so the watch ends after `turns`.
  LaneWatch(std::span<const std::byte> memory, ValueBits bits, std::string name, Index turns);

  void start_phase();
  /// Throws if the lane that has just run was the second to change something.
  void end_turn();

 private:
  std::span<const std::byte> memory_;
  ValueBits bits_;
  std::string name_;
  Index turns_left_;
  std::vector<std::byte> at_meeting_, before_turn_;
};

/// What the runs of one kernel do to one open block.
class Witness {
 public:
  explicit Witness(std::shared_ptr<Block> block);

  const std::string& label() const { return block_->label; }

  /// Notes what a run has done so far, and says whether it has changed again what it had changed.
  bool note_progress();

  /// Notes the block as the kernel's result.
  void note_result();
  bool shows_result() const;

  void restore_start();
  void restore_result() const;

 private:
  /// The block's bytes at some time. It is empty if they were as at the start.
  using Picture = std::vector<std::byte>;

  Picture picture() const;
  const Picture& or_start(const Picture& picture) const {
    return picture.empty() ? start_ : picture;
  }
  const Picture& or_start(Picture&&) const = delete;

  std::shared_ptr<Block> block_;
  Picture start_, so_far_, result_;
};

}  // namespace refrain::detail::checked
