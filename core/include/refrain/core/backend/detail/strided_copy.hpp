#pragma once

#include <cstdint>

#include <refrain/core/base/layout.hpp>

namespace refrain::detail {

/// A copy between two Views of any layouts, without their types. It moves words, so an element of
/// several is one more dimension. The destination's densest dimension comes first.
struct StridedCopy {
  static constexpr int most_dimensions = max_rank + 1;

  void* to = nullptr;
  const void* from = nullptr;
  /// 1, 4 or 8.
  int word_bytes = 1;
  /// The number of words.
  Index count = 0;
  int rank = 1;
  /// In words.
  Point<most_dimensions> extents = {}, to_strides = {}, from_strides = {};

  /// Whether both sides are contiguous, in the same order.
  bool contiguous() const { return count <= 1 || (rank == 1 && has_runs()); }
  /// Whether each row along the first dimension is contiguous on both sides.
  bool has_runs() const { return to_strides[0] == 1 && from_strides[0] == 1; }

  /// Where word `k` lies on each side.
  REFRAIN_FUNCTION void locate(Index k, Index& to_offset, Index& from_offset) const {
    to_offset = from_offset = 0;
    for (int d = 0; d < most_dimensions; ++d) {
      if (d >= rank) break;
      const Index rest = d + 1 < rank ? k / extents[d] : 0, i = k - rest * extents[d];
      to_offset += i * to_strides[d];
      from_offset += i * from_strides[d];
      k = rest;
    }
  }

  /// Copies word `k`, as a device's kernel does. A fill copies the first element to all, itself
  /// included.
  REFRAIN_FUNCTION void operator()(Index k) const {
    if (word_bytes == 8)
      move<std::uint64_t>(k);
    else if (word_bytes == 4)
      move<std::uint32_t>(k);
    else
      move<std::uint8_t>(k);
  }

  /// Copies the words [begin, end) on the host.
  void run(Index begin, Index end) const;

 private:
  template <class Word>
  REFRAIN_FUNCTION void move(Index k) const {
    Index to_offset = 0, from_offset = 0;
    locate(k, to_offset, from_offset);
    Word* target = static_cast<Word*>(to) + to_offset;
    const Word* source = static_cast<const Word*>(from) + from_offset;
    if (target != source) *target = *source;
  }
};

}  // namespace refrain::detail
