#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <span>

#include <refrain/checked/checked_memory.hpp>

namespace refrain::detail::checked {

/// Whether two values of byte `at` of an array differ in more than padding.
inline bool differ(ValueBits bits, std::size_t at, std::byte a, std::byte b) {
  return a != b && (bits.empty() || ((a ^ b) & bits[at % bits.size()]) != std::byte{0});
}

/// Whether `test(k)` holds for any byte of `a` that is not as in `b`.
template <class Test>
bool any_difference(std::span<const std::byte> a, std::span<const std::byte> b, const Test& test) {
  constexpr std::size_t piece = 256;
  for (std::size_t start = 0; start < a.size(); start += piece) {
    const std::size_t end = std::min(start + piece, a.size());
    if (std::memcmp(&a[start], &b[start], end - start) == 0) continue;
    for (std::size_t k = start; k < end; ++k)
      if (a[k] != b[k] && test(k)) return true;
  }
  return false;
}

}  // namespace refrain::detail::checked
