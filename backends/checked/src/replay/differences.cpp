#include "differences.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <numeric>

#include <refrain/checked/job.hpp>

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

template <class Real>
bool any_far_apart(Bytes a, Bytes b) {
  for (std::size_t at = 0; at + sizeof(Real) <= a.size(); at += sizeof(Real)) {
    Real x = 0, y = 0;
    std::memcpy(&x, &a[at], sizeof x);
    std::memcpy(&y, &b[at], sizeof y);
    if (x != y && !(std::isnan(x) && std::isnan(y)) &&
        !(std::abs(x - y) < std::min(std::abs(x), std::abs(y)) / 1000))
      return true;
  }
  return false;
}

/// The places below `count` where `holds(k)`, each of which is `width` bytes.
template <class Predicate>
[[gnu::no_sanitize("address", "undefined")]] ByteRanges ranges_where(std::size_t count,
                                                                     std::size_t width,
                                                                     const Predicate& holds) {
  ByteRanges ranges;
  for (std::size_t k = 0; k < count;) {
    while (k < count && !holds(k)) ++k;
    const std::size_t begin = k;
    while (k < count && holds(k)) ++k;
    ranges.append({begin * width, k * width});
  }
  return ranges;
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

bool differ_beyond_rounding(const ElementType& type, Bytes a, Bytes b) {
  if (!differ(type.bits, a, b)) return false;
  if (type.kind == ElementType::Kind::float32) return any_far_apart<float>(a, b);
  return type.kind != ElementType::Kind::float64 || any_far_apart<double>(a, b);
}

ByteRanges differences(Bytes a, Bytes b) {
  if (a.data() == b.data()) return {};
  return ranges_where(a.size(), 1,
                      [x = a.data(), y = b.data()](std::size_t k) { return x[k] != y[k]; });
}

ByteRanges not_zero(Bytes bytes) {
  return ranges_where(bytes.size(), 1,
                      [x = bytes.data()](std::size_t k) { return x[k] != std::byte{0}; });
}

ByteRanges marked(Marks marks) {
  return ranges_where(marks.size(), 4, [x = marks.data()](std::size_t k) { return x[k] != 0; });
}

ByteRanges hide_unwritten(const ElementType& type, const ByteRanges& unwritten, Bytes first,
                          std::span<std::byte> second, std::byte fill_byte) {
  if (std::memcmp(first.data(), second.data(), first.size()) == 0) return {};
  const auto is_unwritten = [&](std::size_t k) {
    return first[k] == poison && second[k] == fill_byte;
  };
  const bool of_structs = type.kind == ElementType::Kind::other;
  const std::size_t word = of_structs ? std::gcd(type.bytes, std::size_t{4}) : type.bytes;
  ByteRanges left;
  for (const ByteRange& range : of_structs ? ByteRanges({0, first.size()}) : unwritten)
    for (std::size_t begin = range.begin; begin < range.end; begin += word) {
      const std::size_t end = std::min(begin + word, range.end);
      std::size_t k = begin;
      while (k < end && is_unwritten(k)) ++k;
      const bool is_padding = !type.bits.empty() && type.bits[begin % type.bytes] == std::byte{0};
      if (k == end && !is_padding) left.append({begin, end});
      if (k == end || of_structs)
        for (k = begin; k < end; ++k)
          if (is_unwritten(k)) second[k] = poison;
    }
  if (of_structs)  // whose bit-fields share their bytes
    for (const ByteRange& range : unwritten)
      for (std::size_t k = range.begin; k < range.end; ++k)
        second[k] ^= (first[k] ^ second[k]) & ~(first[k] ^ poison) & ~(second[k] ^ fill_byte);
  return left;
}

std::uint64_t hash_value(Index unit, Bytes value, ValueBits bits) {
  constexpr std::uint64_t odd = 0x9E37'79B9'7F4A'7C15;
  std::uint64_t hash = static_cast<std::uint64_t>(unit + 1) * odd;
  for (std::size_t at = 0; at < value.size();) {
    const std::size_t bytes = std::bit_floor(std::min<std::size_t>(value.size() - at, 8));
    const std::uint64_t mask = bits.empty() ? ~std::uint64_t{0} : load_bits(&bits[at], bytes);
    hash = (hash ^ (load_bits(&value[at], bytes) & mask)) * odd;
    hash ^= hash >> 32;
    at += bytes;
  }
  return hash * odd;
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
