#include <future>
#include <optional>
#include <stdexcept>

#include "graph_support.hpp"

using test::AddUp, test::Axpy, test::Below, test::download, test::Increment;

TEST_CASE_TEMPLATE("recording runs nothing, and each launch runs all in order", Space, ALL_SPACES) {
  const Space space;
  const Index n = 1000;
  const test::Vector<Space, int> x(space, "x", n), y(space, "y", n), z(space, "z", n);
  const test::Scalar<Space, int> sum(space, "sum"), mark(space, "mark");
  const rf::Recording step = rf::record(space, "step", [&] {
    rf::deep_copy(space, x, 3);
    rf::parallel_for(space, "axpy", n, Axpy<Space>{2, x, y});
    rf::deep_copy(space, z, y);
    rf::parallel_reduce(space, "sum", n, AddUp<Space>{z}, sum);
    mark.set(9);
  });
  CHECK(step.label() == "step");
  CHECK(download(space, x) == std::vector<int>(n, 0));
  CHECK(mark.get() == 0);
  for (int launches = 1; launches <= 3; ++launches) {
    step.launch();
    CHECK(sum.get() == 6 * n * launches);
  }
  CHECK(mark.get() == 9);
}

TEST_CASE_TEMPLATE("captured values are frozen, and what varies goes in a Scalar", Space,
                   ALL_SPACES) {
  const Space space;
  int a = 2;
  auto x = test::upload(space, std::vector{1, 2});
  const test::Vector<Space, int> y(space, "y", 2);
  const test::Scalar<Space, int> shift(space, "shift");
  const rf::Recording step = rf::record(space, "step", [&] {
    rf::parallel_for(space, "scale", 2, REFRAIN_LAMBDA(Index i) { y(i) = a * x(i) + shift(); });
  });
  a = 5;
  x = test::upload(space, std::vector{7, 7});  // only the recording now holds the first x
  const auto litter = test::upload(space, std::vector{-1, -1});
  shift.set(100);
  step.launch();
  CHECK(download(space, y) == std::vector{102, 104});
  CHECK(a == 5);
}

TEST_CASE_TEMPLATE("recordings hold programs and other recordings, or nothing", Space, ALL_SPACES) {
  const Space space = test::each_variant<Space>();
  const auto x = test::upload(space, std::vector{1});
  const test::Vector<Space, int> y(space, "y", 1);
  const test::Scalar<Space, int> count(space, "count");
  const rf::Recording empty = rf::record(space, "empty", [] {});
  const rf::Recording outer = rf::record(space, "outer", [&] {
    const rf::Recording inner = rf::record(space, "inner", [&] {
      count.set(0);
      rf::run(space, count, rf::repeat_while(Below{37}, rf::update_step("count", Increment{})));
      rf::parallel_for(space, "axpy", 1, Axpy<Space>{1, x, y});
    });
    inner.launch();
    empty.launch();
    inner.launch();
  });
  empty.launch();
  CHECK(count.get() == 0);
  outer.launch();
  outer.launch();
  CHECK(count.get() == 37);
  CHECK(download(space, y) == std::vector{4});
}

TEST_CASE_TEMPLATE("waiting, allocating and using another queue name themselves in a recording",
                   Space, ALL_SPACES) {
  const Space space, other(typename Space::Options{});
  const test::Vector<Space, int> x(space, "x", 4);
  const auto mirror = rf::create_mirror_view(x);
  const test::Scalar<Space, int> total(space, "total");
  const rf::Recording elsewhere = rf::record(other, "elsewhere", [] {});
  int sum = 0;
  const auto recording = [&](const std::function<void()>& body) {
    rf::record(space, "step", body);
  };
  CHECK_ERROR(recording([&] { space.fence(); }), R"(fence: not allowed while recording "step")");
  CHECK_ERROR(recording([&] { total.get(); }), R"(Scalar::get "total": not allowed)");
  CHECK_ERROR(recording([&] { rf::deep_copy(space, mirror, x); }), R"(deep_copy "x": not allowed)");
  CHECK_ERROR(recording([&] { rf::deep_copy(space, x, mirror); }), "Host memory");
  CHECK_ERROR(recording([&] { rf::parallel_reduce(space, "sum", 4, AddUp<Space>{x}, sum); }),
              "reduce into a Scalar");
  CHECK_ERROR(recording([&] { test::Vector<Space, int>(other, "new", 1); }),
              R"(View "new": not allowed while recording "step" because it uses another)");
  CHECK_ERROR(recording([&] { rf::parallel_for(other, "axpy", 4, Axpy<Space>{1, x, x}); }),
              R"(parallel_for "axpy": not allowed while recording "step" because it uses another)");
  CHECK_ERROR(recording([&] { elsewhere.launch(); }), "another queue");
  CHECK_ERROR(rf::run(space, total, elsewhere), "recorded on another queue");

  rf::deep_copy(space, x, 2);
  rf::parallel_reduce(space, "sum", 4, AddUp<Space>{x}, sum);
  CHECK(sum == 8);
}

TEST_CASE_TEMPLATE("a recording survives destruction and exceptions in its body", Space,
                   ALL_SPACES) {
  const Space space;
  const test::Scalar<Space, int> mark(space, "mark");
  std::optional doomed_view = test::Vector<Space, int>(space, "doomed", 100);
  std::optional doomed =
      rf::record(space, "doomed", [&] { rf::deep_copy(space, *doomed_view, 1); });
  doomed->launch();
  const rf::Recording kept = rf::record(space, "kept", [&] {
    doomed.reset();
    doomed_view.reset();
    mark.set(1);
  });
  const auto throwing = [&] {
    mark.set(2);
    throw std::domain_error("the user's own");
  };
  CHECK_THROWS_AS(rf::record(space, "throws", throwing), std::domain_error);
  CHECK(mark.get() == 0);
  kept.launch();
  CHECK(mark.get() == 1);
}

TEST_CASE_TEMPLATE("one thread records while another allocates and frees on its own queue", Space,
                   ALL_SPACES) {
  constexpr int rounds = 40, kernels = 50;
  auto other = std::async(std::launch::async, [] {
    const Space space(typename Space::Options{});
    int total = 0;
    for (int round = 0; round < 10 * rounds; ++round)
      total += test::Scalar<Space, int>(space, "passing", 1).get();
    return total;
  });
  const Space space(typename Space::Options{});
  const auto x = test::upload(space, std::vector{1});
  const test::Vector<Space, int> y(space, "y", 1);
  for (int round = 0; round < rounds; ++round)
    rf::record(space, "chain", [&] {
      for (int k = 0; k < kernels; ++k) rf::parallel_for(space, "axpy", 1, Axpy<Space>{1, x, y});
    }).launch();
  CHECK(download(space, y) == std::vector{rounds * kernels});
  CHECK(other.get() == 10 * rounds);
}
