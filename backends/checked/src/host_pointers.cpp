#include "host_pointers.hpp"

#include <sys/mman.h>

#include <cstring>

#include <refrain/core/owner.hpp>

#include "blocks.hpp"

namespace refrain::detail::checked {
namespace {

/// No address has this bit. In a word that is an int and some padding, it is in the padding.
constexpr std::uint64_t spoiling_bit = std::uint64_t{1} << 54;

/// A position-independent program has all its memory above 2^45, where no loop bound is.
bool is_mapped(std::byte* address) {
  const auto number = reinterpret_cast<std::uintptr_t>(address);
  unsigned char resident = 0;
  return number >> 45 != 0 && number >> 48 == 0 &&
         mincore(address - number % page_bytes(), 1, &resident) == 0;
}

}  // namespace

SpoiltPointers::SpoiltPointers(Job& job) {
  if (!job.outline.plain_captures) return;
  Ledger owners;  // a View also points to its label and count, which are the host's
  Ledger* const outer = Ledger::open(&owners);
  job.copy_captures();
  Ledger::open(outer);

  const std::span<std::byte> captures = job.captures();
  for (std::size_t at = 0; at + sizeof spoiling_bit <= captures.size(); at += sizeof spoiling_bit) {
    std::byte* word = nullptr;
    std::memcpy(&word, &captures[at], sizeof word);
    if (!owners.knows(word) && !Block::around(word) && is_mapped(word))
      words_.push_back(&captures[at]);
  }
  toggle();
}

void SpoiltPointers::toggle() {
  for (std::byte* place : words_) {
    std::uint64_t word = 0;
    std::memcpy(&word, place, sizeof word);
    word ^= spoiling_bit;
    std::memcpy(place, &word, sizeof word);
  }
}

}  // namespace refrain::detail::checked
