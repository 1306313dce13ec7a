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

TEST_CASE("the host refuses a draw that the random bits do not hold") {
  const rf::RandomBits bits = rf::Philox(1)(0);
  CHECK_ERROR(bits.uniform(2), "they hold the draws 0 to 1");
  CHECK_ERROR(bits.normal<float>(4), "they hold the draws 0 to 3");
}
