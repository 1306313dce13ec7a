// Mistakes that show only when a kernel is launched or run. Each is an error, and the space goes
// on.

#include <climits>
#include <future>

#include "graph_support.hpp"

namespace {

/// It fits any pattern or step over one index.
template <class I>
struct TakesIndexAs {
  REFRAIN_FUNCTION void operator()(I) const {}
  REFRAIN_FUNCTION void operator()(I, int& count) const { ++count; }
  REFRAIN_FUNCTION void operator()(I, int& count, bool) const { ++count; }
  REFRAIN_FUNCTION void operator()(I, int& count, long&) const { ++count; }
  REFRAIN_FUNCTION void operator()(I, const double&) const {}
};

template <class Array>
struct TakesArray {
  REFRAIN_FUNCTION void operator()(int, const Array&) const {}
};

struct NarrowsItsLast {
  REFRAIN_FUNCTION void operator()(Index, Index, int) const {}
};

enum class Mistake : std::uint8_t { too_much_scratch, scratch_in_a_loop, narrow_index, narrow_end };

/// Makes its mistake in every third team.
template <class Team>
struct Mistaken {
  Mistake mistake;

  REFRAIN_FUNCTION void operator()(const Team& team) const {
    if (team.index() % 3 != 0) return;
    if (mistake == Mistake::narrow_index) {
      team.for_each(Index{INT_MAX} - 5, Index{INT_MAX} + 5, [](int) {});
    } else if (mistake == Mistake::narrow_end) {
      team.for_each(Index{1} << 32, 10, [&](Index) { team.template scratch<char>(1); });  // empty
      team.for_each(Index{-1}, std::size_t{3}, [](Index) {});
    } else if (mistake == Mistake::scratch_in_a_loop) {
      team.single([&] { team.template scratch<char>(1)(0) = 1; });
    } else {
      const auto room = team.template scratch<double>(40'000);
      team.for_each(room.size(), [&](Index k) { room(k) = 1; });
      team.barrier();
    }
  }
  REFRAIN_FUNCTION void operator()(const Team& team, int& count) const { (*this)(team), ++count; }
  REFRAIN_FUNCTION void operator()(const Team& team, const int&, int& count) const {
    (*this)(team, count);
  }
};

/// The first four leave each thread with a share of its own.
enum class Adding : std::uint8_t {
  in_strides,
  before_a_loop,
  after_a_reduce,
  without_size,
  in_a_loop,
  in_single,
  on_thread_0,
  before_asking,
};

/// It has floats and padding.
struct Tally {
  double sum = 0;
  bool any = false;

  REFRAIN_FUNCTION Tally(double value = 0) : sum(value), any(value != 0) {}
  REFRAIN_FUNCTION explicit operator double() const { return sum; }
  REFRAIN_FUNCTION friend Tally operator+(const Tally& a, const Tally& b) { return a.sum + b.sum; }
};

/// Adds 32 for each team.
template <class Team, class T>
struct ByHand {
  Adding adding;

  REFRAIN_FUNCTION void operator()(const Team& team, T& total) const {
    const auto add = [&](double share) { total = total + T(share); };
    if (adding == Adding::before_asking) add(32);
    const int lane = team.lane();
    if (adding == Adding::after_a_reduce) team.reduce(rf::Sum<int>{}, lane);
    if (adding < Adding::without_size)
      for (int k = lane; k < 32; k += team.size()) add(1);
    if (adding == Adding::without_size) add(32 + lane);
    if (adding == Adding::before_a_loop) team.for_each(5, [](int) {});
    if (adding == Adding::in_a_loop) team.for_each(32, [&](int) { add(1); });
    if (adding == Adding::in_single) team.single([&] { add(32); });
    if (adding == Adding::on_thread_0 && lane == 0) add(32);
  }
};

template <class Team>
struct TellSize {
  REFRAIN_FUNCTION void operator()(const Team& team, int& size) const { size = team.size(); }
};

struct CountPass {
  REFRAIN_FUNCTION void operator()(int& passes, int) const { ++passes; }
};

}  // namespace

TEST_CASE_TEMPLATE("a body's index must hold its range", Space, ALL_SPACES) {
  const Space space;
  const rf::Range beyond(Index{INT_MAX} - 500, Index{INT_MAX} + 501),
      within(INT_MAX - 500, Index{INT_MAX} + 1);
  const TakesIndexAs<int> narrow;
  const std::string complaint =
      R"("narrow": its index is a 32-bit integer that cannot hold 2147484147)";
  int count = 0;
  const test::Scalar<Space, double> state(space, "state");
  CHECK_ERROR(rf::parallel_for(space, "narrow", beyond, narrow), complaint);
  CHECK_ERROR(rf::parallel_for(space, "narrow", rf::MDRange(1, 1, beyond), NarrowsItsLast{}),
              complaint);
  CHECK_ERROR(rf::parallel_reduce(space, "narrow", beyond, narrow, count), complaint);
  long other = 0;
  CHECK_ERROR(rf::parallel_reduce(space, "narrow", beyond, narrow, count, other), complaint);
  using Memory = typename Space::Memory;
  const test::Vector<Space, int> bins(space, "bins", 1);
  CHECK_ERROR(
      rf::parallel_reduce(space, "narrow", beyond, TakesArray<rf::Partials<int, Memory>>{}, bins),
      complaint);
  CHECK_ERROR(rf::run(space, state,
                      rf::scatter_step(space, "narrow", beyond,
                                       TakesArray<rf::Scatter<int*, Memory>>{}, bins)),
              complaint);
  CHECK_ERROR(rf::parallel_scan(space, "narrow", beyond, narrow, count), complaint);
  CHECK_ERROR(rf::run(space, state, rf::for_step("narrow", beyond, narrow)), complaint);
  CHECK_ERROR(rf::parallel_for(space, "sign", rf::Range(-1, 1), TakesIndexAs<std::size_t>{}),
              "64-bit integer that cannot hold -1; take an rf::Index");
  CHECK_ERROR(rf::parallel_for(space, "lambda", 40'000, REFRAIN_LAMBDA(short){}),
              "16-bit integer that cannot hold 39999");
  rf::parallel_for(space, "first index", rf::MDRange(beyond, 1, 1), NarrowsItsLast{});
  rf::parallel_reduce(space, "fits", within, narrow, count);
  CHECK(count == 501);
}

TEST_CASE_TEMPLATE("a team's mistake is an error, and the space goes on", Space, ALL_SPACES) {
  const Space space = test::each_variant<Space>();
  const test::Pair<Space> p(space, 10'000);
  const test::Scalar<Space, int> passes(space, "passes");
  const std::pair<Mistake, std::string> mistakes[] = {
      {Mistake::too_much_scratch, "asked for 320000 bytes in all, but 256 were reserved"},
      {Mistake::scratch_in_a_loop, "asked for inside for_each, reduce or single"},
      {Mistake::narrow_index, "32-bit integer that cannot hold 2147483651"},
      {Mistake::narrow_end, "cannot hold its beginning, -1"}};
  for (const auto& entry : mistakes)
    for (const rf::Teams size : {rf::Teams(4, 8), rf::Teams(100, 64), rf::Teams(2000, 32)}) {
      const Mistaken<typename Space::Team> body{entry.first};
      const rf::Teams teams = size.with_scratch<float>(64);
      const auto check_throws = [&](const std::function<void()>& work) {
        CHECK_ERROR((work(), space.fence()), entry.second);
        int sum = 0;
        rf::parallel_reduce(space, "sum", p.x.size(), test::AddUp<Space>{p.x}, sum);
        CHECK(sum == 10'000);
      };
      check_throws([&] { rf::parallel_for(space, "mistaken", teams, body); });
      check_throws([&] { rf::parallel_reduce(space, "mistaken", teams, body, passes); });
      check_throws([&] {
        passes.set(0);
        rf::run(
            space, passes,
            rf::repeat_while(test::Below{100}, rf::reduce_step("mistaken", teams, rf::Sum<int>{},
                                                               body, CountPass{})));
      });
    }
  passes.set(0);
  rf::run(space, passes,
          rf::repeat_while(test::Below{5}, rf::update_step("count", test::Increment{})));
  CHECK(passes.get() == 5);
}

TEST_CASE_TEMPLATE("a thread's mistake reaches it, and any whose work it spoils", Space,
                   ALL_SPACES) {
  const Space space(typename Space::Options{});
  const test::Pair<Space> p(space);
  const auto fails = [](const std::function<void()>& work) {
    try {
      work();
      return false;
    } catch (const rf::Error&) {
      return true;
    }
  };
  const Mistaken<typename Space::Team> body{Mistake::scratch_in_a_loop};
  const bool at_once = fails([&] { rf::parallel_for(space, "mistaken", rf::Teams(1, 8), body); });
  const auto other = [&] { CHECK(fails([&] { p.add(1), CHECK(p.value() == 1); }) != at_once); };
  std::async(std::launch::async, other).get();
  CHECK(fails([&] { space.fence(); }) != at_once);
  CHECK(!fails([&] { space.fence(); }));
}

TEST_CASE_TEMPLATE("a sum that lanes share out by hand is right, or an error", Space, ALL_SPACES) {
  const Space space = test::each_variant<Space>();
  const rf::Teams teams(20, 32);
  int lanes = 0;
  rf::parallel_reduce(space, "lanes", teams, rf::Max<int>{}, TellSize<typename Space::Team>{},
                      lanes);
  const auto check = [&]<class T>(T total) {
    const auto total_by = [&](Adding adding) {
      rf::parallel_reduce(space, "by hand", teams, ByHand<typename Space::Team, T>{adding}, total);
      return static_cast<double>(total);
    };
    using enum Adding;
    for (const Adding wrong : {in_strides, before_a_loop, after_a_reduce, without_size})
      if (lanes == 1)
        CHECK(total_by(wrong) == 640);
      else
        CHECK_ERROR(total_by(wrong), "add each thread's share in for_each");
    for (const Adding right : {in_a_loop, in_single, on_thread_0, before_asking})
      CHECK(total_by(right) == 640);
  };
  check(0.0);
  check(Tally{});
}
