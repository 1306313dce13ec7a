#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

namespace refrain::detail::checked {

struct ByteRange {
  std::size_t begin, end;
  std::size_t size() const { return end - begin; }
};

/// Some of a block's bytes, as ranges that are sorted and disjoint.
class ByteRanges {
 public:
  ByteRanges() = default;
  explicit ByteRanges(ByteRange range) { append(range); }

  auto begin() const { return ranges_.begin(); }
  auto end() const { return ranges_.end(); }
  bool empty() const { return ranges_.empty(); }
  std::size_t count() const { return ranges_.size(); }
  std::size_t bytes() const {
    std::size_t sum = 0;
    for (const ByteRange& range : ranges_) sum += range.size();
    return sum;
  }

  /// It must not begin before the last does.
  void append(ByteRange range) {
    if (range.begin >= range.end) return;
    if (!empty() && range.begin <= ranges_.back().end)
      ranges_.back().end = std::max(ranges_.back().end, range.end);
    else
      ranges_.push_back(range);
  }

  friend ByteRanges operator|(const ByteRanges& a, const ByteRanges& b) {
    ByteRanges either;
    for (auto i = a.begin(), j = b.begin(); i != a.end() || j != b.end();)
      either.append(j == b.end() || (i != a.end() && i->begin < j->begin) ? *i++ : *j++);
    return either;
  }
  friend ByteRanges operator&(const ByteRanges& a, const ByteRanges& b) {
    ByteRanges both;
    for (auto i = a.begin(), j = b.begin(); i != a.end() && j != b.end();
         ++(i->end < j->end ? i : j))
      both.append({std::max(i->begin, j->begin), std::min(i->end, j->end)});
    return both;
  }
  friend ByteRanges operator-(const ByteRanges& a, const ByteRanges& b) {
    ByteRanges outside_b;
    std::size_t begin = 0;
    for (const ByteRange& range : b) {
      outside_b.append({begin, range.begin});
      begin = range.end;
    }
    outside_b.append({begin, ~std::size_t{0}});
    return a & outside_b;
  }

 private:
  std::vector<ByteRange> ranges_;
};

}  // namespace refrain::detail::checked
