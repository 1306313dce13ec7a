// A BinnedSum on the host. These also run under -ffast-math, so they compare and build bits.

#include <algorithm>
#include <bit>
#include <random>

#include "support.hpp"

namespace {

using Binned = rf::BinnedSum<double>;
using Bits = std::uint64_t;

constexpr Bits sign_bit = 1ULL << 63, infinity_bits = 0x7FFULL << 52;

Bits bits_of(double value) { return std::bit_cast<Bits>(value); }

Binned binned(const std::vector<double>& terms) {
  Binned sum;
  for (const double term : terms) sum += term;
  return sum;
}
Bits sum_of_bits(std::initializer_list<Bits> terms) {
  Binned sum;
  for (const Bits term : terms) sum += std::bit_cast<double>(term);
  return bits_of(sum);
}

/// Of either sign, with a biased exponent in [least, most].
double draw(std::mt19937_64& random, Bits least, Bits most) {
  const Bits exponent = least + random() % (most - least + 1);
  return std::bit_cast<double>((random() & ~infinity_bits) | exponent << 52);
}

Binned in_random_groups(std::mt19937_64& random, const double* terms, std::size_t count) {
  if (count < 3) return binned({terms, terms + count});
  const std::size_t cut = 1 + random() % (count - 1);
  const Binned first = in_random_groups(random, terms, cut);
  return first + in_random_groups(random, terms + cut, count - cut);
}

}  // namespace

TEST_CASE("a binned sum of one term is that term, at every exponent") {
  std::mt19937_64 random(1);
  for (Bits exponent = 0; exponent < 2047; ++exponent) {
    const Bits term = bits_of(draw(random, exponent, exponent));
    CHECK(sum_of_bits({term}) == term);
  }
  CHECK(sum_of_bits({}) == 0);
  CHECK(sum_of_bits({sign_bit}) == 0);
}

TEST_CASE("a binned sum has the same bits in any order and grouping") {
  std::mt19937_64 random(2);
  for (int trial = 0; trial < 400; ++trial) {
    const Bits spread = 1 + random() % 300, least = trial % 8 == 0 ? 0 : random() % (2047 - spread);
    std::vector<double> terms(1 + random() % 60);
    for (double& term : terms) term = draw(random, least, least + spread);
    for (std::size_t k = 0, count = terms.size(); trial % 2 == 0 && k < count; k += 2)
      terms.push_back(std::bit_cast<double>(bits_of(terms[k]) ^ sign_bit));
    const Bits expected = bits_of(binned(terms));
    std::ranges::shuffle(terms, random);
    CHECK(bits_of(binned(terms)) == expected);
    CHECK(bits_of(in_random_groups(random, terms.data(), terms.size())) == expected);
  }
}

TEST_CASE("a binned sum of terms within 2^10 of each other is the exact one, rounded") {
  std::mt19937_64 random(3);
  for (int trial = 0; trial < 2000; ++trial) {
    const int power = static_cast<int>(random() % 1800) - 1000;
    rf::detail::Int128 exact = 0;
    Binned sum;
    for (int k = 0; k < 1 + trial % 50; ++k) {
      const double whole = draw(random, 1023 + 52, 1023 + 62);
      exact += static_cast<std::int64_t>(whole);
      sum += std::ldexp(whole, power);
    }
    CHECK(bits_of(sum) == bits_of(std::ldexp(static_cast<double>(exact), power)));
  }
}

TEST_CASE("a binned sum rounds a tie to even, and keeps what an ordinary one loses") {
  CHECK(binned({1, 0x1p-53}) == 1);
  CHECK(binned({1, 0x1p-53, 0x1p-63}) == 1 + 0x1p-52);
  CHECK(binned({-1, -0x1p-52, -0x1p-53}) == -1 - 0x1p-51);
  CHECK(binned({1e18, 1, -1e18}) == 1);
  rf::BinnedSum<float> single(0x1p30F);
  single += 1.0F;
  single -= 0x1p30F;
  CHECK(single == 1.0F);
}

TEST_CASE("a binned sum is right for the largest and the subnormal doubles") {
  constexpr Bits largest = infinity_bits - 1, least_normal = 1ULL << 52;
  CHECK(sum_of_bits({largest, largest, largest | sign_bit}) == largest);
  CHECK(sum_of_bits({largest, largest}) == infinity_bits);
  CHECK(sum_of_bits({largest | sign_bit, bits_of(-0x1p970)}) == (infinity_bits | sign_bit));
  CHECK(sum_of_bits({1, 2, 4}) == 7);
  CHECK(sum_of_bits({least_normal - 1, 1}) == least_normal);
  CHECK(sum_of_bits({least_normal | sign_bit, 1}) == ((least_normal - 1) | sign_bit));
}

TEST_CASE("infinities and NaNs add up in a binned sum as in any other") {
  constexpr Bits plus = infinity_bits, minus = plus | sign_bit, nan = plus | 1;
  const Bits huge = bits_of(1e308);
  CHECK(sum_of_bits({huge, plus, huge | sign_bit, plus}) == plus);
  CHECK(sum_of_bits({minus, huge, huge}) == minus);
  CHECK((sum_of_bits({plus, huge, minus}) & ~sign_bit) > plus);
  CHECK((sum_of_bits({huge, nan | sign_bit, minus}) & ~sign_bit) > plus);
  CHECK(bits_of(Binned(1e308) + Binned(std::bit_cast<double>(minus))) == minus);
}

TEST_CASE("a binned sum holds 2^62 terms") {
  std::mt19937_64 random(4);
  for (Bits exponent = 1000; exponent < 1070; ++exponent) {
    const double term = draw(random, exponent, exponent);
    Binned sum(term);
    for (int doubling = 0; doubling < 62; ++doubling) sum += sum;
    CHECK(sum == term * 0x1p62);
  }
}
