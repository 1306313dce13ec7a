#include <algorithm>
#include <cstdint>
#include <random>

#include "support.hpp"

TEST_CASE("a Divisor's multiplications give the quotient and remainder of a division") {
  std::mt19937_64 random(9);
  const auto below_bit = [&](int bits) { return static_cast<Index>(random() >> (64 - bits)); };
  int wrong = 0;
  for (int trial = 0; trial < 200'000; ++trial) {
    const int bits = trial % 2 == 0 ? 31 : 63;
    const Index length = std::max<Index>(below_bit(1 + trial / 2 % bits), 1),
                drawn = below_bit(bits);
    const rf::detail::Divisor divisor(length);
    const Index multiple = drawn - drawn % length;
    for (const Index n : {drawn, multiple, std::max<Index>(multiple - 1, 0)}) {
      Index wide = n;
      wrong += divisor.divide(wide) != n % length || wide != n / length;
      if (auto narrow = static_cast<std::uint32_t>(n); bits == 31)
        wrong += divisor.divide(narrow) != n % length || narrow != n / length;
    }
  }
  CHECK(wrong == 0);
}
