// Each pattern, with more indices than 32 bits can count.

#include "support.hpp"

namespace {

constexpr Index edge = Index{1} << 32, past = edge + 5;

/// Notes the indices next to 0, 2^31 and 2^32 that it is given.
template <class Space>
struct Landmarks {
  test::Vector<Space, Index> seen;

  explicit Landmarks(const Space& space) : seen(space, "seen", 6) {}
  REFRAIN_FUNCTION void note(Index i, Index value) const {
    if ((i & (edge / 2 - 2)) == 0) seen(2 * (i >> 31) + (i & 1)) += value;
  }
  REFRAIN_FUNCTION void operator()(Index i) const { note(i, i + 1); }
  REFRAIN_FUNCTION void operator()(Index i, Index j) const { (*this)(i * 65'536 + j); }
  REFRAIN_FUNCTION void operator()(const typename Space::Team& team) const {
    if (team.lane() == 0) (*this)(team.index());
  }
  REFRAIN_FUNCTION void operator()(Index i, Index& count, bool final) const {
    ++count;
    if (final) note(i, count);
  }

  bool saw_each_once(const Space& space) const {
    return test::download(space, seen) ==
           std::vector<Index>{1, 2, edge / 2 + 1, edge / 2 + 2, edge + 1, edge + 2};
  }
};

template <class Space, class P>
bool visits_landmarks(const Space& space, P policy) {
  const Landmarks<Space> landmarks(space);
  rf::parallel_for(space, "landmarks", policy, landmarks);
  return landmarks.saw_each_once(space);
}

struct CountIndex {
  REFRAIN_FUNCTION void operator()(Index, Index& count) const { ++count; }
};

}  // namespace

TEST_SUITE_BEGIN("huge");

TEST_CASE_TEMPLATE("an extent and a reduction count past 2^32", Space, ALL_SPACES) {
  CHECK(visits_landmarks(Space{}, past));
  Index count = 0;
  rf::parallel_reduce(Space{}, "count", past, CountIndex{}, count);
  CHECK(count == 4'294'967'301);
}

TEST_CASE_TEMPLATE("an MDRange counts past 2^32", Space, ALL_SPACES) {
  CHECK(visits_landmarks(Space{}, rf::MDRange(65'537, 65'536)));
}

TEST_CASE_TEMPLATE("Teams count past 2^32", Space, ALL_SPACES) {
  CHECK(visits_landmarks(Space{}, rf::Teams(past, 1)));
}

TEST_CASE_TEMPLATE("a scan counts past 2^32", Space, ALL_SPACES) {
  const Space space;
  const Landmarks<Space> landmarks(space);
  Index total = 0;
  rf::parallel_scan(space, "count", past, landmarks, total);
  CHECK(landmarks.saw_each_once(space));
  CHECK(total == 4'294'967'301);
}

TEST_CASE_TEMPLATE("a View holds over 2^32 elements", Space, ALL_SPACES) {
  const Space space;
  const rf::View<char**, typename Space::Memory, rf::LayoutRight> bytes(space, "bytes", 65'537,
                                                                        65'536);
  rf::parallel_for(space, "far end", 3, REFRAIN_LAMBDA(Index j) { bytes(65'536, j) = 7; });
  const auto ends = rf::subview(bytes, rf::Slice(0, 65'537, 65'536), 2);
  const auto host = rf::create_mirror_view(ends);
  rf::deep_copy(space, host, ends);
  CHECK(host(0) == 0);
  CHECK(host(1) == 7);
}

TEST_SUITE_END();
