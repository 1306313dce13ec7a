// High ranks, fixed extents, unmanaged Views, resizing and mirrors, as far as they need no kernel.

#include <numeric>

#include "support.hpp"

namespace {

/// Gives each element of a View without gaps its own number, from 1.
template <class V>
V numbered(const V& host) {
  std::iota(host.data(), host.data() + host.size(), 1);
  return host;
}

template <class Space, class Layout>
void check_resizing(const Space& space) {
  const auto first = numbered(rf::View<int**, rf::Host, Layout>("grid", 3, 4));
  auto grid = rf::create_mirror_view_and_copy(space, first);
  const auto old = grid;
  rf::resize(space, grid, 5, 2);
  rf::resize(space, grid, 4, 6);
  const auto now = rf::create_mirror_view_and_copy(space, grid);
  REQUIRE((now.extent(0) == 4 && now.extent(1) == 6));
  for (int i = 0; i < 4; ++i)
    for (int j = 0; j < 6; ++j) CHECK(now(i, j) == (i < 3 && j < 2 ? first(i, j) : 0));
  CHECK(grid.label() == "grid");
  CHECK(rf::create_mirror_view_and_copy(space, old)(2, 3) == 12);
}

}  // namespace

TEST_CASE_TEMPLATE("a View of rank 8 is copied between layouts, whole or in part", Space,
                   ALL_SPACES) {
  const Space space;
  const auto host = numbered(rf::View<int********, rf::Host>("host", 2, 3, 1, 2, 4, 2, 3, 5));
  const rf::View<int********, typename Space::Memory, rf::LayoutLeft> there(space, "there", 2, 3, 1,
                                                                            2, 4, 2, 3, 5);
  CHECK(there.size() == 1440);
  rf::deep_copy(space, there, host);
  const auto part = rf::subview(there, 1, rf::whole, 0, rf::whole, rf::Slice(1, 4, 2), 1, rf::whole,
                                rf::Range(2, 5));
  const auto back = rf::create_mirror_view_and_copy(space, part);
  int one = 0;
  rf::deep_copy(space, one, rf::subview(there, 1, 2, 0, 1, 3, 1, 2, 4));
  CHECK(one == 1440);
  CHECK(back.size() == 3 * 2 * 2 * 3 * 3);
  CHECK(back(2, 1, 1, 0, 2) == host(1, 2, 0, 1, 3, 1, 0, 4));
  CHECK(back(0, 1, 0, 2, 0) == host(1, 0, 0, 1, 1, 1, 2, 2));
}

TEST_CASE_TEMPLATE("fixed extents are those of the type", Space, ALL_SPACES) {
  using Memory = typename Space::Memory;
  const Space space;
  const rf::View<int* [2][3], Memory> fixed(space, "fixed", 4);
  CHECK((fixed.extent(1) == 2 && fixed.extent(2) == 3 && fixed.size() == 24));
  const auto host = numbered(rf::View<int***, rf::Host>("host", 4, 2, 3));
  rf::deep_copy(space, fixed, host);
  const typename decltype(fixed)::HostMirror mirror = rf::create_mirror_view_and_copy(space, fixed);
  CHECK(mirror(3, 0, 2) == host(3, 0, 2));
  const rf::View<const int***, Memory> open = fixed;
  CHECK(rf::create_mirror_view_and_copy(space, rf::subview(open, 2, 1, rf::whole))[1] ==
        host(2, 1, 1));

  CHECK(rf::View<int[2][3], Memory>(space, "all fixed").size() == 6);
  CHECK(rf::View<int[2][3], Memory>().size() == 0);
  CHECK(rf::View<int**, Memory>(rf::View<int[2][3], Memory>()).size() == 0);
  CHECK(rf::View<int* [3], Memory>(space, "all given", 5, 3).size() == 15);
  CHECK_ERROR((rf::View<int* [3], Memory>(space, "wrong", 5, 4)),
              "fixes the extent of dimension 1 at 3, not 4");
  static_assert(!std::convertible_to<rf::View<int**, Memory>, rf::View<int* [3], Memory>>);
}

TEST_CASE_TEMPLATE("memory and layout come in either order, and any View can be unmanaged", Space,
                   ALL_SPACES) {
  using Memory = typename Space::Memory;
  const Space space;
  const rf::View<int**, rf::LayoutRight, Memory> swapped(space, "swapped", 2, 3);
  const rf::View<int**, Memory, rf::LayoutRight> usual = swapped;
  const rf::UnmanagedView<const int**, rf::LayoutStride, Memory> bare = usual;
  static_assert(std::is_trivially_copyable_v<decltype(bare)>);
  static_assert(std::is_trivially_copyable_v<decltype(rf::subview(bare, 1, rf::whole))>);
  static_assert(!std::is_constructible_v<rf::UnmanagedView<int*, Memory>, Space, const char*, int>);
  rf::deep_copy(space, rf::subview(swapped, 1, rf::whole), 7);
  const auto back =
      rf::create_mirror_view_and_copy(space, rf::View<const int**, Memory, rf::LayoutStride>(bare));
  CHECK((bare.stride(0) == 3 && back(0, 2) == 0 && back(1, 0) == 7));
}

TEST_CASE_TEMPLATE("resize keeps the elements whose indices remain, and realloc none", Space,
                   ALL_SPACES) {
  const Space space;
  check_resizing<Space, rf::LayoutLeft>(space);
  check_resizing<Space, rf::LayoutRight>(space);

  test::Vector<Space, int> x;
  rf::resize(space, x, 2);
  rf::deep_copy(space, x, 5);
  rf::resize(space, x, 3);
  CHECK(test::download(space, x) == std::vector{5, 5, 0});
  rf::resize(space, rf::without_zeroing, x, 4);
  CHECK(test::download(space, rf::subview(x, rf::Range(0, 3))) == std::vector{5, 5, 0});
  CHECK_ERROR(rf::resize(space, x, -1), "an extent must be at least 0, not -1");
  CHECK_ERROR(rf::realloc(space, x, -1), "an extent must be at least 0, not -1");
  CHECK_ERROR(rf::record(space, "grow", [&] { rf::realloc(space, x, 9); }),
              "no launch could repeat");
  CHECK(x.size() == 4);
  rf::realloc(space, x, 4);
  CHECK(test::download(space, x) == std::vector{0, 0, 0, 0});

  auto host = numbered(rf::View<int* [2], rf::Host>("host", 2));
  rf::resize(host, 3);
  CHECK((host(1, 1) == 4 && host(2, 0) == 0));
}

TEST_CASE_TEMPLATE("a resize that finds no memory keeps the View" *
                       doctest::test_suite("fails on purpose"),
                   Space, ALL_SPACES) {
  const Space space;
  auto x = test::upload(space, std::vector{5, 6});
  CHECK_ERROR(rf::resize(space, x, Index{1} << 55), "not enough memory");
  CHECK(test::download(space, x) == std::vector{5, 6});
}

TEST_CASE_TEMPLATE("memory that was not zeroed never turns up in a View that is", Space,
                   ALL_SPACES) {
  const Space space;
  for (int round = 0; round < 3; ++round) {
    rf::deep_copy(space, test::Vector<Space, int>(space, rf::without_zeroing, "raw", 1000), -1);
    CHECK(test::download(space, test::Vector<Space, int>(space, "zeroed", 1000)) ==
          std::vector(1000, 0));
  }
}
