#include <future>
#include <numeric>

#include "support.hpp"

using test::download;

namespace {

/// Too large for one exchange between warps, and with a size that is no multiple of 16.
struct Moments {
  int powers[9];

  REFRAIN_FUNCTION friend Moments operator+(Moments a, const Moments& b) {
    for (int k = 0; k < 9; ++k) a.powers[k] += b.powers[k];
    return a;
  }
};

/// Reverses each row through the team's scratch, and adds the row's number.
template <class Space>
struct Reverse {
  rf::View<int**, typename Space::Memory> rows;

  REFRAIN_FUNCTION void operator()(const typename Space::Team& team) const {
    const Index i = team.index(), length = rows.extent(1);
    const auto flag = team.template scratch<char>(3);
    const auto copy = team.template scratch<int>(length);
    const auto number = team.template scratch<double>();
    team.for_each(length, [&](Index k) { copy(k) = rows(i, k); });
    team.single([&] {
      flag(2) = 1;
      number() = static_cast<double>(i);
    });
    team.barrier();
    team.for_each(length, [&](Index k) {
      rows(i, k) = copy(length - 1 - k) + flag(2) * static_cast<int>(number());
    });
  }
};

template <class Space>
void check_reversal(const Space& space, Index teams, int lanes, Index length) {
  CAPTURE(teams);
  CAPTURE(lanes);
  const rf::View<int**, typename Space::Memory> rows(space, "rows", teams, length);
  const rf::View<int**, rf::Host> host("host", teams, length);
  std::iota(host.data(), host.data() + host.size(), 0);
  rf::deep_copy(space, rows, host);
  const rf::Teams policy(teams, lanes);
  rf::record(space, "reverse", [&] {
    rf::parallel_for(space, "reverse",
                     policy.with_scratch<char>(3).with_scratch<int>(length).with_scratch<double>(1),
                     Reverse<Space>{rows});
  }).launch();
  rf::deep_copy(space, host, rows);
  Index wrong = 0;
  for (Index i = 0; i < teams; ++i)
    for (Index k = 0; k < length; ++k) wrong += host(i, k) != i * length + (length - 1 - k) + i;
  CHECK(wrong == 0);
}

/// Counts to 200 in a type that the lanes could overflow.
template <class Space>
struct CountBytes {
  REFRAIN_FUNCTION void operator()(const typename Space::Team& team, int& sum) const {
    const auto own = team.template scratch<int>();
    const int count = team.reduce(static_cast<unsigned char>(200), rf::Sum<int>{},
                                  [](unsigned char, int& n) { ++n; });
    team.single([&] { own() = count + static_cast<int>(team.index()); });
    team.barrier();
    sum += own();
  }
};

}  // namespace

TEST_CASE_TEMPLATE("teams side by side may meet different numbers of times", Space, ALL_SPACES) {
  using Team = typename Space::Team;
  const Space space;
  constexpr Index teams = 203;
  for (const int lanes : {2, 8, 16}) {
    const test::Vector<Space, Index> totals(space, "totals", teams);
    rf::parallel_for(
        space, "uneven", rf::Teams(teams, lanes), REFRAIN_LAMBDA(const Team& team) {
          const Index i = team.index();
          for (Index pass = 0; pass < i % 5; ++pass) {
            const Index sum =
                team.reduce(20, rf::Sum<Index>{}, [&](int, Index& part) { part += i; });
            if (team.lane() == pass % team.size()) totals(i) += sum;
            team.barrier();
          }
        });
    std::vector<Index> expected(teams);
    for (Index i = 0; i < teams; ++i) expected[i] = i % 5 * 20 * i;
    CHECK(download(space, totals) == expected);
  }
}

TEST_CASE_TEMPLATE("the lanes of a team share work, meet, and count once", Space, ALL_SPACES) {
  using Team = typename Space::Team;
  const Space space = test::each_variant<Space>();
  for (const int lanes : {1, 2, 3, 8, 32, 33, 100, 1024}) {
    for (const Index teams : {0, 1, 33, 90'010 / (lanes + 9)}) {
      CAPTURE(lanes);
      CAPTURE(teams);
      // Rows differ in length, so that the teams of a warp part ways.
      const rf::View<Index**, typename Space::Memory> rows(space, "rows", teams, 40);
      const test::Vector<Space, Index> sums(space, "sums", teams);
      rf::parallel_for(
          space, "rows", rf::Teams(teams, lanes), REFRAIN_LAMBDA(const Team& team) {
            const Index i = team.index(), length = i % 41;
            team.for_each(length, [&](Index k) { rows(i, k) += k + 1; });
            team.barrier();
            const Index sum = team.reduce(length, rf::Sum<Index>{}, [&](Index k, Index& partial) {
              partial += rows(i, length - 1 - k);
            });
            if (team.lane() == team.size() - 1) sums(i) += sum;
            team.barrier();
            team.single([&] { sums(i) += 1000; });
          });
      std::vector<Index> expected(teams);
      for (Index i = 0; i < teams; ++i) expected[i] = 1000 + i % 41 * (i % 41 + 1) / 2;
      CHECK(download(space, sums) == expected);

      Index total = -1;
      rf::parallel_reduce(
          space, "once each", rf::Teams(teams, lanes),
          REFRAIN_LAMBDA(const Team& team, Index& sum) { sum += team.index() + 1; }, total);
      CHECK(total == teams * (teams + 1) / 2);
    }
  }
}

TEST_CASE_TEMPLATE("a team of any size reduces a struct, and every lane gets it", Space,
                   ALL_SPACES) {
  const Space space;
  for (const int lanes : {1, 5, 31, 32, 33, 96, 255, 257, 1023, 1025}) {
    CAPTURE(lanes);
    const test::Vector<Space, int> wrong(space, "wrong", 7);
    rf::parallel_for(
        space, "moments", rf::Teams(7, lanes), REFRAIN_LAMBDA(const typename Space::Team& team) {
          const auto n = static_cast<int>(300 * team.index());
          const Moments total = team.reduce(n, rf::Sum<Moments>{}, [&](int i, Moments& sum) {
            for (int k = 0; k < 9; ++k) sum.powers[k] += i + k;
          });
          for (int k = 0; k < 9; ++k)
            if (total.powers[k] != n * (n - 1) / 2 + n * k) wrong(team.index()) = 1;
        });
    CHECK(download(space, wrong) == std::vector(7, 0));
  }
}

TEST_CASE_TEMPLATE("each team has scratch memory of its own", Space, ALL_SPACES) {
  const Space space = test::each_variant<Space>();
  for (const int lanes : {1, 4, 31, 33, 255, 257, 1024})
    for (const Index teams : {0, 1, 67}) check_reversal(space, teams, lanes, 301);
  check_reversal(space, 20'001, 2, 5);
  check_reversal(space, 3, 2, 0);
  check_reversal(space, 5, 64, 10'000);  // near the 48 KiB that every GPU has
}

TEST_CASE_TEMPLATE("threads may each run teams on a queue of their own", Space, ALL_SPACES) {
  const auto count_wrong = [](int teams) {
    const Space space(typename Space::Options{});
    int wrong = 0;
    for (int call = 0; call < 200; ++call) {
      int total = 0;
      rf::parallel_reduce(space, "count", rf::Teams(teams, 64).with_scratch<int>(1),
                          CountBytes<Space>{}, total);
      wrong += total != 200 * teams + teams * (teams - 1) / 2;
    }
    return wrong;
  };
  std::future<int> other = std::async(std::launch::async, count_wrong, 5);
  CHECK(count_wrong(3) == 0);
  CHECK(other.get() == 0);
}

namespace small {

/// Sums the first `index` numbers twice: in a loop that is shared out by hand, and by `for_each`.
template <class Space>
struct Triangle {
  test::Vector<Space, Index> by_hand;

  template <class... Total>
  REFRAIN_FUNCTION void operator()(const typename Space::Team& team, Total&... total) const {
    Index own = 0;
    for (Index k = team.lane(); k < team.index(); k += team.size()) own += k;
    by_hand(team.index()) = team.reduce(rf::Sum<Index>{}, own);
    team.for_each(team.index(), [&]([[maybe_unused]] Index k) { ((total += k), ...); });
  }
};

}  // namespace small

TEST_CASE_TEMPLATE("small teams mean what others do, and threads join their own values", Space,
                   ALL_SPACES) {
  const Space space;
  constexpr Index teams = 70;
  std::vector<Index> expected(teams);
  for (Index i = 0; i < teams; ++i) expected[i] = i * (i - 1) / 2;
  const auto check = [&](const auto& policy) {
    const small::Triangle<Space> body{{space, "by hand", teams}};
    rf::parallel_for(space, "loop", policy, body);
    CHECK(download(space, body.by_hand) == expected);
    Index total = 0;
    rf::parallel_reduce(space, "reduction", policy, body, total);
    CHECK(total == teams * (teams - 1) * (teams - 2) / 6);
  };
  for (const int threads : {1, 5, 100}) check(rf::SmallTeams(teams, threads));
  check(rf::Teams(teams, 12, 4));
}
