#include <algorithm>
#include <cmath>

#include "support.hpp"

namespace {

template <class Space>
struct SurveyValues {
  test::Vector<Space, double> x;

  REFRAIN_FUNCTION void operator()(Index i, rf::Located<double>& top, rf::Extremes<double>& span,
                                   bool& all, int& any) const {
    top = rf::MaxLoc<double>::join(top, {x(i), i});
    span = rf::MinMax<double>::join(span, {x(i), x(i)});
    all = all && x(i) > -50;
    any = any || x(i) == 50;
  }
};

struct SumAndCount {
  REFRAIN_FUNCTION void operator()(Index i, double& sum, Index& odd) const {
    sum += static_cast<double>(i);
    odd += i % 2;
  }
};

struct TwoTotals {
  double sum = 0;
  Index most = 0;
};

struct SumAndMost {
  REFRAIN_FUNCTION void operator()(Index i, Index j, Index k, Index l, Index m, Index n,
                                   const TwoTotals& last, double& sum, Index& most) const {
    const Index digits = ((((i * 10 + j) * 10 + k) * 10 + l) * 10 + m) * 10 + n;
    sum += 1;
    most = rf::Max<Index>::join(most, last.most + digits);
  }
  REFRAIN_FUNCTION void operator()(TwoTotals& state, double sum, Index most) const {
    state = {state.sum + sum, most};
  }
};

template <class Space>
struct CountVisits {
  rf::View<int*****, rf::LayoutRight, typename Space::Memory> visits;

  REFRAIN_FUNCTION void operator()(Index a, Index b, Index c, Index d, Index e) const {
    ++visits(a, b, c, d, e);
  }
};

template <class Space>
struct FlipBits {
  rf::View<rf::UnmanagedView<std::uint64_t*, typename Space::Memory>*, typename Space::Memory>
      table;

  REFRAIN_FUNCTION void operator()(Index i) const {
    const std::uint64_t bit = std::uint64_t{1} << i % 60;
    rf::atomic_or(&table(0)(0), bit);
    rf::atomic_and(&table(1)(0), ~bit);
    rf::atomic_xor(&table(2)[0], bit);
  }
};

template <std::size_t k, class All>
concept HasTotal = requires(All all) { all.template get<k>(); };
static_assert(HasTotal<1, rf::Totals<int, int>> && !HasTotal<2, rf::Totals<int, int>>);

}  // namespace

TEST_CASE_TEMPLATE("each of several totals has its own reducer", Space, ALL_SPACES) {
  const Space space = test::each_brisk_variant<Space>();
  const rf::Reducers reducers(rf::MaxLoc<double>{}, rf::MinMax<double>{}, rf::LAnd{},
                              rf::LOr<int>{});
  for (const Index n : test::sizes) {
    std::vector<double> x(n);
    for (Index i = 0; i < n; ++i) x[i] = static_cast<double>((i + 1) * 37 % 101) - 50;
    rf::Located<double> top{};
    rf::Extremes<double> span{};
    const test::Scalar<Space, bool> all(space, "all");
    int any = -1;
    const auto survey = [&] {
      rf::parallel_reduce(space, "survey", n, reducers, SurveyValues<Space>{test::upload(space, x)},
                          top, span, all, any);
    };
    survey();
    CHECK(all.get() == (std::ranges::count(x, -50) == 0));
    CHECK(any == (std::ranges::count(x, 50) > 0));
    if (n == 0) continue;
    CHECK(top.index == std::ranges::max_element(x) - x.begin());
    CHECK((span.min == std::ranges::min(x) && span.max == top.value));
    x[n / 2] = x[n - 1] = NAN;
    survey();
    CHECK((top.index == n / 2 && std::isnan(span.min) && std::isnan(span.max)));
  }
}

TEST_CASE_TEMPLATE("several sums go to variables, or to Scalars in a recording", Space,
                   ALL_SPACES) {
  const Space space;
  double sum = 0;
  Index odd = 0;
  rf::parallel_reduce(space, "two", 1001, SumAndCount{}, sum, odd);
  CHECK((sum == 500'500 && odd == 500));

  const test::Scalar<Space, double> sum_there(space, "sum");
  const test::Scalar<Space, Index> odd_there(space, "odd");
  const rf::Recording both = rf::record(space, "two", [&] {
    const rf::ProfileRegion region(space, "both totals");
    rf::parallel_reduce(space, "two", 11, SumAndCount{}, sum_there, odd_there);
  });
  both.launch();
  both.launch();
  CHECK((sum_there.get() == 55 && odd_there.get() == 5));
}

TEST_CASE_TEMPLATE("a step over six dimensions hands its update several totals", Space,
                   ALL_SPACES) {
  const Space space = test::each_variant<Space>();
  const test::Scalar<Space, TwoTotals> state(space, "state", {});
  const auto step = rf::reduce_step("two", rf::MDRange(2, 3, rf::Range(3, 5), 1, 5, 7),
                                    rf::Reducers(rf::Sum<double>{}, rf::Max<Index>{}), SumAndMost{},
                                    SumAndMost{});
  rf::run(space, state, step);
  rf::run(space, state, step);
  CHECK((state.get().sum == 2 * 420 && state.get().most == 2 * 124'046));
}

TEST_CASE_TEMPLATE("five dimensions that a GPU cuts into tiles are visited once", Space,
                   ALL_SPACES) {
  const Space space = test::each_brisk_variant<Space>();
  const CountVisits<Space> body{{space, "visits", 3, 5, 23, 51, 63}};
  const rf::MDRange<5, rf::LayoutRight> all(3, 5, 23, 51, 63);
  rf::parallel_for(space, "visit", all, body);
  rf::run(space, test::Scalar<Space, int>(space, "state"), rf::for_step("visit", all, body));
  const auto visits = rf::create_mirror_view_and_copy(space, body.visits);
  CHECK(std::count(visits.data(), visits.data() + visits.size(), 2) == visits.size());
}

TEST_CASE_TEMPLATE("bitwise atomics reach Views through a table", Space, ALL_SPACES) {
  const Space space;
  const FlipBits<Space> body{{space, "table", 3}};
  const auto entries = rf::create_mirror_view(body.table);
  std::vector<test::Vector<Space, std::uint64_t>> words;
  for (const std::uint64_t start : {0ULL, ~0ULL, 0ULL}) {
    words.push_back(test::upload(space, std::vector{start}));
    entries(words.size() - 1) = words.back();
  }
  rf::deep_copy(space, body.table, entries);
  rf::parallel_for(space, "flip", 6004, body);
  CHECK(test::download(space, words[0])[0] == ~0ULL >> 4);
  CHECK(test::download(space, words[1])[0] == ~0ULL << 60);
  CHECK(test::download(space, words[2])[0] == 15);
}
