#include "differences.hpp"

#include <algorithm>
#include <cstring>

namespace refrain::detail::checked {
namespace {

/// Memory is searched a byte at a time only in the pieces that a faster loop finds something in.
constexpr std::size_t piece_bytes = 512;

/// A loop without branches, which vectorises.
[[gnu::no_sanitize("address", "undefined")]] bool any_twice(const unsigned char* first,
                                                            const unsigned char* second,
                                                            const unsigned char* third,
                                                            std::size_t count) {
  unsigned char found = 0;
  for (std::size_t k = 0; k < count; ++k)
    found |= (first[k] != second[k]) & (second[k] != third[k]);
  return found != 0;
}

const unsigned char* numbers(Bytes bytes) {
  return reinterpret_cast<const unsigned char*>(bytes.data());
}

}  // namespace

bool changed_twice(ValueBits bits, Marks atomic, Bytes first, Bytes second, Bytes third) {
  for (std::size_t begin = 0; begin < second.size(); begin += piece_bytes) {
    const std::size_t count = std::min(piece_bytes, second.size() - begin);
    if (!any_twice(numbers(first) + begin, numbers(second) + begin, numbers(third) + begin, count))
      continue;
    for (std::size_t k = begin; k < begin + count; ++k) {
      if (first[k] == second[k] || (!atomic.empty() && atomic[k / 4] != 0)) continue;
      const std::byte mask = bits.empty() ? std::byte{0xFF} : bits[k % bits.size()];
      if (((first[k] ^ second[k]) & mask) != std::byte{0} &&
          ((second[k] ^ third[k]) & mask) != std::byte{0})
        return true;
    }
  }
  return false;
}

bool differ(ValueBits bits, Bytes a, Bytes b) {
  return std::memcmp(a.data(), b.data(), a.size()) != 0 && changed_twice(bits, {}, a, b, a);
}

[[gnu::no_sanitize("address", "undefined")]] std::uint64_t load_bits(const void* address,
                                                                     std::size_t bytes) {
  std::uint64_t bits = 0;
  switch (bytes) {
    case 8: __builtin_memcpy(&bits, address, 8); break;
    case 4: __builtin_memcpy(&bits, address, 4); break;
    case 2: __builtin_memcpy(&bits, address, 2); break;
    default: __builtin_memcpy(&bits, address, 1);
  }
  return bits;
}

}  // namespace refrain::detail::checked
