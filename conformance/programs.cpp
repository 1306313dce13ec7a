#include "program_shapes.hpp"

using rf::repeat_while;
using rf::run_if;
using rf::sequence;
using test::check_against_default;
using test::HashHasBit;
using test::InnerGoesOn;
using test::OuterGoesOn;

TEST_CASE_TEMPLATE("the default lowering means what while, if and a block mean", Space,
                   ALL_SPACES) {
  const Space space;
  const Index n = 301;
  const test::Playground<Space> p(space, n, 9);
  auto a = test::download(space, p.a), b = test::download(space, p.b);
  test::State s = p.state.get();
  while (s.outer < s.passes) {
    while (InnerGoesOn{}(s)) {
      test::Word sum = 0;
      for (Index i = 0; i < n; ++i) sum += b[i] ^= a[(i + n / 2) % n];
      test::AbsorbAndCountInner{}(s, sum);
      if (HashHasBit{3}(s))
        for (Index i = 0; i < n; ++i) a[i] = 3 * a[i] + b[n - 1 - i] + s.hash;
    }
    test::CountOuter{}(s);
  }

  rf::detail::drive_from_host(
      space, p.state.data(),
      repeat_while(OuterGoesOn{},
                   repeat_while(InnerGoesOn{}, p.fold(), run_if(HashHasBit{3}, p.mix())),
                   p.count()));
  CHECK(p.state.get() == s);
  CHECK(test::download(space, p.a) == a);
  CHECK(test::download(space, p.b) == b);
}

TEST_CASE_TEMPLATE("a block of steps of every kind", Space, ALL_SPACES) {
  check_against_default(test::each_variant<Space>(), [](const auto& p) {
    return sequence(p.mix(), sequence(p.gather(), sequence(), p.count()), p.mix(),
                    p.gather_and_sum(), p.fold());
  });
}

TEST_CASE_TEMPLATE("a pass runs to its end though its condition fails midway", Space, ALL_SPACES) {
  check_against_default(test::each_variant<Space>(), [](const auto& p) {
    return repeat_while(OuterGoesOn{}, p.count(), p.fold(), p.mix());
  });
}

TEST_CASE_TEMPLATE("loops follow one another and nest", Space, ALL_SPACES) {
  check_against_default(test::each_variant<Space>(), [](const auto& p) {
    const auto inner = repeat_while(InnerGoesOn{}, p.mix(), p.fold());
    return sequence(repeat_while(OuterGoesOn{}, inner, inner, p.count()), inner, p.mix());
  });
}

TEST_CASE_TEMPLATE("branches nest, follow one another and latch their conditions", Space,
                   ALL_SPACES) {
  check_against_default(test::each_variant<Space>(), [](const auto& p) {
    return repeat_while(
        OuterGoesOn{}, p.count(),
        run_if(HashHasBit{2}, p.fold(), p.mix(), run_if(HashHasBit{4}, p.fold()), p.mix()),
        run_if(HashHasBit{1}), run_if(HashHasBit{5}, p.gather_and_sum()));
  });
}

TEST_CASE_TEMPLATE("a branch holds a loop", Space, ALL_SPACES) {
  check_against_default(test::each_variant<Space>(), [](const auto& p) {
    return repeat_while(OuterGoesOn{}, p.mix(),
                        run_if(HashHasBit{2}, repeat_while(InnerGoesOn{}, p.fold()), p.mix()),
                        p.count());
  });
}

TEST_CASE_TEMPLATE("recordings are steps, and may hold programs of their own", Space, ALL_SPACES) {
  check_against_default(test::each_variant<Space>(), [](const auto& p) {
    const test::Scalar<Space, test::State> own(p.space, "own state");
    const rf::Recording nothing = rf::record(p.space, "nothing", [] {});
    const rf::Recording copy =
        rf::record(p.space, "copy", [&] { rf::deep_copy(p.space, p.b, p.a); });
    const rf::Recording looping = rf::record(p.space, "looping", [&] {
      own.set({.passes = 2});
      rf::run(p.space, own, repeat_while(OuterGoesOn{}, p.count(), p.fold(), p.mix()));
    });
    return sequence(looping,
                    repeat_while(OuterGoesOn{}, p.fold(), run_if(HashHasBit{2}, copy, p.mix()),
                                 run_if(HashHasBit{3}, nothing), p.count(), looping),
                    p.fold());
  });
}

TEST_CASE_TEMPLATE("a program may be empty, or change only its State", Space, ALL_SPACES) {
  const Space space = test::each_variant<Space>();
  check_against_default(space, [](const auto&) { return sequence(); });
  check_against_default(space,
                        [](const auto& p) { return repeat_while(OuterGoesOn{}, p.count()); });
}

TEST_CASE_TEMPLATE("a program of lambdas resumes from its State", Space, ALL_SPACES) {
  using test::State;
  const Space space = test::each_variant<Space>();
  const Index n = 5000;
  const test::Vector<Space, Index> x(space, "x", n);
  const test::Scalar<Space, State> state(space, "state");
  for (const int limit : {0, 1, 5, 32}) {
    rf::run(space, state,
            repeat_while(
                REFRAIN_LAMBDA(const State& s) { return s.outer < limit; },
                rf::for_step(
                    "add", n, REFRAIN_LAMBDA(Index i, const State& s) { x(i) += s.outer; }),
                rf::reduce_step(
                    "sum", n, rf::Sum<Index>{},
                    REFRAIN_LAMBDA(Index i, const State&, Index& sum) { sum += x(i); },
                    REFRAIN_LAMBDA(State & s, Index sum) {
                      s.hash = static_cast<test::Word>(sum);
                      ++s.outer;
                    })));
    CHECK(state.get().outer == limit);
    CHECK(static_cast<Index>(state.get().hash) == n * limit * (limit - 1) / 2);
  }
}
