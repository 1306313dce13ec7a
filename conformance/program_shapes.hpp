#pragma once

// Programs of many shapes over unsigned integers, so that every lowering must match exactly. Steps
// read what distant threads wrote in the step before, so a missing barrier changes the result.

#include <cstdint>
#include <random>

#include "support.hpp"

namespace test {

using Word = std::uint64_t;

struct State {
  Word hash = 1;
  int outer = 0, inner = 0;
  /// How often the outer loops go round.
  int passes = 0;

  friend bool operator==(const State&, const State&) = default;
};

/// a_i = 3 a_i + b_{n - 1 - i} + hash
template <class Space>
struct Mix {
  Vector<Space, Word> a, b;
  REFRAIN_FUNCTION void operator()(Index i, const State& s) const {
    a(i) = 3 * a(i) + b(a.size() - 1 - i) + s.hash;
  }
};

/// b_i = b_i xor a_{i + n / 2}, and their sum.
template <class Space>
struct Fold {
  Vector<Space, Word> a, b;
  REFRAIN_FUNCTION void operator()(Index i, const State&, Word& sum) const {
    sum += b(i) ^= a((i + a.size() / 2) % a.size());
  }
};

/// b_i = b_i + the next seven entries of a, shared among a team.
template <class Space>
struct Gather {
  Vector<Space, Word> a, b;
  REFRAIN_FUNCTION void operator()(const typename Space::Team& team, const State& s) const {
    const Index i = team.index();
    const Word near = team.reduce(Index{7}, rf::Sum<Word>{},
                                  [&](Index k, Word& sum) { sum += a((i + k) % a.size()); });
    team.single([&] { b(i) += near + s.hash; });
  }
  REFRAIN_FUNCTION void operator()(const typename Space::Team& team, const State& s,
                                   Word& sum) const {
    (*this)(team, s);
    if (team.lane() == 0) sum += b(team.index());
  }
};

struct Absorb {
  REFRAIN_FUNCTION void operator()(State& s, Word sum) const { s.hash = s.hash * 31 + (sum >> 7); }
};
struct AbsorbAndCountInner {
  REFRAIN_FUNCTION void operator()(State& s, Word sum) const {
    Absorb{}(s, sum);
    ++s.inner;
  }
};
struct CountOuter {
  REFRAIN_FUNCTION void operator()(State& s) const {
    s = {s.hash * 5 + 1, s.outer + 1, 0, s.passes};
  }
};

struct OuterGoesOn {
  REFRAIN_FUNCTION bool operator()(const State& s) const { return s.outer < s.passes; }
};
/// The inner loop runs 0, 1, 8 and 27 times on successive outer passes.
struct InnerGoesOn {
  REFRAIN_FUNCTION bool operator()(const State& s) const {
    const int turn = s.outer % 4;
    return s.inner < turn * turn * turn;
  }
};
struct HashHasBit {
  int bit;
  REFRAIN_FUNCTION bool operator()(const State& s) const { return (s.hash >> bit & 1) != 0; }
};

/// Seeded data, and the steps that work on it.
template <class Space>
struct Playground {
  Playground(const Space& where, Index size, int passes)
      : space(where), n(size), state(where, "state", State{.passes = passes}) {
    std::mt19937_64 random(static_cast<Word>(size + passes));
    std::vector<Word> values(size);
    for (Vector<Space, Word>* view : {&a, &b}) {
      for (Word& value : values) value = random();
      *view = upload(where, values);
    }
  }

  auto mix() const { return rf::for_step("mix", n, Mix<Space>{a, b}); }
  auto fold() const {
    return rf::reduce_step("fold", n, rf::Sum<Word>{}, Fold<Space>{a, b}, AbsorbAndCountInner{});
  }
  auto gather() const { return rf::for_step("gather", rf::Teams(n, 4), Gather<Space>{a, b}); }
  auto gather_and_sum() const {
    return rf::reduce_step("gather and sum", rf::Teams(n / 2, 2), rf::Sum<Word>{},
                           Gather<Space>{a, b}, Absorb{});
  }
  static auto count() { return rf::update_step("count", CountOuter{}); }

  Space space;
  Index n;
  Scalar<Space, State> state;
  Vector<Space, Word> a, b;
};

/// Checks that the space's own lowering of `shape(playground)` gives the default lowering's result.
template <class Space, class Shape>
void check_against_default(const Space& space, const Shape& shape) {
  // On an H100 these are one block, one cluster and a grid, in which threads take several indices.
  for (const auto& [n, passes] : std::initializer_list<std::pair<Index, int>>{{0, 3},
                                                                              {1, 1},
                                                                              {33, 0},
                                                                              {33, 41},
                                                                              {250, 10},
                                                                              {2001, 0},
                                                                              {2001, 11},
                                                                              {17'003, 1},
                                                                              {140'001, 3}}) {
    const std::string which = std::to_string(n) + " indices, " + std::to_string(passes) + " passes";
    CAPTURE(which);
    const Playground<Space> expected(space, n, passes), actual(space, n, passes);
    rf::detail::drive_from_host(space, expected.state.data(), rf::sequence(shape(expected)));
    rf::run(space, actual.state, shape(actual));
    CHECK(actual.state.get() == expected.state.get());
    CHECK(download(space, actual.a) == download(space, expected.a));
    CHECK(download(space, actual.b) == download(space, expected.b));
  }
}

}  // namespace test
