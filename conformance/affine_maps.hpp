#pragma once

#include <cstdint>

#include <refrain/core/base/portability.hpp>

namespace test {

/// x -> scale x + shift. The order in which these are joined matters.
struct Map {
  std::uint64_t scale, shift;
  bool operator==(const Map&) const = default;
};
struct Compose {
  using value_type = Map;
  REFRAIN_FUNCTION static Map identity() { return {1, 0}; }
  REFRAIN_FUNCTION static Map join(const Map& first, const Map& then) {
    return {first.scale * then.scale, first.shift * then.scale + then.shift};
  }
};

}  // namespace test
