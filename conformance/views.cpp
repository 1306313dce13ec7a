// Compiled by the host compiler alone: spaces, Views and Scalars work in a plain C++ file.

#include <array>
#include <numeric>

#include "support.hpp"

using test::download;

TEST_CASE_TEMPLATE("a new View is zeroed and knows its label and extents", Space, ALL_SPACES) {
  const Space space;
  for (const Index n : test::sizes) {
    const test::Vector<Space, double> x(space, "x", n);
    CHECK(x.label() == "x");
    CHECK(x.extent(0) == n);
    CHECK(download(space, x) == std::vector<double>(n, 0.0));
  }
  const rf::View<int**, typename Space::Memory> grid(space, "grid", 3, 5);
  CHECK(grid.extent(0) == 3);
  CHECK(grid.extent(1) == 5);
  CHECK(grid.size() == 15);
}

TEST_CASE_TEMPLATE("values survive a trip through mirrors and the space", Space, ALL_SPACES) {
  const Space space;
  const rf::View<int**, typename Space::Memory> first(space, "first", 4, 7),
      second(space, "second", 4, 7);
  const auto in = rf::create_mirror_view(first);
  for (int i = 0; i < 4; ++i)
    for (int j = 0; j < 7; ++j) in(i, j) = 10 * i + j;
  rf::deep_copy(space, first, in);
  rf::deep_copy(space, second, first);
  const auto out = rf::create_mirror_view(second);
  rf::deep_copy(space, out, second);
  for (int i = 0; i < 4; ++i)
    for (int j = 0; j < 7; ++j) CHECK(out(i, j) == 10 * i + j);
  CHECK((out.data() == second.data()) == Space::Memory::host_accessible);
}

TEST_CASE("each layout makes its own index contiguous") {
  const rf::View<int**, rf::Host, rf::LayoutRight> right("right", 3, 5);
  const rf::View<int**, rf::Host, rf::LayoutLeft> left("left", 3, 5);
  CHECK(&right(1, 2) - right.data() == 1 * 5 + 2);
  CHECK(&left(1, 2) - left.data() == 2 * 3 + 1);
}

TEST_CASE_TEMPLATE("deep_copy fills a View with a value of any size", Space, ALL_SPACES) {
  const Space space;
  const auto check_fill = [&]<class T>(const T& value) {
    for (const Index n : {0, 1, 33, 70'001}) {
      const test::Vector<Space, T> x(space, "x", n);
      rf::deep_copy(space, x, value);
      CHECK(download(space, x) == std::vector<T>(n, value));
    }
  };
  std::array<short, 151> odd{};
  std::iota(odd.begin(), odd.end(), short{1});
  check_fill(2.5);
  check_fill(std::array<float, 3>{1, 2, 3});
  check_fill('c');
  check_fill(odd);
}

TEST_CASE_TEMPLATE("a Scalar keeps what was last set, however large", Space, ALL_SPACES) {
  const Space space;
  const test::Scalar<Space, double> small(space, "small");
  CHECK(small.get() == 0);
  small.set(1);
  small.set(2);
  CHECK(small.get() == 2);

  std::array<int, 2000> values{};
  std::iota(values.begin(), values.end(), 0);
  CHECK(test::Scalar<Space, std::array<int, 2000>>(space, "large", values).get() == values);
}

TEST_CASE_TEMPLATE("a View outlives its space, its source and its mirror's source", Space,
                   ALL_SPACES) {
  static const test::Vector<Space, int> until_exit(Space{}, "static", 10);
  test::Vector<Space, const int> survivor;
  rf::View<int*, rf::Host> mirror;
  {
    const Space own(typename Space::Options{});
    const test::Vector<Space, int> x(own, "x", 100), y(own, "y", 100);
    rf::deep_copy(own, x, 7);
    rf::deep_copy(own, y, 8);
    mirror = rf::create_mirror_view(y);
    rf::deep_copy(own, mirror, y);
    survivor = x;
  }
  const test::Vector<Space, int> other(Space{}, "other", 100);
  CHECK(download(Space{}, survivor) == std::vector<int>(100, 7));
  CHECK(mirror(99) == 8);
  CHECK(until_exit.size() == 10);
}

TEST_CASE_TEMPLATE("a bad copy or extent is refused with its labels", Space, ALL_SPACES) {
  const Space space;
  using Vector = test::Vector<Space, double>;
  using Matrix = rf::View<double**, typename Space::Memory>;
  const Vector residual(space, "residual", 512), rhs(space, "rhs", 500);
  CHECK_ERROR(rf::deep_copy(space, residual, rhs),
              R"(deep_copy: "residual" holds 512 elements but "rhs" holds 500)");
  CHECK_ERROR(rf::deep_copy(space, Matrix(space, "a", 2, 3), Matrix(space, "b", 3, 2)),
              R"("a" holds 2 x 3 elements but "b" holds 3 x 2)");
  CHECK_ERROR(rf::deep_copy(space, Vector(rhs.data(), 10), Vector(rhs.data() + 5, 10)), "overlaps");
  CHECK_ERROR(Vector(space, "x", -1), R"(View "x": an extent must be at least 0, not -1)");
  CHECK_ERROR(Matrix(space, "m", Index{1} << 40, Index{1} << 40), "does not fit in 63 bits");
}

TEST_CASE_TEMPLATE("an allocation that is too large names itself and spoils nothing" *
                       doctest::test_suite("fails on purpose"),
                   Space, ALL_SPACES) {
  const Space space;
  CHECK_ERROR((test::Vector<Space, char>(space, "vast", Index{1} << 50)),
              R"(View "vast": not enough memory for 1125899906842624 bytes)");
  CHECK(test::Scalar<Space, int>(space, "after", 3).get() == 3);
}

TEST_CASE("a Host View of characters takes a literal as its label") {
  char letters[] = "abc";
  CHECK(rf::View<char*, rf::Host>("buffer", 100).label() == "buffer");
  CHECK(rf::View<char*, rf::Host>(letters, 3).data() == &letters[0]);
}

TEST_CASE("an unmanaged View needs an address, unless it is empty") {
  double value = 0;
  double* null = nullptr;
  CHECK_ERROR((rf::View<double*, rf::Host>(null, 1)), "the pointer of an unmanaged View is null");
  CHECK_ERROR((rf::View<double**, rf::Host>(&value, 1, -2)), "at least 0, not -2");
  CHECK(rf::View<double**, rf::Host>(null, 3, 0).size() == 0);
}

TEST_CASE_TEMPLATE("host code may index only the memory that it can reach", Space, ALL_SPACES) {
  const test::Vector<Space, double> x(Space{}, "velocity", 4);
  if constexpr (Space::Memory::host_accessible)
    CHECK(x(0) == 0);
  else
    CHECK_ERROR(x(0), R"(View "velocity": host code cannot index device memory; deep_copy)");
}
