#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "differences.hpp"

namespace refrain::detail::checked {

/// The numbers that a run has indexed in each block.
class IndexedBytes {
 public:
  class Observer;

  ByteRanges in(const Block& block) const {
    for (const Region& region : regions_)
      if (region.block.get() == &block) return not_zero(region.marks);
    return {};
  }

 private:
  struct Region {
    std::shared_ptr<Block> block;
    std::uintptr_t start;
    std::vector<std::byte> marks;
  };

  std::vector<Region> regions_;
};

/// Adds to them while it lives.
class IndexedBytes::Observer final : ElementObserver {
 public:
  explicit Observer(IndexedBytes& bytes) : regions_(bytes.regions_) {}

 private:
  void indexed(const void* address, std::size_t bytes, bool) override {
    const auto number = reinterpret_cast<std::uintptr_t>(address);
    for (Region& region : regions_) {
      const std::size_t at = number - region.start;
      if (at >= region.marks.size()) continue;
      if (region.marks[at] == std::byte{0})
        std::fill_n(&region.marks[at], std::min(bytes, region.marks.size() - at), std::byte{1});
      return;
    }
    if (number / 4096 == other_page_) return;
    const std::shared_ptr<Block> block = Block::around(address);
    if (block && block->holds(address)) {
      regions_.push_back({block, reinterpret_cast<std::uintptr_t>(block->bytes().data()),
                          std::vector<std::byte>(block->bytes().size())});
      indexed(address, bytes, false);
    } else {
      other_page_ = number / 4096;
    }
  }

  std::vector<Region>& regions_;
  /// The last that was in no block, as scratch is.
  std::uintptr_t other_page_ = 0;
};

}  // namespace refrain::detail::checked
