// Programs that reach their State through its Scalar, and memory from their control flow.

#include "graph_support.hpp"

namespace {

template <class Memory>
struct AddState {
  rf::Scalar<int, Memory> state, sum;
  REFRAIN_FUNCTION void operator()(Index) const { sum() += state(); }
  REFRAIN_FUNCTION void operator()(Index i, const int&) const { (*this)(i); }
};

/// Ends a loop in its third pass, from a body.
template <class Memory>
struct EndLoop {
  rf::Scalar<int, Memory> state;
  REFRAIN_FUNCTION void operator()(Index i, const int& passes) const {
    if (i == 0 && passes == 3) state() = 50;
  }
  REFRAIN_FUNCTION void operator()(Index i, const int& passes, int&) const { (*this)(i, passes); }
  REFRAIN_FUNCTION void operator()(int&, int) const {}
};

/// Logs each pass from an update, and takes the loop's condition and length from memory.
template <class Memory>
struct Meddling {
  rf::View<int*, Memory> cells;
  static constexpr int log = 0, visits = 1, length = 2;

  struct Update {
    rf::View<int*, Memory> cells;
    REFRAIN_FUNCTION void operator()(int& passes) const { cells(log) += ++passes; }
    REFRAIN_FUNCTION void operator()(int& passes, int total) const {
      cells(log) += 100 * passes;
      cells(length) = total / 2;
    }
  };
  struct Length {
    rf::View<int*, Memory> cells;
    REFRAIN_FUNCTION Index operator()(const int&) const { return cells(length); }
  };
  struct GoesOn {
    rf::View<int*, Memory> cells;
    int limit;
    REFRAIN_FUNCTION bool operator()(const int&) const { return cells(visits) < limit; }
  };

  REFRAIN_FUNCTION void operator()(Index, const int&, int& count) const { ++count; }
  /// It changes what the length and the condition read.
  REFRAIN_FUNCTION void operator()(Index, const int&) const {
    rf::atomic_add(&cells(visits), 1);
    rf::atomic_add(&cells(length), -1);
  }
};

}  // namespace

TEST_CASE_TEMPLATE("a step that looks at the State's Scalar finds the running State", Space,
                   ALL_SPACES) {
  const Space space = test::each_variant<Space>();
  const AddState<typename Space::Memory> add{{space, "state"}, {space, "sum"}};
  const auto sum_after = [&](const auto& step) {
    add.state.set(0);
    add.sum.set(0);
    rf::run(space, add.state,
            rf::repeat_while(test::Below{3}, rf::update_step("next", test::Increment{}), step));
    return add.sum.get();
  };
  const auto recorded = [&](const std::function<void()>& body) {
    return rf::record(space, "step", body);
  };
  const auto add_by_kernel = [&] { rf::parallel_for(space, "add", 1, add); };
  CHECK(sum_after(rf::for_step("add", 1, add)) == 6);
  CHECK(sum_after(recorded(add_by_kernel)) == 6);
  CHECK(sum_after(recorded([&] {
          rf::host_task(space, "add", [&] { add.sum.set(add.sum.get() + add.state.get()); });
        })) == 6);
  CHECK(sum_after(recorded([&] { add_by_kernel(), add.state.set(50); })) == 1);
  CHECK(add.state.get() == 50);
}

TEST_CASE_TEMPLATE("a body may set the State through its Scalar", Space, ALL_SPACES) {
  const Space space = test::each_variant<Space>();
  const EndLoop<typename Space::Memory> end{{space, "state"}};
  const auto last_state = [&](const auto& step) {
    end.state.set(0);
    rf::run(space, end.state,
            rf::repeat_while(test::Below{9}, rf::update_step("next", test::Increment{}), step));
    return end.state.get();
  };
  const auto plain = rf::for_step("end", 5000, end);
  CHECK(last_state(plain) == 50);
  CHECK(last_state(rf::sequence(rf::record(space, "idle", [] {}), plain)) == 50);
  CHECK(last_state(rf::reduce_step("end", 5000, rf::Sum<int>{}, end, end)) == 50);
}

TEST_CASE_TEMPLATE("an update that writes memory does so once, or is an error", Space, ALL_SPACES) {
  using Body = Meddling<typename Space::Memory>;
  const Space space = test::each_variant<Space>();
  for (const int n : {100, 5000, 200'000}) {
    CAPTURE(n);
    const Body body{{space, "cells", 3}};
    const typename Body::Update update{body.cells};
    const test::Scalar<Space, int> passes(space, "passes");
    const auto program = rf::repeat_while(
        typename Body::GoesOn{body.cells, 3 * n / 2}, rf::update_step("log", update),
        rf::reduce_step("count", n, rf::Sum<int>{}, body, update),
        rf::for_step("visit", rf::up_to(n, typename Body::Length{body.cells}), body));
    if (!Space::Memory::host_accessible && rf::plan(space, passes, program).lowering == "host") {
      CHECK_ERROR(rf::run(space, passes, program), R"(View "cells")");
      continue;
    }
    rf::run(space, passes, program);
    CHECK(test::download(space, body.cells) == std::vector{606, 3 * n / 2, 0});
    CHECK(passes.get() == 3);
  }
}
