#include <array>
#include <numeric>

#include "support.hpp"

using rf::MDRange;
using rf::Range;
using test::download;

namespace {

/// Adds to the cell of each point, in an array with a margin of one around the range.
template <class Space>
struct Tally {
  rf::View<int****, typename Space::Memory> cells;
  Index first;

  REFRAIN_FUNCTION int& cell(Index i, Index j, Index k, Index l) const {
    return cells(i - first + 1, j - first + 1, k - first + 1, l - first + 1);
  }
  REFRAIN_FUNCTION void operator()(Index i, Index j) const { ++cell(i, j, first, first); }
  REFRAIN_FUNCTION void operator()(Index i, Index j, Index k) const { ++cell(i, j, k, first); }
  REFRAIN_FUNCTION void operator()(Index i, Index j, Index k, Index l) const { ++cell(i, j, k, l); }
};

template <class Space>
struct TallyAndCount : Tally<Space> {
  REFRAIN_FUNCTION void operator()(Index i, Index j, Index& count) const {
    count += ++this->cell(i, j, this->first, this->first);
  }
};

template <int rank, class Order, class Space>
void check_box(const Space& space, std::array<Index, 4> n, Index first) {
  INFO(n[0], " x ", n[1], " x ", n[2], " x ", n[3]);
  Index begin[rank], end[rank];
  for (int d = 0; d < rank; ++d) end[d] = (begin[d] = first) + n[d];
  const MDRange<rank, Order> range(begin, end);
  const Tally<Space> tally{{space, "cells", n[0] + 2, n[1] + 2, n[2] + 2, n[3] + 2}, first};
  rf::parallel_for(space, "tally", range, tally);
  int visits = 1;
  if constexpr (rank == 2) {
    Index count = -1;
    rf::parallel_reduce(space, "tally again", range, TallyAndCount<Space>{tally}, count);
    CHECK(count == ++visits * n[0] * n[1]);
  }
  const auto host = rf::create_mirror_view(tally.cells);
  rf::deep_copy(space, host, tally.cells);
  Index right = 0;
  for (Index i = 1; i <= n[0]; ++i)
    for (Index j = 1; j <= n[1]; ++j)
      for (Index k = 1; k <= n[2]; ++k)
        for (Index l = 1; l <= n[3]; ++l) right += host(i, j, k, l) == visits;
  CHECK(right == n[0] * n[1] * n[2] * n[3]);
  CHECK(std::accumulate(host.data(), host.data() + host.size(), Index{0}) == visits * right);
}

}  // namespace

TEST_CASE_TEMPLATE("a Range may begin anywhere", Space, ALL_SPACES) {
  const Space space = test::each_variant<Space>();
  for (const Index first : {Index{-40}, Index{1} << 40}) {
    for (const Index n : test::sizes) {
      const test::Vector<Space, Index> x(space, "x", n);
      const Range range(first, first + n);
      Index sum = -1;
      rf::parallel_for(space, "number", range, REFRAIN_LAMBDA(Index i) { x(i - first) += i; });
      rf::parallel_reduce(
          space, "sum", range, REFRAIN_LAMBDA(Index i, Index & s) { s += i - first; }, sum);
      std::vector<Index> expected(n);
      std::iota(expected.begin(), expected.end(), first);
      CHECK(download(space, x) == expected);
      CHECK(sum == n * (n - 1) / 2);
    }
  }
}

TEST_CASE_TEMPLATE("an MDRange visits each point once, in either order", Space, ALL_SPACES) {
  const Space space = test::each_variant<Space>();
  for (const Index n : {0, 1, 31, 33, 255, 257, 1025}) {
    check_box<2, void>(space, {n, 3, 1, 1}, 0);
    check_box<2, rf::LayoutRight>(space, {5, n, 1, 1}, -7);
    check_box<3, rf::LayoutLeft>(space, {2, n, 3, 1}, Index{1} << 35);
    check_box<4, void>(space, {3, 1, 2, n}, 1);
  }
}

// A GPU cuts these into tiles, or with thin sides into runs.
TEST_CASE_TEMPLATE("a large MDRange has ragged edges" * doctest::test_suite("huge"), Space,
                   ALL_SPACES) {
  const Space space;
  check_box<2, void>(space, {1499, 1501, 1, 1}, -3);
  check_box<2, rf::LayoutRight>(space, {700'001, 3, 1, 1}, 0);
  check_box<3, rf::LayoutLeft>(space, {127, 103, 85, 1}, 5);
  check_box<3, rf::LayoutLeft>(space, {3, 701, 1003, 1}, 5);
  check_box<4, void>(space, {61, 19, 17, 55}, 1);
}

TEST_CASE_TEMPLATE("kernels take const Views and subviews, and make their own", Space, ALL_SPACES) {
  using Memory = typename Space::Memory;
  const Space space;
  const rf::View<Index***, Memory> cube(space, "cube", 5, 40, 6);
  rf::parallel_for(
      space, "number", MDRange(5, Range(0, 40), 6),
      REFRAIN_LAMBDA(Index i, Index j, Index k) { cube(i, j, k) = 1000 * i + 10 * j + k; });
  const rf::View<const Index**, Memory, rf::LayoutStride> plane =
      rf::subview(cube, 3, rf::Slice(1, 40, 3), rf::whole);
  const test::Vector<Space, Index> picked(space, "picked", plane.extent(0));
  rf::parallel_for(
      space, "pick", picked.size(),
      REFRAIN_LAMBDA(Index j) { picked(j) = rf::subview(plane, j, Range(2, 6))(1); });
  std::vector<Index> expected;
  for (Index j = 1; j < 40; j += 3) expected.push_back(3003 + 10 * j);
  CHECK(download(space, picked) == expected);
}

TEST_CASE_TEMPLATE("a range that ends before it begins, or is too large, is refused", Space,
                   ALL_SPACES) {
  const Space space;
  const Tally<Space> body{};
  const auto nothing = REFRAIN_LAMBDA(Index){};
  CHECK_ERROR(rf::parallel_for(space, "k", Range(5, 2), nothing),
              R"(parallel_for "k": the range ends at 2, before its beginning at 5)");
  CHECK_ERROR(rf::parallel_for(space, "k", MDRange(3, -1), body), "of dimension 1 ends at -1");
  CHECK_ERROR(rf::parallel_for(space, "k", MDRange(Index{1} << 32, Index{1} << 32), body),
              "does not fit in 63 bits");
  CHECK_ERROR(std::ignore = rf::for_step("k", rf::Teams(1, 1).with_scratch<int>(-1), body),
              "scratch must be between 0 and 2^30 bytes, not -4");
}
