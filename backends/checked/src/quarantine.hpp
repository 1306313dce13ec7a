#pragma once

#include <sys/mman.h>

#include <array>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "blocks.hpp"

namespace refrain::detail::checked {

/// Keeps the addresses and labels of the blocks that were freed last, so that a pointer into one
/// faults, and can be named. Its size is fixed, so that it does not look like a leak.
class Quarantine {
 public:
  /// Takes over a mapping. It is mapped afresh, so that it has no pages and does not count as
  /// committed memory.
  void add(std::span<std::byte> mapping, std::string_view label) {
    if (mapping.size() > most_bytes ||
        mmap(mapping.data(), mapping.size(), PROT_NONE,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_NORESERVE, -1, 0) == MAP_FAILED) {
      munmap(mapping.data(), mapping.size());
      return;
    }
    while (end_ - begin_ == entries_.size() || bytes_ + mapping.size() > most_bytes)
      forget_oldest();
    Entry& entry = entries_[end_++ % entries_.size()];
    entry = {mapping, {}};
    label.copy(entry.label.data(), entry.label.size() - 1);
    bytes_ += mapping.size();
  }

  /// A linear search, which is used only to word an error.
  std::optional<std::string> label_at(const void* address) const {
    for (std::size_t k = begin_; k < end_; ++k)
      if (const Entry& entry = entries_[k % entries_.size()]; lies_in(entry.mapping, address))
        return entry.label.data();
    return std::nullopt;
  }

  void clear() {
    while (begin_ < end_) forget_oldest();
  }

 private:
  static constexpr std::size_t most_bytes = std::size_t{1} << 36;

  struct Entry {
    std::span<std::byte> mapping;
    std::array<char, 80> label;
  };

  void forget_oldest() {
    const std::span<std::byte> mapping = entries_[begin_++ % entries_.size()].mapping;
    munmap(mapping.data(), mapping.size());
    bytes_ -= mapping.size();
  }

  /// A ring. Each may take one of the 65,530 mappings that Linux allows by default.
  std::array<Entry, 8192> entries_{};
  std::size_t begin_ = 0, end_ = 0, bytes_ = 0;
};

}  // namespace refrain::detail::checked
