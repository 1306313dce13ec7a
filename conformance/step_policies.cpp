// Every policy in a program's steps, with a fixed extent and with one that depends on the State.

#include "program_shapes.hpp"

using test::check_against_default;
using test::download;
using test::OuterGoesOn;
using test::State;
using test::Word;

namespace {

/// From 0 to `most`, and often either.
struct SomeLength {
  Index most;
  REFRAIN_FUNCTION Index operator()(const State& s) const {
    const auto drawn = static_cast<Index>((s.hash >> 3) % static_cast<Word>(most + 1));
    return s.outer % 4 == 1 ? 0 : s.outer % 4 == 2 ? most : drawn;
  }
};

/// A body over indices, over points in rows of 3.
template <class Body>
struct InThrees {
  Body body;
  template <class... Rest>
  REFRAIN_FUNCTION void operator()(Index i, Index j, Rest&&... rest) const {
    body(3 * i + j, rest...);
  }
};
template <class Body>
InThrees(Body) -> InThrees<Body>;

/// Each team adds a run of `a`, reversed through its scratch, to the same run of `b`.
template <class Space>
struct AddReversed {
  static constexpr int run = 50;
  test::Vector<Space, Word> a, b;

  REFRAIN_FUNCTION Word add(const typename Space::Team& team, const State& s) const {
    const Index first = team.index() * run;
    const auto copy = team.template scratch<Word>(run);
    team.for_each(run, [&](int k) { copy(k) = a(first + k); });
    team.barrier();
    return team.reduce(run, rf::Sum<Word>{}, [&](int k, Word& sum) {
      sum += b(first + k) += copy(run - 1 - k) + s.hash;
    });
  }
  REFRAIN_FUNCTION void operator()(const typename Space::Team& team, const State& s) const {
    add(team, s);
  }
  REFRAIN_FUNCTION void operator()(const typename Space::Team& team, const State& s,
                                   Word& sum) const {
    sum += add(team, s);
  }
};

struct Length {
  REFRAIN_FUNCTION Index operator()(const State& s) const { return s.passes; }
};
struct CountOne {
  REFRAIN_FUNCTION void operator()(Index, const State&, int& count) const { ++count; }
};
struct KeepCount {
  REFRAIN_FUNCTION void operator()(State& s, int count) const { s.inner = count; }
};

}  // namespace

TEST_CASE_TEMPLATE("steps take a Range and an MDRange, whole or up to a length", Space,
                   ALL_SPACES) {
  check_against_default(test::each_variant<Space>(), [](const auto& p) {
    const test::Mix<Space> mix{p.a, p.b};
    const test::Fold<Space> fold{p.a, p.b};
    const rf::Range range(p.n / 3, p.n);
    const rf::MDRange box(p.n / 3, 3);
    return rf::repeat_while(
        OuterGoesOn{}, rf::for_step("box", box, InThrees{mix}),
        rf::reduce_step("some of a range", rf::up_to(range, SomeLength{p.n - p.n / 3}),
                        rf::Sum<Word>{}, fold, test::Absorb{}),
        rf::for_step("some of an extent", rf::up_to(p.n, SomeLength{p.n}), mix),
        rf::reduce_step("some of a box", rf::up_to(box, SomeLength{p.n / 3}), rf::Sum<Word>{},
                        InThrees{fold}, test::Absorb{}),
        p.count());
  });
}

TEST_CASE_TEMPLATE("steps take teams of different sizes, with scratch", Space, ALL_SPACES) {
  check_against_default(test::each_variant<Space>(), [](const auto& p) {
    const AddReversed<Space> forth{p.a, p.b}, back{p.b, p.a};
    const Index count = p.n / forth.run;
    const auto teams = [&](int lanes) {
      return rf::Teams(count, lanes).with_scratch<Word>(forth.run);
    };
    return rf::repeat_while(
        OuterGoesOn{}, rf::for_step("narrow", teams(4), forth), p.mix(),
        rf::reduce_step("wide", rf::up_to(teams(96), SomeLength{count}), rf::Sum<Word>{}, back,
                        test::Absorb{}),
        rf::for_step("another width", rf::up_to(teams(64), SomeLength{count}), forth), p.count());
  });
}

TEST_CASE_TEMPLATE("up_to runs as many indices as the State says, and refuses too many", Space,
                   ALL_SPACES) {
  const Space space = test::each_variant<Space>();
  const test::Scalar<Space, State> state(space, "state");
  const auto count_up_to = [&](int length) {
    state.set({.inner = -1, .passes = length});
    rf::run(space, state,
            rf::reduce_step("count", rf::up_to(300'007, Length{}), rf::Sum<int>{}, CountOne{},
                            KeepCount{}));
    return state.get().inner;
  };
  CHECK_ERROR(count_up_to(300'008), "up_to must be between 0 and 300007, not 300008");
  CHECK_ERROR(count_up_to(-1), "up_to must be between 0 and 300007, not -1");
  for (const Index n : test::sizes) CHECK(count_up_to(static_cast<int>(n)) == n);
}

TEST_CASE_TEMPLATE("a recorded scan is a step", Space, ALL_SPACES) {
  const Space space = test::each_variant<Space>();
  const Index n = 9001;
  const test::Vector<Space, Index> x(space, "x", n);
  rf::deep_copy(space, x, 1);
  const auto body = rf::inclusive(
      REFRAIN_LAMBDA(Index i, Index & sum) { sum += x(i); },
      REFRAIN_LAMBDA(Index i, Index sum) { x(i) = sum; });
  const rf::Recording scan = rf::record(
      space, "scan", [&] { rf::parallel_scan(space, "scan", n, rf::Sum<Index>{}, body); });
  rf::run(space, test::Scalar<Space, State>(space, "state", {.passes = 3}),
          rf::repeat_while(OuterGoesOn{}, scan, rf::update_step("count", test::CountOuter{})));
  CHECK(download(space, x).back() == n * (n + 1) * (n + 2) / 6);
}
