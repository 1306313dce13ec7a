#pragma once

// Copies, fills and sorts, whose use of memory is known beforehand.

#include <functional>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include <refrain/core/backend/detail/strided_copy.hpp>

#include "blocks.hpp"
#include "overlaps.hpp"

namespace refrain::detail::checked {

/// Throws if a side of a copy lies in a View that was freed.
void refuse_if_freed(const void* start);

/// The part of a block that one of them reads or writes.
class Side {
 public:
  /// Both throw unless that is within a block.
  Side(const void* start, std::size_t bytes);
  static Side strided(const StridedCopy& copy, bool target);

  const std::shared_ptr<Block>& block() const { return block_; }
  /// From its first byte to its last.
  ByteRange hull() const { return hull_; }
  bool has_gaps() const { return gaps_.has_value(); }
  ByteRanges bytes() const;

 private:
  std::shared_ptr<Block> block_;
  ByteRange hull_;
  /// A copy whose target is this side.
  std::optional<StridedCopy> gaps_;
};

struct Transfer {
  std::string_view operation;
  /// Only sides in the space's memory are listed, and none in the host's.
  std::optional<Side> source;
  std::vector<Side> targets;
  std::function<void()> move;

  Blocks blocks() const;
  /// Throws what is wrong with it. Given its moment, it also looks at the work that it may overlap.
  void run(Access& access, const Moment* when) const;
};

}  // namespace refrain::detail::checked
