#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "blocks.hpp"

namespace refrain::detail::checked {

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
