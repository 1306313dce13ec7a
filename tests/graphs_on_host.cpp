#include <future>
#include <optional>

#include "counting_space.hpp"
#include "graph_support.hpp"

using test::has_branches;

TEST_CASE("branches that share a hidden workspace run in order") {
  const rf::OpenMP space;
  const int first = 0, second = 0;
  const auto using_workspace = [&](const int& workspace) {
    return rf::record(space, "product", [&] {
      rf::detail::submit_native(space.queue(), "call", [] {}, {.workspace = &workspace});
    });
  };
  const auto side_by_side = [&](const rf::Recording& a, const rf::Recording& b) {
    return has_branches(rf::record(space, "both", [&] {
      rf::concurrently(space, [&] { a.launch(), a.launch(); }, [&] { b.launch(); });
    }));
  };
  CHECK(side_by_side(using_workspace(first), using_workspace(second)));
  CHECK_FALSE(side_by_side(using_workspace(first), using_workspace(first)));
}

TEST_CASE("Views shared by the bodies of several threads are freed once, with the last copy") {
  const test::Counting counted;
  std::optional shared = test::Vector<test::Counting, int>(counted, "shared", 1);
  const auto copy_about = [](std::vector<test::Vector<test::Counting, int>> copies) {
    const test::Deferring space(rf::OpenMP::Options{});
    rf::StaticGraph graph(space);
    for (int call = 0; call < 2000; ++call)
      graph([&] {
        copies.insert(copies.end(), 2, copies.front());
        copies.pop_back();
      });
    return copies.back();
  };
  std::vector<std::future<test::Vector<test::Counting, int>>> threads(3);
  for (auto& thread : threads)
    thread = std::async(std::launch::async, copy_about, std::vector{*shared});
  shared.reset();
  for (auto& thread : threads) shared = thread.get();
  threads.clear();

  rf::StaticGraph{test::Deferring{}}([&] {
    shared.reset();
    CHECK(counted.queue().bytes_held == sizeof(int));
  });
  CHECK(counted.queue().bytes_held == 0);
}
