#include <array>
#include <cmath>

#include "support.hpp"

namespace {

using Words = std::array<std::uint32_t, 4>;

Words words_of(const rf::RandomBits& bits) { return std::to_array(bits.words); }

struct Question {
  std::uint64_t seed, first, second;
};

template <class Space>
struct Draw {
  test::Vector<Space, Question> questions;
  test::Vector<Space, rf::RandomBits> answers;
  test::Vector<Space, double> uniforms;

  REFRAIN_FUNCTION void operator()(Index i) const {
    answers(i) = rf::Philox(questions(i).seed)(questions(i).first, questions(i).second);
    uniforms(2 * i) = answers(i).uniform(1);
    uniforms(2 * i + 1) = answers(i).template uniform<float>(3);
  }
};

}  // namespace

TEST_CASE_TEMPLATE("Philox gives the published answers in a kernel", Space, ALL_SPACES) {
  // The three of Random123 for Philox4x32-10: zeros, ones, and the digits of pi.
  const std::vector<Question> questions{
      {0, 0, 0},
      {~0ULL, ~0ULL, ~0ULL},
      {0x299f31d0a4093822, 0x85a308d3243f6a88, 0x0370734413198a2e}};
  const std::vector<Words> expected{{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8},
                                    {0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd},
                                    {0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}};
  const Space space;
  const Draw<Space> draw{
      test::upload(space, questions), {space, "answers", 3}, {space, "uniforms", 6}};
  rf::parallel_for(space, "draw", 3, draw);
  const auto answers = test::download(space, draw.answers);
  const auto uniforms = test::download(space, draw.uniforms);
  for (int i = 0; i < 3; ++i) {
    CHECK(words_of(answers[i]) == expected[i]);
    const rf::RandomBits on_host =
        rf::Philox(questions[i].seed)(questions[i].first, questions[i].second);
    CHECK(uniforms[2 * i] == on_host.uniform(1));
    CHECK(uniforms[2 * i + 1] == on_host.uniform<float>(3));
  }
}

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
