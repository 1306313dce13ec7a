// Views and kernels of Kokkos's own, beside each space whose memory its default one can reach.

#include "graph_support.hpp"

using test::download;

#if defined(KOKKOS_ENABLE_CUDA) && defined(REFRAIN_HAS_CUDA)
TYPE_TO_STRING(refrain::Cuda);
TYPE_TO_STRING(refrain::CudaGraph);
#define NEIGHBOURS rf::KokkosSpace, rf::Cuda, rf::CudaGraph
#elif defined(KOKKOS_ENABLE_CUDA) || defined(KOKKOS_ENABLE_HIP) || defined(KOKKOS_ENABLE_SYCL)
#define NEIGHBOURS rf::KokkosSpace
#else
TYPE_TO_STRING(refrain::OpenMP);
#define NEIGHBOURS rf::KokkosSpace, rf::OpenMP
#endif

namespace {

using Theirs = Kokkos::View<int*>;

template <class View>
struct Number {
  View grid;
  REFRAIN_FUNCTION void operator()(Index i) const {
    for (int j = 0; j < static_cast<int>(grid.extent(1)); ++j)
      grid(i, j) = 10 * static_cast<int>(i) + j;
  }
};

template <class View>
struct Twice {
  View x;
  REFRAIN_FUNCTION void operator()(Index i) const { x(i) *= 2; }
};

template <class View>
struct Total {
  View x;
  REFRAIN_FUNCTION void operator()(Index i, int& sum) const { sum += x(i); }
};

/// Without a GPU, a program that has Kokkos for CUDA runs none of these.
const doctest::skip unless_it_starts(!rf::detail::kokkos::can_start());

}  // namespace

TEST_CASE_TEMPLATE("Refrain borrows a View of Kokkos's, and keeps it alive" * unless_it_starts,
                   Space, NEIGHBOURS) {
  const Space space;
  const auto check_shared = [&](const auto& theirs) {
    const auto ours = rf::from_kokkos(space, theirs);
    CHECK(ours.data() == theirs.data());
    CHECK(ours.label() == "grid");
    Kokkos::fence();
    rf::parallel_for(space, "number", ours.extent(0), Number<decltype(ours)>{ours});
    space.fence();
    int sum = 0;
    const auto row = Kokkos::subview(theirs, 2, Kokkos::ALL);
    Kokkos::parallel_reduce("row", 3, Total<decltype(row)>{row}, sum);
    CHECK(sum == 20 + 21 + 22);
  };
  const Kokkos::View<int**, Kokkos::LayoutLeft> left("grid", 5, 3);
  check_shared(left);
  check_shared(Kokkos::View<int* [3], Kokkos::LayoutRight>("grid", 5));
  check_shared(Kokkos::View<int**, Kokkos::LayoutStride>(
      Kokkos::subview(Kokkos::View<int***>("grid", 5, 4, 3), Kokkos::ALL, 1, Kokkos::ALL)));

  const auto survivor = rf::from_kokkos(space, Theirs("survivor", 4));
  Kokkos::fence();
  rf::deep_copy(space, survivor, 6);
  CHECK(download(space, survivor) == std::vector(4, 6));
  CHECK(rf::from_kokkos(space, Kokkos::View<const int>(Kokkos::View<int>("one"))).size() == 1);
  CHECK(rf::from_kokkos(space, Theirs()).size() == 0);
  CHECK(rf::from_kokkos(Kokkos::View<int*, Kokkos::HostSpace>("host", 2))(1) == 0);
  CHECK_ERROR(rf::from_kokkos(space, Kokkos::subview(left, std::pair(1, 3), Kokkos::ALL)),
              R"(from_kokkos "grid": it has padding or gaps)");
}

TEST_CASE_TEMPLATE("Kokkos borrows a View of Refrain's" * unless_it_starts, Space, NEIGHBOURS) {
  const Space space;
  const auto check_shared = [&](const auto& ours) {
    const auto theirs = rf::to_kokkos(ours);
    Kokkos::parallel_for("number", theirs.extent(0), Number<decltype(theirs)>{theirs});
    Kokkos::fence();
    const auto host = rf::create_mirror_view(ours);
    rf::deep_copy(space, host, ours);
    CHECK(host(4, 2) == 42);
    CHECK(host(1, 0) == 10);
  };
  using Memory = typename Space::Memory;
  check_shared(rf::View<int**, Memory, rf::LayoutLeft>(space, "left", 5, 3));
  check_shared(rf::View<int**, Memory, rf::LayoutRight>(space, "right", 5, 3));
  const rf::View<int***, Memory> cube(space, "cube", 10, 4, 3);
  check_shared(rf::subview(cube, rf::Slice(0, 10, 2), 1, rf::whole));
  const Kokkos::View<const int*> vector =
      rf::to_kokkos(rf::View<const int*, Memory>(cube.data(), 7));
  CHECK(vector.size() == 7);
  CHECK(rf::to_kokkos(rf::View<int, Memory>(cube.data())).data() == cube.data());
}

TEST_CASE_TEMPLATE("Kokkos's kernels run in order, in recordings, loops and StaticGraph" *
                       unless_it_starts,
                   Space, NEIGHBOURS) {
  const Space space = test::each_variant<Space>();
  constexpr int n = 10'001;
  const test::Pair<Space> p(space, n);
  const test::Scalar<Space, int> count(space, "count");
  const Kokkos::View<int> total("total");
  const auto y = rf::to_kokkos(p.y);
  const auto kernels = [=] {
    Kokkos::parallel_for("twice", n, Twice<decltype(y)>{y});
    Kokkos::parallel_reduce("total", n, Total<decltype(y)>{y}, total);
  };
  const auto step = [&] {
    p.add(1);
    rf::native_kokkos(space, "theirs", kernels);
  };
  step();
  CHECK(p.value() == 2);
  const rf::Recording recorded = rf::record(space, "step", step);
  CHECK(p.value() == 2);
  CHECK((recorded.plan().lowering == "graph") == test::HasGraphs<Space>);
  recorded.launch();
  CHECK(p.value() == 6);
  rf::run(space, count,
          rf::repeat_while(test::Below{3}, recorded, rf::update_step("count", test::Increment{})));
  CHECK(p.value() == 62);
  rf::StaticGraph graph(space);
  for (int call = 0; call < 3; ++call) graph(step);
  CHECK(p.value() == 510);

  const auto host = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), total);
  CHECK(host() == 510 * n);
}

TEST_CASE_TEMPLATE("the backend takes an instance of the caller's" * unless_it_starts, Space,
                   rf::KokkosSpace) {
  const test::Pair<Space> p{Space({.instance = Kokkos::DefaultExecutionSpace()})};
  p.add(4);
  CHECK(p.value() == 4);
}

#if !defined(KOKKOS_ENABLE_CUDA) && !defined(KOKKOS_ENABLE_HIP) && !defined(KOKKOS_ENABLE_SYCL)
TEST_CASE_TEMPLATE("a kernel's exception reaches the caller, and leaves no total", Space,
                   rf::KokkosSpace) {
  const test::Pair<Space> p{Space{}};
  const test::Scalar<Space, int> total(p.space, "total");
  const auto body = [](Index i, auto&&...) {
    if (i % 1000 == 999) throw std::domain_error("the user's own");
  };
  total.set(7);
  CHECK_THROWS_AS(rf::parallel_for(p.space, "throws", 10'000, body), std::domain_error);
  CHECK_THROWS_AS(rf::parallel_reduce(p.space, "throws", 10'000, body, total), std::domain_error);
  CHECK_THROWS_AS(rf::parallel_scan(p.space, "throws", 10'000, body, total), std::domain_error);
  CHECK(total.get() == 7);
  p.add(4);
  CHECK(p.value() == 4);
}
#endif
