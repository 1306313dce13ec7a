// The vector level, scans and broadcasts in a team, and scratch of any size. Each body means what
// it does on a team of one, so plain loops give the answers.

#include "affine_maps.hpp"
#include "graph_support.hpp"

namespace {

const std::vector<rf::Teams> team_shapes{
    {5, 1, 8}, {5, 4, 4}, {40, 3, 32}, {5, 7, 5}, {5, 48}, {3, rf::auto_size, 16}, {2, 64, 100}};

/// Adds to the kernel's total, and to that of a `reduce`, at every level.
template <class Team>
struct AddAtEachLevel {
  REFRAIN_FUNCTION void operator()(const Team& team, Index& total) const {
    team.single([](Index& shared) { shared += 1; }, total);
    team.single([&] { team.for_each(3, [&](int) { total += 10; }); });
    const auto [inner, most] = team.reduce(
        11, rf::Reducers(rf::Sum<Index>{}, rf::Max<int>{}), [&](int i, Index& sum, int& top) {
          total += 100;
          team.single([](Index& shared) { shared += 1; }, sum);
          team.single([&] { total += 1000, sum += 10; });
          team.for_each(i, [&](int j) {
            top = rf::Max<int>::join(top, j);
            team.for_each(2, [&](int) { total += 10'000, sum += 100; });
          });
          sum += team.reduce(37, rf::Sum<Index>{}, [](int j, Index& part) { part += j; });
        });
    total += 1'000'000 * (inner + most);
  }
};

/// A thread writes its row of scratch, and reads it backwards with no barrier. It claims a place
/// for the row, and scans the row into it.
template <class Space>
struct ClaimAndScan {
  static constexpr int rows = 6, length = 45;
  rf::View<test::Map**, typename Space::Memory> out;
  test::Vector<Space, int> claimed;

  REFRAIN_FUNCTION static test::Map map_at(int k) { return {2U * k + 3U, k + 1U}; }

  REFRAIN_FUNCTION void operator()(const typename Space::Team& team) const {
    const auto maps = team.template scratch<test::Map>(rows, length);
    team.for_each(rows, [&, this](int row) {
      team.for_each(length, [&](int k) { maps(row, k) = map_at(length - 1 - k); });
      int place = -1;
      team.single([&, this](int& found) { found = rf::atomic_add(&claimed(0), 1); }, place);
      const test::Map all =
          team.scan(length, test::Compose{}, [&, this](int k, test::Map& so_far, bool final) {
            if (final) out(place, k) = so_far;
            so_far = test::Compose::join(so_far, maps(row, length - 1 - k));
          });
      team.single([&, this] { out(place, length) = all; });
    });
  }
};

/// The whole team claims a place, and scans into it.
template <class Space>
struct ScanAsTeam {
  static constexpr int length = 333;
  rf::View<test::Map**, typename Space::Memory> out;
  test::Vector<Space, int> claimed;

  REFRAIN_FUNCTION void operator()(const typename Space::Team& team) const {
    Index place = -1;
    team.single([&, this](Index& found) { found = rf::atomic_add(&claimed(0), 1); }, place);
    const auto add = [](Index k, test::Map& map) {
      map = test::Compose::join(map, ClaimAndScan<Space>::map_at(static_cast<int>(k)));
    };
    const auto store = [&, this](Index k, const test::Map& before) { out(place, k) = before; };
    const test::Map all = team.scan(length, test::Compose{}, rf::exclusive(add, store));
    team.single([&, this] { out(place, length) = all; });
  }
};

template <class Body, class Space>
void check_scanned_rows(const Space& space, const Body& body) {
  const auto out = rf::create_mirror_view_and_copy(space, body.out);
  Index wrong = 0;
  test::Map expected = test::Compose::identity();
  for (int k = 0; k <= Body::length; ++k) {
    for (Index row = 0; row < out.extent(0); ++row) wrong += out(row, k) != expected;
    expected = test::Compose::join(expected, ClaimAndScan<Space>::map_at(k));
  }
  CHECK(wrong == 0);
  CHECK(test::download(space, body.claimed)[0] == out.extent(0));
}

/// Fills its scratch, and counts what it finds there afterwards.
template <class Team>
struct UseVastScratch {
  static constexpr Index length = 70'000;

  REFRAIN_FUNCTION void operator()(const Team& team, Index& found) const {
    const auto room = team.template scratch<Index>(length);
    team.for_each(length, [&](Index k) { room(k) = team.index() + k; });
    team.barrier();
    team.for_each(length,
                  [&](Index k) { found += room(length - 1 - k) == team.index() + length - 1 - k; });
  }
};

struct KeepTotal {
  REFRAIN_FUNCTION void operator()(Index& state, Index total) const { state = total; }
};

}  // namespace

TEST_CASE_TEMPLATE("what is added at any level counts as on a team of one", Space, ALL_SPACES) {
  constexpr Index inner = 11 * (1 + 10 + 666) + 55 * 2 * 100;
  constexpr Index each = 1 + 30 + 11 * 1100 + 55 * 2 * 10'000 + 1'000'000 * (inner + 9);
  const Space space = test::each_variant<Space>();
  const AddAtEachLevel<typename Space::Team> body;
  const test::Scalar<Space, Index> state(space, "state");
  for (const rf::Teams& teams : team_shapes) {
    Index total = 0;
    rf::parallel_reduce(space, "levels", teams, body, total);
    CHECK(total == teams.count * each);
    rf::run(space, state, rf::reduce_step("levels", teams, rf::Sum<Index>{}, body, KeepTotal{}));
    CHECK(state.get() == teams.count * each);
  }
  CHECK_ERROR(std::ignore = rf::for_step("none", rf::Teams(1, 1, 0), body),
              "the vector length must be at least 1, not 0");
}

TEST_CASE_TEMPLATE("threads and teams scan in order, and hear what a single found", Space,
                   ALL_SPACES) {
  using ByThread = ClaimAndScan<Space>;
  using ByTeam = ScanAsTeam<Space>;
  const Space space = test::each_variant<Space>();
  for (const rf::Teams& teams : team_shapes) {
    const ByThread by_thread{{space, "rows", teams.count * ByThread::rows, ByThread::length + 1},
                             {space, "claimed", 1}};
    const ByTeam by_team{{space, "rows", teams.count, ByTeam::length + 1}, {space, "claimed", 1}};
    rf::run(
        space, test::Scalar<Space, int>(space, "state"),
        rf::sequence(rf::for_step("by thread",
                                  teams.with_scratch<test::Map>(ByThread::rows * ByThread::length),
                                  by_thread),
                     rf::for_step("by team", teams, by_team)));
    check_scanned_rows(space, by_thread);
    check_scanned_rows(space, by_team);
  }
}

TEST_CASE_TEMPLATE("scratch may be larger than any shared memory", Space, ALL_SPACES) {
  using Body = UseVastScratch<typename Space::Team>;
  const Space space = test::each_brisk_variant<Space>();
  const test::Scalar<Space, Index> state(space, "state");
  for (const rf::Teams size :
       {rf::Teams(3, 8), rf::Teams(Space::Memory::host_accessible ||
                                           rf::detail::CheckingMemory<typename Space::Memory>
                                       ? 9
                                       : 3000,
                                   96)}) {
    const rf::Teams teams = size.with_scratch<Index>(Body::length);
    Index found = 0;
    rf::parallel_reduce(space, "vast", teams, Body{}, found);
    CHECK(found == teams.count * Body::length);
    rf::run(space, state, rf::reduce_step("vast", teams, rf::Sum<Index>{}, Body{}, KeepTotal{}));
    CHECK(state.get() == found);
  }
}
