#include <cmath>
#include <numeric>
#include <random>

#include "graph_support.hpp"

using test::download;

namespace {

template <class T>
std::vector<T> random_digits(Index n) {
  std::mt19937 random(static_cast<unsigned>(n));
  std::vector<T> values(n);
  for (T& value : values) value = static_cast<T>(random() % 10);
  return values;
}

/// Counts of `bins` kinds, whose size may be odd or large.
template <class Count, int bins>
struct Counts {
  Count of[bins];

  REFRAIN_FUNCTION friend Counts operator+(Counts a, const Counts& b) {
    for (int k = 0; k < bins; ++k) a.of[k] = static_cast<Count>(a.of[k] + b.of[k]);
    return a;
  }
};

/// Gives each index its rank among those of its kind.
template <class Space, class Count, int bins>
struct Rank {
  test::Vector<Space, int> kinds;
  test::Vector<Space, Count> ranks;

  REFRAIN_FUNCTION void operator()(Index i, Counts<Count, bins>& counts, bool final) const {
    if (final) ranks(i) = counts.of[kinds(i) % bins];
    for (int k = 0; k < bins; ++k) counts.of[k] += k == kinds(i) % bins;
  }
};

template <class Count, int bins, class Space>
void check_ranks(const Space& space, Index n) {
  const std::vector<int> kinds = random_digits<int>(n);
  const Rank<Space, Count, bins> body{test::upload(space, kinds), {space, "ranks", n}};
  Counts<Count, bins> total{}, counts{};
  rf::parallel_scan(space, "rank", n, body, total);
  std::vector<Count> expected(n);
  for (Index i = 0; i < n; ++i) expected[i] = counts.of[kinds[i] % bins]++;
  CHECK(download(space, body.ranks) == expected);
  CHECK(std::ranges::equal(total.of, counts.of));
}

/// x -> a x + b, modulo 2^32. Composing them is associative, but their order matters.
struct Compose {
  struct value_type {
    unsigned a, b;
  };
  REFRAIN_FUNCTION static value_type identity() { return {1, 0}; }
  REFRAIN_FUNCTION static value_type join(value_type first, value_type then) {
    return {then.a * first.a, then.a * first.b + then.b};
  }
  REFRAIN_FUNCTION static value_type at(Index i) {
    return {2 * static_cast<unsigned>(i * i / 7) + 3, static_cast<unsigned>(i)};
  }
};

}  // namespace

TEST_CASE_TEMPLATE("a scan is inclusive or exclusive, in either form, with its total", Space,
                   ALL_SPACES) {
  const Space space = test::each_variant<Space>();
  std::vector<Index> sizes = test::sizes;
  sizes.insert(sizes.end(), {4607, 4608, 4609, 5632, 5633});  // around a GPU's tiles
  for (const Index n : sizes) {
    CAPTURE(n);
    const std::vector<Index> values = random_digits<Index>(n);
    std::vector<Index> through(n), before(n);
    std::inclusive_scan(values.begin(), values.end(), through.begin());
    std::exclusive_scan(values.begin(), values.end(), before.begin(), Index{0});
    const test::Vector<Space, Index> source = test::upload(space, values), x(space, "x", n);
    const auto check_in_place = [&](const auto& body, const std::vector<Index>& expected) {
      Index total = -1;
      rf::deep_copy(space, x, source);
      rf::parallel_scan(space, "scan", rf::Range(-3, n - 3), body, total);
      CHECK(download(space, x) == expected);
      CHECK(total == (n == 0 ? 0 : through.back()));
    };
    const auto add = REFRAIN_LAMBDA(Index i, Index & sum) { sum += x(i + 3); };
    const auto store = REFRAIN_LAMBDA(Index i, Index prefix) { x(i + 3) = prefix; };
    check_in_place(rf::inclusive(add, store), through);
    check_in_place(rf::exclusive(add, store), before);
    check_in_place(
        REFRAIN_LAMBDA(Index i, Index & sum, bool final) {
          const Index value = x(i + 3);
          if (final) x(i + 3) = sum;
          sum += value;
        },
        before);
  }
}

TEST_CASE_TEMPLATE("a scan keeps the order of its operands, and writes its total last", Space,
                   ALL_SPACES) {
  using Map = Compose::value_type;
  const Space space = test::each_variant<Space>();
  // On a GPU the longer one has three levels of tiles.
  for (const Index n : {Index{1025}, Index{test::HasGraphs<Space> ? 6'000'011 : 100'003}}) {
    const test::Vector<Space, unsigned> x(space, "x", n);
    const test::Scalar<Space, Map> total(space, "total", {.a = 5, .b = 0});
    rf::parallel_scan(
        space, "recurrence", n, Compose{},
        rf::inclusive(
            REFRAIN_LAMBDA(Index i, Map & map) { map = Compose::join(map, Compose::at(i)); },
            REFRAIN_LAMBDA(Index i, Map map) { x(i) = map.a * total().a + map.b; }),
        total);
    std::vector<unsigned> expected(n);
    unsigned value = 5;
    for (Index i = 0; i < n; ++i) expected[i] = value = Compose::at(i).a * value + Compose::at(i).b;
    CHECK((download(space, x) == expected));
    CHECK(total.get().a * 5 + total.get().b == value);
  }
}

TEST_CASE_TEMPLATE("a scan carries structs, small and large", Space, ALL_SPACES) {
  const Space space;
  for (const Index n : {0, 1, 257, 20'011}) {
    check_ranks<unsigned char, 3>(space, n);
    check_ranks<int, 10>(space, n);
    check_ranks<Index, 16>(space, n);
  }
}

TEST_CASE_TEMPLATE("scans with a reducer are recorded, side by side, and see new values", Space,
                   ALL_SPACES) {
  const Space space;
  const Index n = 50'001;
  const test::Vector<Space, int> most(space, "most", n), counts(space, "counts", n);
  const test::Scalar<Space, int> period(space, "period"), total(space, "total");
  const auto widen = REFRAIN_LAMBDA(Index i, int& m, bool final) {
    m = rf::Max<int>::join(m, static_cast<int>(i % period()) - 9);
    if (final) most(i) = m;
  };
  const auto count = REFRAIN_LAMBDA(Index i, int& sum, bool final) {
    sum += i % period() == 0 ? 1 : 0;
    if (final) counts(i) = sum;
  };
  const rf::Recording both = rf::record(space, "both", [&] {
    rf::concurrently(
        space, [&] { rf::parallel_scan(space, "most", n, rf::Max<int>{}, widen); },
        [&] { rf::parallel_scan(space, "count", n, count, total); });
  });
  for (const int length : {3, 10'000, 77}) {
    period.set(length);
    both.launch();
    std::vector<int> expected_most(n), expected_counts(n);
    for (int i = 0; i < n; ++i) {
      expected_most[i] = std::min(i, length - 1) - 9;
      expected_counts[i] = i / length + 1;
    }
    CHECK(download(space, most) == expected_most);
    CHECK(download(space, counts) == expected_counts);
    CHECK(total.get() == expected_counts.back());
  }
  int on_host = 0;
  CHECK_ERROR(rf::record(space, "step", [&] { rf::parallel_scan(space, "s", n, count, on_host); }),
              "waits for a host total; give it a Scalar");
}

TEST_CASE_TEMPLATE("a long scan of mixed signs has the same bits every time" *
                       doctest::test_suite("huge"),
                   Space, ALL_SPACES) {
  const Space space = test::each_brisk_variant<Space>();
  std::mt19937_64 random(3);
  std::vector<double> values(6'000'011);
  for (double& value : values) value = std::uniform_real_distribution<>(-1, 1)(random);
  const test::Vector<Space, double> x = test::upload(space, values), sums(space, "sums", x.size());
  const auto body = rf::inclusive(
      REFRAIN_LAMBDA(Index i, double& sum) { sum += x(i); },
      REFRAIN_LAMBDA(Index i, double sum) { sums(i) = sum; });
  const auto scan = [&] {
    rf::parallel_scan(space, "scan", x.size(), rf::Sum<double>{}, body);
    return download(space, sums);
  };
  const std::vector<double> first = scan();
  for (int again = 0; again < 3; ++again) CHECK((scan() == first));
  double sum = 0, worst = 0;
  for (std::size_t i = 0; i < values.size(); ++i)
    worst = std::fmax(worst, std::fabs((sum += values[i]) - first[i]));
  CHECK(worst < 1e-7);  // sums stay under 1e4, and their roundings of 1e-12 add up at random
}
