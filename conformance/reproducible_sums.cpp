#include <bit>
#include <cmath>

#include "support.hpp"

namespace {

using ExactSum = rf::ReproducibleSum<double>;
using ExactTotal = ExactSum::value_type;

/// Of either sign and over 2^160, so that an ordinary sum shows its order.
REFRAIN_FUNCTION double wild_term(Index i) {
  const rf::RandomBits bits = rf::Philox(5)(static_cast<std::uint64_t>(i));
  return std::ldexp(bits.uniform() - 0.5, static_cast<int>(bits.words[2] % 160) - 80);
}

double serial_total(Index begin, Index end) {
  ExactTotal total;
  for (Index i = begin; i < end; ++i) total += wild_term(i);
  return total;
}

struct AddWild {
  REFRAIN_FUNCTION void operator()(Index i, ExactTotal& total) const { total += wild_term(i); }
};

/// Each term is 2^`doublings` of them, as after so many additions.
struct AddMany {
  double term;
  int doublings;
  Index special_at;
  double special;

  REFRAIN_FUNCTION void operator()(Index i, ExactTotal& total) const {
    ExactTotal many(i == special_at ? special : term);
    for (int k = 0; k < doublings; ++k) many += many;
    total += many;
  }
};

template <class Space>
struct AddWildByTeams {
  test::Vector<Space, double> of_team;

  REFRAIN_FUNCTION void operator()(const typename Space::Team& team, ExactTotal& total) const {
    const Index first = 100 * team.index();
    const ExactTotal own = team.reduce(first, first + 100, ExactSum{}, AddWild{});
    team.single([&, this] { of_team(team.index()) = own; });
    total += own;
  }
};

struct KeepTotal {
  REFRAIN_FUNCTION void operator()(double& state, const ExactTotal& total) const { state = total; }
};

}  // namespace

TEST_CASE_TEMPLATE("a ReproducibleSum has a serial loop's bits, in a pattern and in a step", Space,
                   ALL_SPACES) {
  const Space space = test::each_brisk_variant<Space>();
  const test::Scalar<Space, double> state(space, "state");
  for (const Index n : test::sizes) {
    CAPTURE(n);
    const double expected = serial_total(0, n);
    ExactTotal total;
    rf::parallel_reduce(space, "wild", n, ExactSum{}, AddWild{}, total);
    CHECK(total == expected);
    rf::run(space, state, rf::reduce_step("wild", n, ExactSum{}, AddWild{}, KeepTotal{}));
    CHECK(state.get() == expected);
  }
}

TEST_CASE_TEMPLATE("a ReproducibleSum has a serial loop's bits in and over teams", Space,
                   ALL_SPACES) {
  const Space space = test::each_variant<Space>();
  const test::Vector<Space, double> of_team(space, "of team", 9);
  for (const int threads : {1, 4, 64}) {
    ExactTotal total;
    rf::parallel_reduce(space, "wild", rf::Teams(9, threads), AddWildByTeams<Space>{of_team},
                        total);
    CHECK(total == serial_total(0, 900));
    CHECK(test::download(space, of_team)[7] == serial_total(700, 800));
  }
}

TEST_CASE_TEMPLATE("a ReproducibleSum takes trillions of terms, and infinities", Space,
                   ALL_SPACES) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const Space space = test::each_variant<Space>();
  const auto total_of = [&](const AddMany& body) -> double {
    ExactTotal total;
    rf::parallel_reduce(space, "many", 1024, body, total);
    return total;
  };
  for (const double term : {-0.1, 1e9 / 3, 1e-310, 1e280})
    for (const int doublings : {0, 10, 17, 32})
      CHECK(total_of({term, doublings, -1, 0}) == std::ldexp(term, 10 + doublings));
  CHECK(total_of({1, 0, 700, -infinity}) == -infinity);
  CHECK(std::isnan(total_of({infinity, 0, 700, -infinity})));
  CHECK(std::isnan(total_of({1, 0, 33, std::nan("")})));
}
