#include <cmath>

#include "support.hpp"

TEST_CASE("a uniform draw takes the leading bits, and stays below 1") {
  constexpr rf::RandomBits ones{{~0U, ~0U, ~0U, ~0U}}, mixed{{0x80000000, 0, 0x40000000, 0x800}};
  CHECK(ones.uniform() == 1 - 0x1p-53);
  CHECK(ones.uniform<float>() == 1 - 0x1p-24F);
  CHECK(mixed.uniform(0) == 0.5);
  CHECK(mixed.uniform(1) == 0.25 + 0x1p-53);
  CHECK(mixed.uniform<float>(1) == 0);
  CHECK(mixed.uniform<float>(2) == 0.25F);
}

TEST_CASE("draws at successive counters have the moments of independent uniforms") {
  constexpr int n = 100'000;
  const rf::Philox random(7);
  double mean = 0, square = 0, product = 0;
  for (int i = 0; i < n; ++i) {
    const double u = random(i).uniform();
    mean += u / n;
    square += u * u / n;
    product += u * random(i + 1).uniform() / n;
  }
  constexpr double tolerance = 0.005;  // five standard errors
  CHECK(std::fabs(mean - 1.0 / 2) < tolerance);
  CHECK(std::fabs(square - 1.0 / 3) < tolerance);
  CHECK(std::fabs(product - 1.0 / 4) < tolerance);
}
