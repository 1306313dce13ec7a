// Nested team code means what it does on a team of one.

#include <climits>
#include <random>

#include "program_shapes.hpp"

using test::download;

namespace {

using test::Word;

/// A statement of generated code. Its `children` statements follow `first_child`.
struct Statement {
  enum Kind : unsigned char { add, for_each, reduce, single, barrier };

  int kind;
  /// How long its loop is, and which of the totals around it it adds to.
  int length, total;
  int first_child, children;
};

constexpr int deepest = 3;

/// Statement 0 holds the body.
std::vector<Statement> random_code(std::mt19937& random) {
  const auto below = [&](int bound) { return static_cast<int>(random() % bound); };
  std::vector<Statement> code{{Statement::single, 0, 0, 0, 0}};
  std::vector<int> depths{0};
  for (std::size_t k = 0; k < code.size(); ++k) {
    if (code[k].kind == Statement::add || code[k].kind == Statement::barrier) continue;
    const int depth = depths[k];
    code[k].first_child = static_cast<int>(code.size());
    code[k].children = 1 + below(depth == 0 ? 4 : 2);
    for (int child = code[k].children; child > 0; --child) {
      const int kind = depth == deepest ? Statement::add : below(5);
      code.push_back({kind, below(depth == 0 ? 70 : 5), below(deepest + 1), 0, 0});
      depths.push_back(depth + 1);
    }
  }
  return code;
}

/// Runs the statements. What each adds depends on the whole path to it.
template <class Memory>
struct Interpreter {
  rf::View<const Statement*, Memory> code;
  rf::View<Word*, Memory> visits;

  /// The kernel's total, and those of the reductions that the statement is in.
  struct Totals {
    Word* of[deepest + 1];
    int count;
  };

  template <int depth, class Team>
  REFRAIN_FUNCTION void run(const Team& team, const Statement& parent, Word path,
                            const Totals& totals) const {
    if constexpr (depth > 0) rf::atomic_add(&visits(path % visits.size()), path);
    for (int k = parent.first_child; k < parent.first_child + parent.children; ++k) {
      const Statement s = code(k);
      const Word here = path * 1'000'003 + k;
      Word& total = *totals.of[s.total % totals.count];
      if (s.kind == Statement::add) total += here;
      if (s.kind == Statement::barrier) team.barrier();
      if constexpr (depth < deepest) {
        if (s.kind == Statement::for_each)  // with a copy of the team
          team.for_each(s.length,
                        [=, this](int i) { run<depth + 1>(team, s, here * 71 + i, totals); });
        if (s.kind == Statement::single)
          team.single([&, this] { run<depth + 1>(team, s, here, totals); });
        if (s.kind == Statement::reduce) {
          const Word inner = team.reduce(s.length, rf::Sum<Word>{}, [&, this](int i, Word& part) {
            Totals more = totals;
            more.of[more.count++] = &part;
            run<depth + 1>(team, s, here * 71 + i, more);
          });
          total += 3 * inner;
        }
      }
    }
  }

  template <class Team>
  REFRAIN_FUNCTION void operator()(const Team& team, const Word& seed, Word& sum) const {
    run<0>(team, code(0), seed + team.index(), {{&sum}, 1});
  }
};

struct Keep {
  template <class T>
  REFRAIN_FUNCTION void operator()(T& state, const T& total) const {
    state = total;
  }
};

/// The visits, and then the total.
template <class Space>
std::vector<Word> interpret(const Space& space, const std::vector<Statement>& code,
                            rf::Teams teams) {
  const Interpreter<typename Space::Memory> body{test::upload(space, code), {space, "visits", 61}};
  const test::Scalar<Space, Word> state(space, "state", 7);
  rf::run(space, state, rf::reduce_step("interpret", teams, rf::Sum<Word>{}, body, Keep{}));
  std::vector<Word> outcome = download(space, body.visits);
  outcome.push_back(state.get());
  return outcome;
}

template <class Team>
struct AddEverywhere {
  REFRAIN_FUNCTION void operator()(const Team& team, double& sum) const {
    sum += team.reduce(64, rf::Sum<double>{}, [&](int, double& own) { own += 1; });
    team.for_each(200, [&](int) { sum += 1; });
    team.single([&] { sum += 1000; });
    sum += 10'000;
  }
  REFRAIN_FUNCTION void operator()(const Team& team, rf::Located<int>& least) const {
    team.for_each(200, [&](int k) {
      least = rf::MinLoc<int>::join(least, {(k - 77) * (k - 77) + 5, 200 * team.index() + k});
    });
  }
};

template <class Team, class Memory>
struct FillTile {
  rf::View<int**, Memory> tile;
  rf::View<int*, Memory> sums;

  REFRAIN_FUNCTION void operator()(const Team& team) const {
    team.for_each(32, [&](int i) {
      team.for_each(32, [&](int j) { tile(i, j) = 1; });
      team.barrier();
      sums(i) = team.reduce(32, rf::Sum<int>{}, [&](int j, int& sum) { sum += i * tile(i, j); });
      team.single([&] { sums(i) += 1; });
    });
  }
};

template <class Team>
struct CountAtTheEnds {
  template <class I>
  REFRAIN_FUNCTION static int count(const Team& team, I begin, I end, int& calls) {
    team.for_each(begin, end, [&](I) { ++calls; });
    return team.reduce(begin, end, rf::Sum<int>{}, [](I, int& own) { ++own; });
  }

  REFRAIN_FUNCTION void operator()(const Team& team, int& calls) const {
    const int reduced = count(team, INT_MAX - 100, INT_MAX, calls) +
                        count(team, INT_MIN, INT_MIN + 3, calls) +
                        count(team, UINT_MAX - 20, UINT_MAX, calls) + count(team, 0U, 2U, calls) +
                        count(team, LLONG_MAX - 5, LLONG_MAX, calls) + count(team, 9, 4, calls);
    calls += 1000 * reduced;
  }
};

/// Each lane takes whole rows.
template <class Team, class Matrix, class Memory>
struct RowsInALoop {
  Matrix a;
  rf::View<double*, Memory> x, y;

  REFRAIN_FUNCTION void operator()(const Team& team) const {
    team.for_each(a.rows(), [&](Index i) { y(i) = a.times(team, i, x); });
  }
};

}  // namespace

TEST_CASE_TEMPLATE("a team may add to a reduction inside and outside its loops", Space,
                   ALL_SPACES) {
  const Space space;
  const AddEverywhere<typename Space::Team> body;
  for (const int lanes : {1, 4, 32, 96, 128}) {
    CAPTURE(lanes);
    double total = 0;
    rf::parallel_reduce(space, "add", rf::Teams(10, lanes), body, total);
    CHECK(total == 112'640);
    rf::Located<int> least{};
    rf::parallel_reduce(space, "find", rf::Teams(10, lanes), rf::MinLoc<int>{}, body, least);
    CHECK(least.value == 5);
    CHECK(least.index == 77);
  }
}

TEST_CASE_TEMPLATE("what is inside a team's loop belongs to one lane", Space, ALL_SPACES) {
  using Team = typename Space::Team;
  using Memory = typename Space::Memory;
  const Space space;
  for (const int lanes : {8, 32, 64}) {
    const FillTile<Team, Memory> body{{space, "tile", 32, 32}, {space, "sums", 32}};
    rf::parallel_for(space, "tile", rf::Teams(1, lanes), body);
    std::vector<int> expected(32);
    for (int i = 0; i < 32; ++i) expected[i] = 32 * i + 1;
    CHECK(download(space, body.sums) == expected);
  }

  const rf::SparseMatrix<double, Memory> a(space, rf::tridiagonal(40));
  const RowsInALoop<Team, rf::SparseMatrix<double, Memory>, Memory> rows{
      a, test::upload(space, std::vector(40, 1.0)), {space, "y", 40}};
  rf::parallel_for(space, "rows", rf::Teams(1, 4), rows);
  std::vector<double> sums(40);
  sums.front() = sums.back() = 1;
  CHECK(download(space, rows.y) == sums);
}

TEST_CASE_TEMPLATE("a team's loop may reach the ends of its index's type", Space, ALL_SPACES) {
  for (const int lanes : {1, 32, 256}) {
    int calls = 0;
    rf::parallel_reduce(Space{}, "ends", rf::Teams(1, lanes),
                        CountAtTheEnds<typename Space::Team>{}, calls);
    CHECK(calls == 130 * 1001);
  }
}

TEST_CASE_TEMPLATE("generated nested team code gives OpenMP's result", Space, ALL_SPACES) {
  const Space space = test::each_variant<Space>();
  std::mt19937 random(2026);
  for (int trial = 0; trial < 60; ++trial) {
    CAPTURE(trial);
    const std::vector<Statement> code = random_code(random);
    const rf::Teams teams(1 + trial % 7, std::array{2, 8, 32, 33, 96}[trial % 5]);
    CHECK(interpret(space, code, teams) == interpret(rf::OpenMP({.threads = 1}), code, teams));
  }
}
