#pragma once

#include <cstddef>
#include <span>

#include <refrain/checked/checked_memory.hpp>

namespace refrain::detail::checked {

using Bytes = std::span<const std::byte>;

/// Whether some byte has changed from `first` to `second`, and again to `third`.
bool changed_twice(ValueBits bits, Bytes first, Bytes second, Bytes third);

/// Whether the two differ in more than padding.
bool differ(ValueBits bits, Bytes a, Bytes b);

}  // namespace refrain::detail::checked
