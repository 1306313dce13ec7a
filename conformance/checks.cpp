// REFRAIN_CHECK, wherever a kernel can have it.

#include <climits>

#include "graph_support.hpp"

namespace {

enum class Site : std::uint8_t { nowhere, body, team, scan, total, update, condition };

struct Trial {
  Site site;
  /// The indices from this one on fail.
  Index from;
  int passes = 0;

  REFRAIN_FUNCTION bool fails(Site here, Index i = INT_MAX) const {
    return site == here && passes == 2 && i >= from;
  }
};

/// Its loop ends only at a failure, unless there is to be none.
template <class Space>
struct Checking {
  test::Vector<Space, int> x;

  /// An index that fails would go far out of bounds if it went on.
  REFRAIN_FUNCTION void touch(bool fails, Index i) const {
    REFRAIN_CHECK(!fails, "out of range");
    x(fails ? i << 40 : i) = 1;
  }
  REFRAIN_FUNCTION void operator()(Index i, const Trial& t) const {
    touch(t.fails(Site::body, i), i);
  }
  REFRAIN_FUNCTION void operator()(const typename Space::Team& team, const Trial& t) const {
    team.for_each(64, [&, this](Index k) {
      touch(t.fails(Site::team, team.index() * 64 + k), team.index() * 64 + k);
    });
    team.barrier();
  }
  REFRAIN_FUNCTION void operator()(Index i, const Trial& t, int& before, bool final) const {
    REFRAIN_CHECK(!t.fails(Site::scan, i), "out of range");
    if (final) x(before) = 1;
    ++before;
  }
  REFRAIN_FUNCTION void operator()(Index i, const Trial& t, int& sum) const {
    REFRAIN_CHECK(!t.fails(Site::total, i), "out of range");
    sum += x(i);
  }
};

template <class Space>
struct Unchecked {
  test::Vector<Space, int> x;
  REFRAIN_FUNCTION void operator()(Index i) const { x(i) = 1; }
};

struct EndTrialPass {
  REFRAIN_FUNCTION void operator()(Trial& t, int) const {
    REFRAIN_CHECK(!t.fails(Site::update), "out of range");
    t.passes += t.passes < 2 || t.site == Site::nowhere;
  }
};

struct TrialGoesOn {
  REFRAIN_FUNCTION bool operator()(const Trial& t) const {
    REFRAIN_CHECK(!t.fails(Site::condition), "out of range");
    return t.passes < 5;
  }
};

struct Below700 {
  REFRAIN_FUNCTION void operator()(Index i) const { REFRAIN_CHECK(i % 1000 < 700, "too large"); }
  REFRAIN_FUNCTION void operator()(Index i, Index) const { (*this)(i); }
  REFRAIN_FUNCTION void operator()(Index i, int& count) const { (*this)(i), ++count; }
  REFRAIN_FUNCTION void operator()(Index i, int& count, bool) const { (*this)(i, count); }
};

}  // namespace

TEST_CASE_TEMPLATE("a failed check in a pattern is an error, and the space goes on" *
                       doctest::skip(test::checks_are_fatal),
                   Space, ALL_SPACES) {
  const Space space = test::each_brisk_variant<Space>();
  const std::string complaint = "check failed: too large (i % 1000 < 700, at " __FILE__ ":";
  const auto check_throws = [&](const std::function<void()>& work) {
    CHECK_ERROR((work(), space.fence()), complaint);
    int count = 0;
    rf::parallel_reduce(space, "sound", 700, Below700{}, count);
    CHECK(count == 700);
    rf::parallel_scan(space, "sound", 700, Below700{}, count);
    CHECK(count == 700);
  };
  int count = 0;
  for (const Index n : {701, 1'000'000}) {
    check_throws([&] { rf::parallel_for(space, "for", n, Below700{}); });
    check_throws([&] { rf::parallel_reduce(space, "reduce", n, Below700{}, count); });
    check_throws([&] { rf::parallel_scan(space, "scan", n, Below700{}, count); });
  }
  check_throws([&] { rf::parallel_for(space, "tiles", rf::MDRange(2048, 1024), Below700{}); });
}

TEST_CASE_TEMPLATE("a failed check ends a program that would never end" *
                       doctest::skip(test::checks_are_fatal),
                   Space, ALL_SPACES) {
  const Space space = test::each_brisk_variant<Space>();
  const test::Scalar<Space, Trial> state(space, "trial");
  for (const Index n : {128, 1024, 16'384}) {  // fused, they are a block, a cluster and a grid
    const Checking<Space> body{{space, "x", n}};
    const auto program =
        rf::repeat_while(TrialGoesOn{}, rf::for_step("body", n, body),
                         rf::for_step("team", rf::Teams(n / 64, 64), body),
                         rf::scan_step("scan", n, rf::Sum<int>{}, body),
                         rf::reduce_step("total", n, rf::Sum<int>{}, body, EndTrialPass{}));
    for (const Site site :
         {Site::body, Site::team, Site::scan, Site::total, Site::update, Site::condition})
      for (const Index from : {Index{0}, n - 32, n - 1}) {
        state.set({site, from});
        CHECK_ERROR((rf::run(space, state, program), rf::run(space, state, program), space.fence()),
                    "check failed: out of range");
      }
    state.set({Site::body, 0, 2});
    CHECK_ERROR(
        (rf::run(space, state, rf::repeat_while(TrialGoesOn{}, rf::for_step("body", n, body))),
         space.fence()),
        "check failed: out of range");
    // A program with no check of its own follows one that fails, before any wait.
    const test::Scalar<Space, Trial> other(space, "other");
    state.set({Site::body, 0});
    CHECK_ERROR((rf::run(space, state, program),
                 rf::run(space, other, rf::for_step("unchecked", n, Unchecked<Space>{body.x})),
                 space.fence()),
                "check failed: out of range");
    state.set({Site::nowhere, 0});
    rf::run(space, state, program);
    CHECK(state.get().passes == 5);
  }
}
