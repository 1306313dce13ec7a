// What the Checked space must let pass, and how it defers.

#include <array>
#include <cstring>

#include "support.hpp"

using rf::Checked;
using test::download;
using Numbers = test::Vector<Checked, int>;

TEST_CASE_TEMPLATE("work waits for a fence, and an error drops what was queued after it", Space,
                   Checked) {
  const Space space({.trials = false}), other({.trials = false});
  const Numbers x(space, "x", 1);
  const auto add = [&](Index at) { rf::parallel_for(space, "add", 1, [=](Index) { ++x(at); }); };
  add(0);
  CHECK(download(other, x)[0] == 0);
  space.fence();
  CHECK(download(other, x)[0] == 1);

  add(1);
  for (int k = 0; k < 3000; ++k) add(0);
  CHECK_ERROR(space.fence(), "out of bounds");
  add(0);
  CHECK(download(space, x)[0] == 2);
}

TEST_CASE_TEMPLATE("teams have the lanes of a GPU, and indices come out of order", Space, Checked) {
  const Space space;
  const Numbers order(space, "order", 100);
  const test::Scalar<Space, int> next(space, "next");
  rf::parallel_for(space, "order", 100,
                   [=](Index i) { order(i) = rf::atomic_add(next.data(), 1); });
  CHECK_FALSE(std::ranges::is_sorted(download(space, order)));
  for (const auto& [asked, granted] :
       {std::pair{1, 1}, {3, 4}, {33, 64}, {100, 128}, {2000, 1024}}) {
    int lanes = 0;
    rf::parallel_reduce(
        space, "lanes", rf::Teams(1, asked),
        [](const Checked::Team& team, int& sum) { sum += team.size(); }, lanes);
    CHECK(lanes == granted);
  }
}

TEST_CASE_TEMPLATE("trials change nothing that a correct kernel does", Space, Checked) {
  struct Padded {
    char tag;
    double value;
  };
  const Space space;
  const Numbers x(space, "x", 50);
  const test::Scalar<Space, int> flag(space, "flag");
  const test::Scalar<Space, std::uintptr_t> number(space, "number");
  const test::Vector<Space, Padded> padded(space, "padded", 50);
  const auto table = test::upload(space, std::vector{std::array{x.data()}});
  const auto like_an_address = reinterpret_cast<std::uintptr_t>(&space);

  rf::parallel_for(space, "through a table", 50, [=](Index i) { ++table(0)[0][i]; });
  rf::parallel_for(space, "one flag", 50, [=](Index) { flag() = 1; });
  rf::parallel_for(space, "a number", 1, [=](Index) { number() = like_an_address; });
  rf::parallel_for(space, "padding", 50, [=](Index i) {
    static unsigned char rubbish = 0;
    std::memset(&padded(i), ++rubbish, sizeof(Padded));
    padded(i).tag = 'a';
    padded(i).value = 2;
  });
  CHECK(download(space, x) == std::vector(50, 1));
  CHECK(flag.get() == 1);
  CHECK(number.get() == like_an_address);
  CHECK(download(space, padded).back().value == 2);
}

TEST_CASE_TEMPLATE("without trials a kernel runs once, and bounds are still checked", Space,
                   Checked) {
  const Space space({.trials = false});
  const Numbers x(space, "x", 5);
  int calls = 0;
  rf::parallel_for(space, "count", 5, [&](Index) { ++calls; });
  rf::parallel_for(space, "beyond", 6, [=](Index i) { x(i) = 1; });
  CHECK_ERROR(space.fence(), "out of bounds");
  CHECK(calls == 5);
}

TEST_CASE_TEMPLATE("what no GPU could do is refused", Space, Checked) {
  const Space space({.trials = false});
  const auto use_scratch = [](const Checked::Team& team) { team.scratch<double>(3); };
  rf::parallel_for(space, "greedy", rf::Teams(1, 8).with_scratch<double>(2), use_scratch);
  CHECK_ERROR(space.fence(), R"(kernel "greedy": scratch: the team has asked for 24 bytes)");
  rf::parallel_for(space, "outer", 1,
                   [&](Index) { rf::parallel_for(space, "in", 1, [](Index) {}); });
  CHECK_ERROR(space.fence(), R"(kernel "outer": parallel_for "in": a kernel cannot queue work)");
  rf::parallel_for(space, "outer", 1, [&](Index) { Numbers(space, "new", 1); });
  CHECK_ERROR(space.fence(), "a kernel cannot allocate");
}

TEST_CASE_TEMPLATE("a struct may be stored with a part that was never set", Space, Checked) {
  struct Hits {
    int count, ids[40];
  };
  const Space space;
  const test::Vector<Space, Hits> lists(space, "lists", 50);
  rf::parallel_for(space, "find", 50, [=](Index i) {
    Hits hits;
    hits.count = 0;
    for (int id = 0; id < 40; ++id)
      if ((id + 1) % (i + 1) == 0) hits.ids[hits.count++] = id;
    lists(i) = hits;
  });
  CHECK(download(space, lists)[9].count == 4);
}

TEST_CASE_TEMPLATE("a View may be dropped while another queue has yet to copy it", Space, Checked) {
  for (const bool trials : {true, false}) {
    const Space owner({.trials = trials}), copier({.trials = trials});
    const Numbers target(copier, "target", 3);
    {
      const Numbers source(owner, "source", 3);
      rf::deep_copy(copier, source, 7);
      rf::deep_copy(copier, target, source);
    }
    CHECK(download(copier, target)[2] == 7);
  }
}
