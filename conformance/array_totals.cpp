// Reductions to an array, and scatter-adds.

#include <algorithm>

#include "support.hpp"

namespace {

template <class Space>
struct CountInBins {
  REFRAIN_FUNCTION void operator()(Index i,
                                   const rf::Partials<int, typename Space::Memory>& bins) const {
    if (bins.size() > 0) ++bins(i % bins.size());
  }
};

template <class Space>
struct MostInColumn {
  REFRAIN_FUNCTION void operator()(Index i, Index j, const int& rows,
                                   const rf::Partials<Index, typename Space::Memory>& most) const {
    most(j) = rf::Max<Index>::join(most(j), rows * i + j);
  }
};

struct RowsInUse {
  REFRAIN_FUNCTION Index operator()(int rows) const { return rows; }
};

template <class Space, class Memory = typename Space::Memory>
struct Deposit {
  REFRAIN_FUNCTION void operator()(Index i, const rf::Scatter<int*, Memory>& count,
                                   const rf::Scatter<double* [2], Memory>& flux) const {
    count(i % 7) += 1;
    flux(i % 3, 0) += 0.5;
    flux(i % 3, 1) -= 2;
  }
  /// Each thread of a team adds what it finds in scratch.
  REFRAIN_FUNCTION void operator()(const typename Space::Team& team, const int& weight,
                                   const rf::Scatter<int*, Memory>& count) const {
    const auto own = team.template scratch<int>();
    team.single([&] { own() = weight; });
    team.barrier();
    team.for_each(7, [&](int k) { count(k) += own(); });
  }
};

template <class Space, class Sum = rf::Scatter<int*, typename Space::Memory>>
struct AddToBoth {
  REFRAIN_FUNCTION void operator()(Index, const Sum& first, const Sum& second) const {
    for (Index k = 0; k < first.extent(0); ++k) ++first(k), ++second(k);
  }
};

template <class Space>
struct CountTeams {
  REFRAIN_FUNCTION void operator()(const typename Space::Team& team,
                                   const rf::Scatter<int*, typename Space::Memory>& count) const {
    team.for_each(7, [&](int k) { ++count(k); });
  }
};

std::vector<int> even_counts(Index n, Index bins) {
  std::vector<int> counts(bins);
  for (Index k = 0; k < bins; ++k) counts[k] = static_cast<int>(n / bins + (k < n % bins));
  return counts;
}

}  // namespace

TEST_CASE_TEMPLATE("a reduction has as many totals as its View", Space, ALL_SPACES) {
  const Space space = test::each_brisk_variant<Space>();
  for (const Index n : {0, 1, 257, 200'003})
    for (const Index length : {0, 1, 5, 1500}) {
      const test::Vector<Space, int> bins(space, "bins", length);
      rf::deep_copy(space, bins, -1);
      rf::parallel_reduce(space, "count", n, CountInBins<Space>{}, bins);
      CHECK(test::download(space, bins) == even_counts(n, length));
    }

  std::vector<int> on_host(3);
  const rf::View<int*, rf::Host> host(on_host.data(), 3);
  rf::parallel_reduce(space, "count", 10, CountInBins<Space>{}, host);
  CHECK(on_host == even_counts(10, 3));
  CHECK_ERROR(
      rf::record(space, "count",
                 [&] { rf::parallel_reduce(space, "count", 10, CountInBins<Space>{}, host); }),
      "waits for a host result");
}

TEST_CASE_TEMPLATE("an array of totals is a step, up to a length", Space, ALL_SPACES) {
  const Space space = test::each_variant<Space>();
  const test::Vector<Space, Index> most(space, "most", 3);
  const auto step = rf::reduce_step(space, "most", rf::up_to(rf::MDRange(900, 3), RowsInUse{}),
                                    rf::Max<Index>{}, MostInColumn<Space>{}, most);
  const test::Scalar<Space, int> rows(space, "rows", 500);
  rf::run(space, rows, step);
  CHECK(test::download(space, most) == std::vector<Index>{249'500, 249'501, 249'502});
  rows.set(901);
  if constexpr (!test::checks_are_fatal) {
    CHECK_ERROR((rf::run(space, rows, step), space.fence()),
                "the length given to up_to must be between 0 and");
  }
}

TEST_CASE_TEMPLATE("a scatter-add adds to what its Views hold", Space, ALL_SPACES) {
  const Space space = test::each_brisk_variant<Space>();
  for (const Index n : test::sizes) {
    const test::Vector<Space, int> count(space, "count", 7);
    const rf::View<double* [2], typename Space::Memory> flux(space, "flux", 3);
    const rf::Recording deposit = rf::record(space, "deposit", [&] {
      rf::scatter_add(space, "deposit", n, Deposit<Space>{}, count, flux);
    });
    deposit.launch();
    CHECK(test::download(space, count) == even_counts(n, 7));
    deposit.launch();
    const auto sums = rf::create_mirror_view_and_copy(space, flux);
    CHECK((sums(0, 0) == even_counts(n, 3)[0] && sums(2, 1) == -4 * even_counts(n, 3)[2]));
  }
}

TEST_CASE_TEMPLATE("a scatter-add over teams is a step", Space, ALL_SPACES) {
  const Space space = test::each_variant<Space>();
  const test::Vector<Space, int> count(space, "count", 7);
  const auto step = rf::scatter_step(space, "deposit",
                                     rf::up_to(rf::Teams(50, 4).with_scratch<int>(1), RowsInUse{}),
                                     Deposit<Space>{}, count);
  for (const int teams : {30, 2})
    rf::run(space, test::Scalar<Space, int>(space, "teams", teams), step);
  CHECK(test::download(space, count) == std::vector(7, 30 * 30 + 2 * 2));
}

TEST_CASE_TEMPLATE("a scatter-add to Views that overlap loses nothing", Space, ALL_SPACES) {
  const Space space = test::each_brisk_variant<Space>();
  constexpr Index half = 2048;
  constexpr int rounds = 100, indices = 5;
  const test::Vector<Space, int> all(space, "all", 3 * half);
  for (int round = 0; round < rounds; ++round)
    rf::scatter_add(space, "both", indices, AddToBoth<Space>{},
                    rf::subview(all, rf::Range(0, 2 * half)),
                    rf::subview(all, rf::Range(half, 3 * half)));
  std::vector expected(3 * half, rounds * indices);
  std::fill_n(expected.begin() + half, half, 2 * rounds * indices);
  CHECK(test::download(space, all) == expected);
}

TEST_CASE_TEMPLATE("a scatter-add runs over SmallTeams", Space, ALL_SPACES) {
  const Space space;
  const test::Vector<Space, int> count(space, "count", 7);
  rf::scatter_add(space, "count", rf::SmallTeams(50, 4), CountTeams<Space>{}, count);
  CHECK(test::download(space, count) == std::vector(7, 50));
}
