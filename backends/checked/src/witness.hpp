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

  /// Notes what half of the kernel has done.
  void note_midway();
  /// Whether the other half has changed again what the first half changed.
  bool changed_twice() const;

  /// Notes the block as the kernel's result.
  void note_result();
  bool shows_result() const;

  void restore_start() const;
  void restore_result() const;

 private:
  /// The block's bytes at some time. It is empty if they were as at the start.
  using Picture = std::vector<std::byte>;

  Picture picture() const;
  const Picture& or_start(const Picture& picture) const {
    return picture.empty() ? start_ : picture;
  }
  bool differ(std::size_t at, std::byte a, std::byte b) const;

  std::shared_ptr<Block> block_;
  Picture start_, midway_, result_;
};

}  // namespace refrain::detail::checked
