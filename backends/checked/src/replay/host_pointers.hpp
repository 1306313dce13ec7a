#pragma once

#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <memory>
#include <vector>

#include <refrain/checked/job.hpp>
#include <refrain/core/base/detail/owner.hpp>

#include "../blocks.hpp"

namespace refrain::detail::checked {

/// No valid address has this bit. In a word that is an int and some padding, it is in the padding.
inline constexpr std::uint64_t poison_bit = std::uint64_t{1} << 54;

/// A position-independent program has all its memory in the top part of the address space, where no
/// loop bound is. How high that lies depends on the kernel, so the heap shows it.
inline bool is_mapped(std::byte* address) {
  static const std::uintptr_t least = std::max<std::uintptr_t>(
      std::bit_floor(reinterpret_cast<std::uintptr_t>(std::make_unique<char>().get())) / 2,
      std::uintptr_t{1} << 32);
  const auto number = reinterpret_cast<std::uintptr_t>(address);
  unsigned char resident = 0;
  return number >= least && number < poison_bit &&
         mincore(address - number % page_bytes(), 1, &resident) == 0;
}

/// While it lives, each of a job's captures that looks like an address in host memory is changed to
/// one that faults. A number may look so too, so the results of such a run must not be kept.
class PoisonedPointers : Immovable {
 public:
  explicit PoisonedPointers(Job& job) {
    if (!job.outline.plain_captures) return;
    // A View also points to its label and count, which are the host's.
    const std::vector<const Resource*> known = job.resources();
    const std::span<std::byte> captures = job.captures();
    for (std::size_t at = 0; at + sizeof poison_bit <= captures.size(); at += sizeof poison_bit) {
      std::byte* word = nullptr;
      std::memcpy(&word, &captures[at], sizeof word);
      if (std::ranges::count(known, static_cast<const void*>(word)) == 0 && !Block::around(word) &&
          is_mapped(word))
        words_.push_back(&captures[at]);
    }
    toggle();
  }

  ~PoisonedPointers() { toggle(); }

  bool any() const { return !words_.empty(); }

 private:
  void toggle() {
    for (std::byte* place : words_) {
      std::uint64_t word = 0;
      std::memcpy(&word, place, sizeof word);
      word ^= poison_bit;
      std::memcpy(place, &word, sizeof word);
    }
  }

  std::vector<std::byte*> words_;
};

}  // namespace refrain::detail::checked
