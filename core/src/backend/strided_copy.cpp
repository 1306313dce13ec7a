#include <algorithm>
#include <cstring>

#include <refrain/core/backend/detail/strided_copy.hpp>

namespace refrain::detail {
namespace {

/// Calls `row(to, from, words)` for the rows, or parts of rows, that make up the words [begin,
/// end).
template <class Row>
void for_each_row(const StridedCopy& copy, Index begin, Index end, const Row& row) {
  for (Index k = begin; k < end;) {
    Index to = 0, from = 0;
    copy.locate(k, to, from);
    const Index words = std::min(copy.extents[0] - k % copy.extents[0], end - k);
    row(static_cast<std::byte*>(copy.to) + to * copy.word_bytes,
        static_cast<const std::byte*>(copy.from) + from * copy.word_bytes, words);
    k += words;
  }
}

template <Index bytes>
void copy_words(const StridedCopy& copy, Index begin, Index end) {
  const Index to_step = copy.to_strides[0] * bytes, from_step = copy.from_strides[0] * bytes;
  for_each_row(copy, begin, end, [&](std::byte* to, const std::byte* from, Index words) {
    if (!copy.has_runs()) {
      for (Index k = to == from ? 1 : 0; k < words; ++k)
        std::memcpy(to + k * to_step, from + k * from_step, bytes);
    } else if (to != from) {
      std::memcpy(to, from, static_cast<std::size_t>(words * bytes));
    }
  });
}

}  // namespace

void StridedCopy::run(Index begin, Index end) const {
  if (word_bytes == 8)
    copy_words<8>(*this, begin, end);
  else if (word_bytes == 4)
    copy_words<4>(*this, begin, end);
  else
    copy_words<1>(*this, begin, end);
}

}  // namespace refrain::detail
