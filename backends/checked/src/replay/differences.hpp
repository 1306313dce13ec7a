#pragma once

// How two snapshots of some memory differ.

#include <cstddef>
#include <cstdint>
#include <span>

#include "../blocks.hpp"

namespace refrain::detail::checked {

/// For each 4 bytes of some memory, whether an atomic touched them; or nothing, if none did.
using Marks = std::span<const std::uint32_t>;

/// Whether some byte has changed from `first` to `second` and again to `third`, without atomics.
bool changed_twice(ValueBits bits, Marks atomic, Bytes first, Bytes second, Bytes third);

/// Whether the two differ in more than padding.
bool differ(ValueBits bits, Bytes a, Bytes b);

/// Whether some element differs, and if they are floating-point, by over a thousandth.
bool differ_beyond_rounding(const ElementType& type, Bytes a, Bytes b);

ByteRanges differences(Bytes a, Bytes b);
ByteRanges not_zero(Bytes bytes);
ByteRanges marked(Marks marks);

/// Two runs began with `poison` and with `fill_byte` in unwritten memory, and left `first` and
/// `second` in a block that had `unwritten`. This gives what is unwritten there now, and puts
/// `poison` in that part of the second. A struct may be copied with members that were never set,
/// which are then unwritten in the copy too.
ByteRanges hide_unwritten(const ElementType& type, const ByteRanges& unwritten, Bytes first,
                          std::span<std::byte> second, std::byte fill_byte);

/// The number of 1, 2, 4 or 8 bytes at this address, which may be on a stack that has shrunk.
std::uint64_t load_bits(const void* address, std::size_t bytes);

}  // namespace refrain::detail::checked
