// Ranks, subviews and copies between layouts, in a plain C++ file.

#include <array>
#include <numeric>
#include <random>

#include "support.hpp"

using rf::Range;
using rf::Slice;
using rf::whole;

namespace {

template <class Function>
void for_points(const std::array<Index, 4>& extents, const Function& visit) {
  for (Index i = 0; i < extents[0]; ++i)
    for (Index j = 0; j < extents[1]; ++j)
      for (Index k = 0; k < extents[2]; ++k)
        for (Index l = 0; l < extents[3]; ++l) visit(i, j, k, l);
}

/// Random slices of one size out of two Views: one is copied to the other, which must otherwise
/// stay as it was.
template <class T, class ToMemory, class ToLayout, class FromMemory, class FromLayout, class Space>
void check_random_copies(const Space& space) {
  const auto value = [](Index seed) { return T{static_cast<typename T::value_type>(seed % 113)}; };
  const auto numbered = [&]<class V>(V view, const std::array<Index, 4>& n, Index offset) {
    if constexpr (std::constructible_from<V, Space, const char*, Index, Index, Index, Index>)
      view = V(space, "view", n[0], n[1], n[2], n[3]);
    else
      view = V("view", n[0], n[1], n[2], n[3]);
    const rf::View<T****, rf::Host> host("host", n[0], n[1], n[2], n[3]);
    for (Index k = 0; k < host.size(); ++k) host.data()[k] = value(k + offset);
    rf::deep_copy(space, view, host);
    return std::pair(view, host);
  };
  std::mt19937 random(5);
  for (int trial = 0; trial < 25; ++trial) {
    std::array<Index, 4> size{};
    for (Index& n : size) n = trial == 0 ? 0 : 1 + static_cast<Index>(random() % 4);
    const auto cut = [&](std::array<Index, 4>& extents) {
      std::vector<Slice> slices;
      for (int d = 0; d < 4; ++d) {
        const Index begin = random() % 3 == 0, step = 1 + (random() % 3 == 0);
        extents[d] = begin + size[d] * step + (random() % 3 == 0);
        slices.emplace_back(begin, begin + size[d] * step, step);
      }
      return slices;
    };
    std::array<Index, 4> to_size{}, from_size{};
    const std::vector<Slice> t = cut(to_size), f = cut(from_size);
    const auto to = numbered(rf::View<T****, ToMemory, ToLayout>{}, to_size, 0);
    const auto from = numbered(rf::View<T****, FromMemory, FromLayout>{}, from_size, 50);
    rf::deep_copy(space, rf::subview(to.first, t[0], t[1], t[2], t[3]),
                  rf::subview(from.first, f[0], f[1], f[2], f[3]));
    const auto at = [](const auto& host, const std::vector<Slice>& s,
                       std::array<Index, 4> i) -> T& {
      for (int d = 0; d < 4; ++d) i[d] = s[d].begin + i[d] * s[d].step;
      return host(i[0], i[1], i[2], i[3]);
    };
    for_points(size, [&](auto... i) { at(to.second, t, {i...}) = at(from.second, f, {i...}); });
    const auto result = rf::create_mirror_view(to.first);
    rf::deep_copy(space, result, to.first);
    Index wrong = 0;
    for_points(to_size, [&](auto... i) { wrong += result(i...) != to.second(i...); });
    CHECK(wrong == 0);
  }
}

}  // namespace

TEST_CASE_TEMPLATE("a View of rank 0 holds one value, and one of rank 4 its strides", Space,
                   ALL_SPACES) {
  const Space space;
  const rf::View<double, typename Space::Memory> one(space, "one");
  rf::deep_copy(space, one, 2.5);
  const auto host = rf::create_mirror_view(one);
  rf::deep_copy(space, host, rf::View<const double, typename Space::Memory>(one));
  CHECK(host() == 2.5);
  CHECK(one.size() == 1);

  const rf::View<int****, typename Space::Memory, rf::LayoutLeft> left(space, "left", 2, 3, 4, 5);
  const rf::View<int****, typename Space::Memory, rf::LayoutRight> right(space, "r", 2, 3, 4, 5);
  CHECK(std::array{left.stride(0), left.stride(1), left.stride(2), left.stride(3)} ==
        std::array<Index, 4>{1, 2, 6, 24});
  CHECK(std::array{right.stride(0), right.stride(1), right.stride(2), right.stride(3)} ==
        std::array<Index, 4>{60, 20, 5, 1});
}

TEST_CASE_TEMPLATE("deep_copy moves any slice between any layouts and memories", Space,
                   ALL_SPACES) {
  using Memory = typename Space::Memory;
  using rf::Host, rf::LayoutLeft, rf::LayoutRight;
  const Space space;
  check_random_copies<std::array<double, 1>, Memory, LayoutLeft, Memory, LayoutRight>(space);
  check_random_copies<std::array<char, 3>, Memory, LayoutRight, Memory, LayoutRight>(space);
  check_random_copies<std::array<int, 3>, Host, LayoutRight, Memory, LayoutLeft>(space);
  check_random_copies<std::array<double, 1>, Memory, LayoutLeft, Host, LayoutRight>(space);
  check_random_copies<std::array<char, 3>, Host, LayoutLeft, Host, LayoutRight>(space);
}

TEST_CASE_TEMPLATE("rows and columns can be filled and copied in a recording", Space, ALL_SPACES) {
  const Space space;
  for (const Index n : test::sizes) {
    const rf::View<int**, typename Space::Memory, rf::LayoutRight> table(space, "table", n, 3);
    const rf::View<int**, typename Space::Memory, rf::LayoutLeft> other(space, "other", n, 3);
    rf::record(space, "columns", [&] {
      rf::deep_copy(space, rf::subview(table, whole, 0), 7);
      rf::deep_copy(space, rf::subview(table, whole, 2), rf::subview(table, whole, 0));
      rf::deep_copy(space, other, table);
    }).launch();
    for (const int column : {0, 1, 2})
      CHECK(test::download(space, rf::subview(other, whole, column)) ==
            std::vector<int>(n, column == 1 ? 0 : 7));
  }
}

TEST_CASE_TEMPLATE("a subview keeps its parent's elements alive, and its label", Space,
                   ALL_SPACES) {
  const Space space;
  std::vector<int> values(10);
  std::iota(values.begin(), values.end(), 0);
  const auto odd =
      rf::subview(rf::subview(test::upload(space, values), Range(1, 10)), Slice(0, 9, 2));
  const auto host = rf::create_mirror_view(odd);
  rf::deep_copy(space, host, odd);
  CHECK(odd.label() == "uploaded");
  REQUIRE(host.size() == 5);
  for (int k = 0; k < 5; ++k) CHECK(host(k) == 2 * k + 1);
}

TEST_CASE_TEMPLATE("a bad subview or an overlapping copy is refused", Space, ALL_SPACES) {
  const Space space;
  const rf::View<int**, typename Space::Memory> grid(space, "grid", 4, 6);
  CHECK_ERROR(rf::subview(grid, 4, whole),
              R"(subview "grid": dimension 0 has the extent 4, so it has no index 4)");
  CHECK_ERROR(rf::subview(grid, whole, Range(2, 7)), "no range from 2 to 7");
  CHECK_ERROR(rf::subview(grid, whole, Slice(0, 6, 0)), "step must be at least 1, not 0");
  CHECK_ERROR(rf::deep_copy(space, rf::subview(grid, whole, 1), rf::subview(grid, 2, Range(0, 4))),
              R"("grid" overlaps "grid")");
}
