#include <cmath>
#include <numeric>
#include <random>

#include "support.hpp"

using test::download;

namespace {

/// A reducer with a size that is no multiple of 4, a member, and a value with no default.
struct Spread {
  struct value_type {
    REFRAIN_FUNCTION value_type(short low, short high, short bits)
        : least(low), most(high), parity(bits) {}
    short least, most, parity;
  };
  short bound;

  REFRAIN_FUNCTION value_type identity() const { return {bound, static_cast<short>(-bound), 0}; }
  REFRAIN_FUNCTION static value_type join(const value_type& a, const value_type& b) {
    return {a.least < b.least ? a.least : b.least, a.most > b.most ? a.most : b.most,
            static_cast<short>(a.parity ^ b.parity)};
  }
};

struct Histogram {
  static constexpr int bins = 70;
  int counts[bins];

  REFRAIN_FUNCTION friend Histogram operator+(Histogram a, const Histogram& b) {
    for (int bin = 0; bin < bins; ++bin) a.counts[bin] += b.counts[bin];
    return a;
  }
};

struct CountOne {
  REFRAIN_FUNCTION void operator()(Index, Index& count) const { ++count; }
};

}  // namespace

TEST_CASE_TEMPLATE("parallel_for visits each index once", Space, ALL_SPACES) {
  const Space space = test::each_variant<Space>();
  for (const Index n : test::sizes) {
    const test::Vector<Space, Index> x(space, "x", n + 1);
    rf::parallel_for(space, "number", n, REFRAIN_LAMBDA(Index i) { x(i) += i + 1; });
    std::vector<Index> expected(n + 1);
    std::iota(expected.begin(), expected.end() - 1, 1);
    CHECK(download(space, x) == expected);
  }
}

TEST_CASE_TEMPLATE("kernels and mirrors agree on a matrix's indices", Space, ALL_SPACES) {
  const Space space;
  const rf::View<Index**, typename Space::Memory> grid(space, "grid", 40, 3);
  rf::parallel_for(
      space, "number", 40, REFRAIN_LAMBDA(Index i) {
        for (Index j = 0; j < grid.extent(1); ++j) grid(i, j) = 10 * i + j;
      });
  const auto host = rf::create_mirror_view(grid);
  rf::deep_copy(space, host, grid);
  CHECK(host(0, 2) == 2);
  CHECK(host(39, 1) == 391);
}

TEST_CASE_TEMPLATE("parallel_reduce sums to the host and to a Scalar", Space, ALL_SPACES) {
  const Space space = test::each_variant<Space>();
  const test::Scalar<Space, Index> scalar(space, "sum"), doubled(space, "doubled");
  const auto add = REFRAIN_LAMBDA(Index i, Index & sum) { sum += i + 1; };
  for (const Index n : test::sizes) {
    Index host = -1;
    rf::parallel_reduce(space, "sum", n, add, host);
    rf::parallel_reduce(space, "sum", n, add, scalar);
    rf::parallel_for(space, "double", 1, REFRAIN_LAMBDA(Index) { doubled() = 2 * scalar(); });
    CHECK(host == n * (n + 1) / 2);
    CHECK(doubled.get() == n * (n + 1));
  }
}

TEST_CASE_TEMPLATE("Min, Max and MinLoc find the extremes, ties going to the lowest index", Space,
                   ALL_SPACES) {
  const Space space = test::each_variant<Space>();
  std::mt19937 random(1);
  for (const Index n : test::sizes) {
    std::vector<double> values(n);
    for (double& value : values) value = -1.0 - static_cast<double>(random() % 50);
    const auto x = test::upload(space, values);
    double least = 0, most = 0;
    rf::Located<double> where{};
    rf::parallel_reduce(
        space, "min", n, rf::Min<double>{},
        REFRAIN_LAMBDA(Index i, double& m) { m = std::fmin(m, x(i)); }, least);
    rf::parallel_reduce(
        space, "max", n, rf::Max<double>{},
        REFRAIN_LAMBDA(Index i, double& m) { m = std::fmax(m, x(i)); }, most);
    rf::parallel_reduce(
        space, "minloc", n, rf::MinLoc<double>{},
        REFRAIN_LAMBDA(Index i, rf::Located<double> & m) {
          if (x(i) < m.value) m = {x(i), i};
        },
        where);
    if (n == 0) {
      CHECK(least == INFINITY);
      CHECK(most == -INFINITY);
    } else {
      CHECK(least == std::ranges::min(values));
      CHECK(most == std::ranges::max(values));
      CHECK(where.index == std::ranges::min_element(values) - values.begin());
    }
    CHECK(where.value == least);
  }
}

TEST_CASE_TEMPLATE("Min, Max and MinLoc keep a NaN, wherever it is", Space, ALL_SPACES) {
  const Space space = test::each_variant<Space>();
  constexpr Index n = 5001;
  for (const Index first : {Index{0}, n / 2, n - 1}) {
    std::vector<double> values(n, 1.0);
    values[first] = values[n - 1] = NAN;
    const auto x = test::upload(space, values);
    double least = 0, most = 0;
    rf::Located<double> where{};
    rf::parallel_reduce(
        space, "min", n, rf::Min<double>{},
        REFRAIN_LAMBDA(Index i, double& m) { m = rf::Min<double>::join(m, x(i)); }, least);
    rf::parallel_reduce(
        space, "max", n, rf::Max<double>{},
        REFRAIN_LAMBDA(Index i, double& m) { m = rf::Max<double>::join(m, x(i)); }, most);
    rf::parallel_reduce(
        space, "minloc", n, rf::MinLoc<double>{},
        REFRAIN_LAMBDA(Index i, rf::Located<double> & m) {
          m = rf::MinLoc<double>::join(m, {x(i), i});
        },
        where);
    CHECK(std::isnan(least));
    CHECK(std::isnan(most));
    CHECK(where.index == first);
  }
}

TEST_CASE_TEMPLATE("a reducer may work on any trivially copyable struct", Space, ALL_SPACES) {
  const Space space = test::each_variant<Space>();
  const auto widen = REFRAIN_LAMBDA(Index i, Spread::value_type & spread) {
    const auto value = static_cast<short>(i * 7 % 1001 - 400);
    spread = Spread::join(spread, {value, value, value});
  };
  const auto tally = REFRAIN_LAMBDA(Index i, Histogram & h) { ++h.counts[i % Histogram::bins]; };
  for (const Index n : {0, 1, 257, 20'011}) {
    const Spread reducer{.bound = 999};
    Spread::value_type spread(0, 0, 0), expected = reducer.identity();
    rf::parallel_reduce(space, "spread", n, reducer, widen, spread);
    for (Index i = 0; i < n; ++i) widen(i, expected);
    CHECK(spread.least == expected.least);
    CHECK(spread.most == expected.most);
    CHECK(spread.parity == expected.parity);

    Histogram histogram{};
    rf::parallel_reduce(space, "histogram", n, tally, histogram);
    CHECK(histogram.counts[0] == (n + Histogram::bins - 1) / Histogram::bins);
    CHECK(histogram.counts[Histogram::bins - 1] == n / Histogram::bins);
  }
}

TEST_CASE_TEMPLATE("a sum of mixed signs has the same bits every time", Space, ALL_SPACES) {
  const Space space = test::each_variant<Space>();
  std::mt19937_64 random(2);
  std::vector<double> values(65'536);
  for (double& value : values) value = std::uniform_real_distribution<>(-1, 1)(random);
  const auto x = test::upload(space, values);
  const auto add = REFRAIN_LAMBDA(Index i, double& sum) { sum += x(i); };
  std::vector<double> sums(200);
  for (double& sum : sums) rf::parallel_reduce(space, "sum", x.size(), add, sum);
  CHECK(sums == std::vector<double>(200, sums.front()));
  // Any order of 65,536 additions of partial sums under 1,000 is within 1e-8.
  CHECK(std::fabs(sums.front() - std::accumulate(values.begin(), values.end(), 0.0)) < 1e-8);
}

TEST_CASE_TEMPLATE("a bad policy or a foreign Scalar is refused", Space, ALL_SPACES) {
  const Space space;
  Index count = 0;
  const test::Scalar<Space, Index> foreign(Space(typename Space::Options{}), "foreign");
  CHECK_ERROR(rf::parallel_reduce(space, "count", -3, CountOne{}, count),
              R"(parallel_reduce "count": the extent must be at least 0, not -3)");
  CHECK_ERROR(std::ignore = rf::for_step("rows", rf::Teams(4, 0), CountOne{}),
              "at least 1 thread, not 0");
  CHECK_ERROR(rf::parallel_reduce(space, "count", 3, CountOne{}, foreign),
              R"("foreign": this Scalar belongs to another queue)");
}
