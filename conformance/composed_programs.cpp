// Bodies without a State, independent steps, scans as steps, large States and modules.

#include "affine_maps.hpp"
#include "large_state.hpp"

namespace composed {

using test::Below, test::Compose, test::download, test::Increment, test::Map, test::Word;

/// Each adds to every entry of its own row of `rows`, by its own kind of policy.
template <class Space>
struct AddToRow {
  rf::View<Word**, typename Space::Memory> rows;
  int row;

  REFRAIN_FUNCTION void operator()(Index i) const { rows(row, i) += i + 1; }
};
template <class Space>
struct AddToRowInThrees : AddToRow<Space> {
  REFRAIN_FUNCTION void operator()(Index i, Index j, int pass) const {
    this->rows(this->row, 3 * i + j) += 3 * i + j + pass;
  }
};
template <class Space>
struct AddToRowByTeams : AddToRow<Space> {
  int run;
  REFRAIN_FUNCTION void operator()(const typename Space::Team& team) const {
    const auto held = team.template scratch<Word>(run);
    team.for_each(run, [&, this](int k) { held(run - 1 - k) = team.index() * run + k + 1; });
    team.barrier();
    team.for_each(run, [&, this](int k) {
      this->rows(this->row, team.index() * run + k) += held(run - 1 - k);
    });
  }
};

struct Pass {
  REFRAIN_FUNCTION Index operator()(int pass) const { return pass; }
};

struct Chain {
  Map total{3, 5};
  Index length = 0;
  int pass = 0;

  REFRAIN_FUNCTION Map at(Index i) const {
    return {static_cast<Word>(2 * i + 3), static_cast<Word>(i) + total.shift};
  }
  REFRAIN_FUNCTION void end_pass(const Map& all) { *this = {all, length * 2 / 3, pass + 1}; }
};

/// As a function in another source file would give it.
template <class Space>
rf::Recording add_passes(const Space& space, const test::Scalar<Space, int>& pass,
                         const test::Vector<Space, int>& x) {
  return rf::record(space, "module", [&] {
    const test::Vector<Space, int> extra(space, "extra", x.size());
    rf::parallel_for(
        space, "read the State", x.size(), REFRAIN_LAMBDA(Index i) { extra(i) += pass(); });
    rf::run(space, pass,
            rf::sequence(
                rf::for_step(
                    "add", x.size(), REFRAIN_LAMBDA(Index i, int now) { x(i) += extra(i) * now; }),
                rf::update_step("count", REFRAIN_LAMBDA(int& now) { ++now; })));
  });
}

}  // namespace composed

TEST_CASE_TEMPLATE("a pattern's body is a step's, marked or not", Space, ALL_SPACES) {
  const auto space = test::each_variant<Space>();
  for (const Index n : {100, 1500, 5000}) {
    const test::Pair<Space> p(space, n);
    const test::Scalar<Space, int> total(space, "total");
    const test::Axpy<Space> add{1, p.x, p.y};
    const auto keep = REFRAIN_LAMBDA(int& state, int sum) { state += sum; };
    const auto y = p.y;
    rf::run(space, total,
            rf::sequence(
                rf::for_step("light", n, rf::light(add)),
                rf::reduce_step("sum", n, rf::Sum<int>{}, rf::light(test::AddUp<Space>{y}), keep)));
    rf::run(
        space, total,
        rf::reduce_step("costly", n, rf::Sum<int>{},
                        rf::costly(REFRAIN_LAMBDA(Index i, int& sum) { sum += y(i) *= 3; }), keep));
    rf::parallel_for(space, "costly", n, rf::costly(add));
    CHECK(total.get() == 4 * n);
    CHECK(test::download(space, y) == std::vector(n, 4));
  }
}

TEST_CASE_TEMPLATE("independent steps of any policy each run once a pass", Space, ALL_SPACES) {
  using namespace composed;
  const auto space = test::each_brisk_variant<Space>();
  for (const Index n : {30, 330, 30'030}) {
    const rf::View<Word**, typename Space::Memory> rows(space, "rows", 7, n);
    const auto row = [&](int k) { return AddToRow<Space>{rows, k}; };
    const auto by_teams = [&](int k, int run, int lanes) {
      return rf::for_step("teams", rf::Teams(n / run, lanes).with_scratch<Word>(run),
                          AddToRowByTeams<Space>{row(k), run});
    };
    const auto twice = rf::for_step("twice", n, row(6));
    const auto steps = rf::independent(
        rf::for_step("all", n, row(0)), rf::for_step("none", 0, row(0)),
        rf::independent(
            rf::for_step("points", rf::MDRange(n / 3, 3), AddToRowInThrees<Space>{row(1)}),
            by_teams(2, 30, 64)),
        by_teams(3, 5, 4), rf::for_step("some", rf::up_to(n, Pass{}), row(4)),
        rf::sequence(twice, twice), rf::for_step("last", n, row(5)));
    const test::Scalar<Space, int> pass(space, "pass");
    rf::run(space, pass, rf::repeat_while(Below{3}, rf::update_step("count", Increment{}), steps));

    const auto got = rf::create_mirror_view(rows);
    rf::deep_copy(space, got, rows);
    Index wrong = 0;
    for (Index i = 0; i < n; ++i) {
      const Index passes[] = {3, 3, 3, 3, std::max<Index>(3 - i, 0), 3, 6};
      for (int k = 0; k < 7; ++k)
        wrong += got(k, i) != static_cast<Word>(passes[k] * (i + 1) + (k == 1 ? 3 : 0));
    }
    CHECK(wrong == 0);
    CHECK(pass.get() == 3);
  }
}

TEST_CASE_TEMPLATE("a scan_step keeps its order, reads the State and gives its total", Space,
                   ALL_SPACES) {
  using namespace composed;
  const auto space = test::each_brisk_variant<Space>();
  for (const Index n : {0, 1, 33, 129, 1025, 70'001}) {
    const test::Vector<Space, Map> before(space, "before", n + 2), through(space, "through", n + 2);
    const auto policy =
        rf::up_to(rf::Range(2, n + 2), REFRAIN_LAMBDA(const Chain& s) { return s.length; });
    const auto add = REFRAIN_LAMBDA(Index i, const Chain& s, Map& all) {
      all = Compose::join(all, s.at(i));
    };
    const auto whole = REFRAIN_LAMBDA(Index i, const Chain& s, Map& all, bool final) {
      if (final) before(i) = all;
      all = Compose::join(all, s.at(i));
    };
    const auto store = REFRAIN_LAMBDA(Index i, const Map& all) { through(i) = all; };
    const auto goes_on = REFRAIN_LAMBDA(const Chain& s) { return s.pass < 3; };
    const auto end_pass = REFRAIN_LAMBDA(Chain & s, const Map& all) { s.end_pass(all); };
    Chain chain{.length = n};
    const test::Scalar<Space, Chain> state(space, "chain", chain);
    rf::run(space, state,
            rf::repeat_while(goes_on,
                             rf::scan_step("split", policy, Compose{}, rf::inclusive(add, store)),
                             rf::scan_step("whole", policy, Compose{}, whole, end_pass)));

    std::vector<Map> expected_before(n + 2), expected_through(n + 2);
    while (chain.pass < 3) {
      Map all = Compose::identity();
      for (Index i = 2; i < 2 + chain.length; ++i) {
        expected_before[i] = all;
        expected_through[i] = all = Compose::join(all, chain.at(i));
      }
      chain.end_pass(all);
    }
    CHECK(download(space, before) == expected_before);
    CHECK(download(space, through) == expected_through);
    CHECK(state.get().total == chain.total);
  }
}

TEST_CASE_TEMPLATE("a State of ten kilobytes is read and updated", Space, ALL_SPACES) {
  test::check_large_state<2500>(test::each_brisk_variant<Space>());
}

template <class State, class Space>
void check_steady_state(const Space& space) {
  const test::Scalar<Space, State> state(space, "table", {.pass = 7});
  const test::Vector<Space, int> seen(space, "seen", 2);
  const auto set = REFRAIN_LAMBDA(Index, const State& s) {
    ++state().pass;
    seen(0) = s.pass;
  };
  const auto look = REFRAIN_LAMBDA(Index, const State& s) { seen(1) = s.pass; };
  rf::run(space, state,
          rf::independent(rf::for_step("set", 1, set), rf::for_step("look", 1, look)));
  CHECK(test::download(space, seen) == std::vector{7, 8});
}

TEST_CASE_TEMPLATE("a body that sets the State is still handed the one from before its step", Space,
                   ALL_SPACES) {
  const auto space = test::each_variant<Space>();
  check_steady_state<test::Table<1>>(space);
  check_steady_state<test::Table<600>>(space);
}

TEST_CASE_TEMPLATE("a module reads and changes the State of its caller's loop", Space, ALL_SPACES) {
  const auto space = test::each_variant<Space>();
  const test::Scalar<Space, int> pass(space, "pass");
  const test::Vector<Space, int> x(space, "x", 300);
  const auto loop = rf::repeat_while(test::Below{4}, composed::add_passes(space, pass, x));
  for (const int runs : {1, 2}) {
    pass.set(0);
    rf::run(space, pass, loop);
    CHECK(test::download(space, x) == std::vector(300, runs * (1 + 4 + 9)));
  }
}

TEST_CASE_TEMPLATE("programs of one form each run with their own values", Space, ALL_SPACES) {
  const auto space = test::each_variant<Space>();
  const test::Pair<Space> p(space);
  const test::Scalar<Space, int> first(space, "first"), second(space, "second");
  const auto adding = [&](int a, int passes) {
    return rf::repeat_while(test::Below{passes},
                            rf::for_step("add", 3, test::Axpy<Space>{a, p.x, p.y}),
                            rf::update_step("count", test::Increment{}));
  };
  const auto kept = adding(1000, 2);
  for (int a = 1; a <= 4; ++a) {
    for (const auto& state : {first, second, first}) {
      state.set(0);
      rf::run(space, state, kept);
    }
    first.set(0);
    rf::run(space, first, adding(a, a));
  }
  CHECK(p.value() == 4 * 6000 + 1 + 4 + 9 + 16);
  CHECK(second.get() == 2);
}
