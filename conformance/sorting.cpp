#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <numeric>
#include <random>

#include "graph_support.hpp"

namespace {

/// Keys of both signs and of all sizes, many of them equal.
template <class Key>
std::vector<Key> random_keys(Index count) {
  std::mt19937_64 random(count);
  std::vector<Key> keys(count);
  for (Key& key : keys)
    key = static_cast<Key>(static_cast<std::int64_t>(random()) >> random() % 64);
  return keys;
}

template <class Key, class Value, class Space>
void check_sorting(const Space& space) {
  for (const Index n : {0, 1, 2, 257, 30'011}) {
    const std::vector<Key> keys = random_keys<Key>(n);
    std::vector<int> order(n);
    std::iota(order.begin(), order.end(), 0);
    const auto value_of = [](int place) {
      return Value{static_cast<typename Value::value_type>(place)};
    };
    std::vector<Value> values(n);
    std::ranges::transform(order, values.begin(), value_of);
    const auto alone = test::upload(space, keys), paired = test::upload(space, keys);
    const auto moved = test::upload(space, values);
    rf::sort(space, alone);
    rf::sort_by_key(space, paired, moved);

    std::ranges::stable_sort(order, {}, [&](int place) { return keys[place]; });
    std::vector<Key> sorted(n);
    std::ranges::transform(order, sorted.begin(), [&](int place) { return keys[place]; });
    std::ranges::transform(order, values.begin(), value_of);
    CHECK(test::download(space, alone) == sorted);
    CHECK(test::download(space, paired) == sorted);
    CHECK(test::download(space, moved) == values);
  }
}

template <class Space>
struct Negate {
  test::Vector<Space, int> x;
  REFRAIN_FUNCTION void operator()(Index i) const { x(i) = -x(i); }
};

}  // namespace

TEST_CASE_TEMPLATE("a sort is stable, for each kind of key and value", Space, ALL_SPACES) {
  const Space space = test::each_brisk_variant<Space>();
  check_sorting<int, std::array<int, 1>>(space);
  check_sorting<unsigned, std::array<Index, 1>>(space);
  check_sorting<Index, std::array<short, 3>>(space);
  check_sorting<std::uint64_t, std::array<int, 1>>(space);
  check_sorting<float, std::array<int, 1>>(space);
  check_sorting<double, std::array<Index, 1>>(space);
}

TEST_CASE_TEMPLATE("the zeros are equal keys, and NaNs go to the ends", Space, ALL_SPACES) {
  const Space space;
  const double nan = std::copysign(NAN, 1.0);
  const auto keys = test::upload<Space, double>(space, {nan, 0.0, INFINITY, -0.0, -nan, 0.0, -1});
  const auto places = test::upload<Space, int>(space, {0, 1, 2, 3, 4, 5, 6});
  rf::sort_by_key(space, keys, places);
  CHECK(test::download(space, places) == std::vector{4, 6, 1, 3, 5, 2, 0});
  CHECK(std::signbit(test::download(space, keys)[3]));
}

TEST_CASE_TEMPLATE("a sort takes Views with gaps, and refuses those that do not pair", Space,
                   ALL_SPACES) {
  const Space space;
  const auto both = test::upload<Space, int>(space, {3, 30, 1, 10, 2, 20});
  rf::sort_by_key(space, rf::subview(both, rf::Slice(0, 6, 2)),
                  rf::subview(both, rf::Slice(1, 6, 2)));
  CHECK(test::download(space, both) == std::vector{1, 10, 2, 20, 3, 30});
  CHECK_ERROR(rf::sort_by_key(space, both, test::Vector<Space, int>(space, "few", 5)),
              R"("uploaded" holds 6 keys but "few" holds 5 values)");
  CHECK_ERROR(rf::sort_by_key(space, both, both), "overlaps");
}

TEST_CASE_TEMPLATE("a recorded sort is a step", Space, ALL_SPACES) {
  const Space space = test::each_brisk_variant<Space>();
  for (const Index n : {100, 20'000}) {
    std::vector<int> keys = random_keys<int>(n);
    for (int& key : keys) key /= 2;
    const Negate<Space> negate{test::upload(space, keys)};
    const rf::Recording sort = rf::record(space, "sort", [&] { rf::sort(space, negate.x); });
    rf::run(space, test::Scalar<Space, int>(space, "passes"),
            rf::repeat_while(test::Below{4}, rf::for_step("negate", n, negate), sort,
                             rf::update_step("count", test::Increment{})));
    std::ranges::sort(keys);
    CHECK(test::download(space, negate.x) == keys);
  }
}

// CUDA may refuse to update this graph, which is then made anew.
TEST_CASE_TEMPLATE("a StaticGraph can hold a sort" * doctest::test_suite("fails on purpose"), Space,
                   ALL_SPACES) {
  const Space space = test::each_brisk_variant<Space>();
  for (const Index n : {100, 20'000}) {
    std::vector<int> keys = random_keys<int>(n);
    for (int& key : keys) key /= 2;
    const Negate<Space> negate{test::upload(space, keys)};
    std::ranges::sort(keys);
    rf::StaticGraph graph(space);
    for (int pass = 0; pass < 6; ++pass)
      graph([&] {
        rf::parallel_for(space, "negate", n, negate);
        rf::sort(space, negate.x);
      });
    CHECK(test::download(space, negate.x) == keys);
  }
}
