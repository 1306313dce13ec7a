// Programs that only a GPU lowers in a way of their own: in tiles, with a vast State, or kept.

#include "large_state.hpp"

namespace {

constexpr rf::Lowering lowerings[] = {rf::Lowering::graph, rf::Lowering::fused,
                                      rf::Lowering::automatic};

struct AddPlace {
  rf::View<int***, rf::CudaMemory> u;
  REFRAIN_FUNCTION void operator()(Index i, Index j, Index k, int pass) const {
    u(i, j, k) += static_cast<int>(i + 2 * j + 3 * k) + pass;
  }
};

struct CountMisplaced {
  rf::View<int***, rf::CudaMemory> u;
  REFRAIN_FUNCTION void operator()(Index i, Index j, Index k, int& wrong) const {
    const bool inside = i > 0 && j > 1 && k > 2;
    wrong += u(i, j, k) != (inside ? 3 * (i + 2 * j + 3 * k) + 3 : 0);
  }
};

struct Numbering {
  rf::View<int*, rf::CudaMemory> x;
  REFRAIN_FUNCTION void operator()(Index i, Index& before, bool final) const {
    if (final) x(i) = before == i ? 1 : 0;
    ++before;
  }
};

struct KeepTotal {
  REFRAIN_FUNCTION void operator()(Index& state, Index total) const { state = total; }
  REFRAIN_FUNCTION Index operator()(Index state) const { return state; }
};

}  // namespace

TEST_CASE_TEMPLATE("a step in tiles visits each point once, in every lowering", Space,
                   rf::CudaGraph) {
  for (const rf::Lowering lowering : lowerings) {
    for (const Index depth : {80, 250}) {
      const Space space({.lowering = lowering});
      const rf::View<int***, rf::CudaMemory> u(space, "u", 126, 125, depth);
      const test::Scalar<Space, int> pass(space, "pass");
      const auto program = rf::repeat_while(
          test::Below{3},
          rf::for_step("add", rf::MDRange({1, 2, 3}, {126, 125, depth}), AddPlace{u}),
          rf::update_step("count", test::Increment{}));
      rf::run(space, pass, program);
      int wrong = -1;
      rf::parallel_reduce(space, "check", rf::MDRange(126, 125, depth), CountMisplaced{u}, wrong);
      CHECK(wrong == 0);
      if (lowering == rf::Lowering::automatic)
        CHECK((rf::plan(space, pass, program).lowering == "fused") == (depth == 80));
    }
  }
}

TEST_CASE_TEMPLATE("a scan_step of several launches stops where its length says" *
                       doctest::test_suite("huge"),
                   Space, rf::CudaGraph) {
  constexpr Index bound = 200'000'000;
  const rf::View<int*, rf::CudaMemory> x(Space{}, "x", bound);
  for (const rf::Lowering lowering : lowerings) {
    for (const Index length : {Index{5000}, bound - 77}) {
      const Space space({.lowering = lowering});
      const test::Scalar<Space, Index> state(space, "length", length);
      rf::deep_copy(space, x, 0);
      rf::run(space, state,
              rf::scan_step("number", rf::up_to(bound, KeepTotal{}), rf::Sum<Index>{}, Numbering{x},
                            KeepTotal{}));
      int right = 0;
      rf::parallel_reduce(space, "check", bound, test::AddUp<Space>{x}, right);
      CHECK(right == length);
      CHECK(state.get() == length);
    }
  }
}

TEST_CASE_TEMPLATE("a State too large for shared memory is still fused", Space, rf::CudaGraph) {
  for (const rf::Lowering lowering : lowerings)
    test::check_large_state<15'000>(Space({.lowering = lowering}));
}

TEST_CASE_TEMPLATE("a second run builds no graph, and a kept graph keeps no View", Space,
                   rf::CudaGraph) {
  const Space space(typename Space::Options{});
  const test::Scalar<Space, int> pass(space, "pass");
  const auto captures = std::make_shared<int>(0);
  {
    const test::Pair<Space> p(space);
    const rf::Recording step = rf::record(space, "step", [&] {
      rf::native(space, "add", [=](const Space&) {
        ++*captures;
        p.add(1);
      });
    });
    const auto program =
        rf::repeat_while(test::Below{2}, step, rf::update_step("count", test::Increment{}));
    rf::run(space, pass, program);
    const int at_first = *captures;
    pass.set(0);
    rf::run(space, pass, program);
    CHECK(p.value() == 4);
    CHECK(*captures == at_first);
  }
  CHECK(captures.use_count() == 1);
}

TEST_CASE_TEMPLATE("programs that a host kernel runs do not share a graph", Space, rf::CudaGraph) {
  const Space space({.lowering = rf::Lowering::graph});
  const test::Scalar<Space, int> pass(space, "pass");
  const auto count_to = [](int end) {
    return rf::repeat_while(test::Below{end}, rf::update_step("count", test::Increment{}));
  };
  const auto first = count_to(2), second = count_to(5);
  rf::parallel_for(rf::OpenMP{}, "drive", 1, [&](Index) {
    rf::run(space, pass, first);
    rf::run(space, pass, second);
  });
  CHECK(pass.get() == 5);
  rf::run(space, pass, count_to(7));
  CHECK(pass.get() == 7);
}
