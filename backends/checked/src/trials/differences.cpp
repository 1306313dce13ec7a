#include <cstring>

#include "watches.hpp"

namespace refrain::detail::checked {
namespace {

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

bool changed_twice(ValueBits bits, Bytes first, Bytes second, Bytes third) {
  if (!any_twice(numbers(first), numbers(second), numbers(third), second.size())) return false;
  if (bits.empty()) return true;
  for (std::size_t k = 0; k < second.size(); ++k) {
    const std::byte mask = bits[k % bits.size()];
    if (((first[k] ^ second[k]) & mask) != std::byte{0} &&
        ((second[k] ^ third[k]) & mask) != std::byte{0})
      return true;
  }
  return false;
}

bool differ(ValueBits bits, Bytes a, Bytes b) {
  return std::memcmp(a.data(), b.data(), a.size()) != 0 && changed_twice(bits, a, b, a);
}

}  // namespace refrain::detail::checked
