// The solvers over a batch, against the same solvers on each system alone.

#include "systems.hpp"

namespace batch_solves {

using rf::SolveStatus;

/// Systems with one pattern, and a right-hand side for each.
template <class Space, class Layout = rf::LayoutLeft>
struct Systems {
  using Columns = rf::View<double**, typename Space::Memory, Layout>;
  Space space;
  std::vector<rf::HostMatrix> matrices;
  std::vector<Doubles> sides;
  rf::HostMatrix pattern;

  /// Each has a larger diagonal than the last, and so takes fewer iterations.
  Systems(const Space& where, const rf::HostMatrix& first, int count)
      : space(where), matrices(count, first), pattern(first) {
    for (int s = 0; s < count; ++s) {
      for (double& value : matrices[s].values) value *= value > 0 ? 1 + s * s / 20.0 : 1;
      sides.push_back(test::random_vector(first.rows, s));
    }
  }

  template <class Column>
  Columns columns(Index rows, const Column& column) const {
    const rf::View<double**, rf::Host, Layout> host("columns", rows, matrices.size());
    for (Index s = 0; s < host.extent(1); ++s)
      for (Index i = 0; i < rows; ++i) host(i, s) = column(s)[i];
    return rf::create_mirror_view_and_copy(space, host);
  }
  Columns values() const {
    return columns(std::ssize(pattern.values),
                   [this](Index s) -> const Doubles& { return matrices[s].values; });
  }
  Columns b() const {
    return columns(pattern.rows, [this](Index s) -> const Doubles& { return sides[s]; });
  }
  Columns zeros() const { return {space, "x", pattern.rows, matrices.size()}; }
  rf::BatchMatrix<double, typename Space::Memory> a() const {
    return {space, test::upload(space, pattern.offsets),
            test::upload(space, pattern.column_indices), values()};
  }

  Doubles solution(const Columns& x, Index s) const {
    const auto host = rf::create_mirror_view_and_copy(space, x);
    Doubles column(pattern.rows);
    for (Index i = 0; i < pattern.rows; ++i) column[i] = host(i, s);
    return column;
  }
  void check_solved(const Columns& x, Index s, const rf::SolveResult& result) const {
    CAPTURE(s);
    const double residual = test::true_residual(matrices[s], sides[s], solution(x, s));
    CHECK(result.status == SolveStatus::converged);
    CHECK(residual <= 1e-8);
    CHECK(std::fabs(result.relative_residual - residual) <= 1e-14 + 1e-4 * residual);
  }
};

template <class Space, class A>
auto cg_for(const Space& space, const A& a) {
  return rf::ConjugateGradient(space, a, rf::Jacobi(space, a));
}

}  // namespace batch_solves

TEST_CASE_TEMPLATE("each system of a batch is solved as it would be alone", Space, ALL_SPACES) {
  const Space space = test::each_brisk_variant<Space>();
  // The star has a long row. The last are so few and so large that they may run in turn.
  for (const auto& [first, count] : {std::pair{rf::poisson2d(5), 9},
                                     {test::star(70), 3},
                                     {rf::poisson2d(1), 2},
                                     {rf::poisson2d(3), 1},
                                     {rf::poisson2d(3), 0},
                                     {test::star(5000), 2}}) {
    const batch_solves::Systems<Space> systems(space, first, count);
    const auto x = systems.zeros();
    const auto results = batch_solves::cg_for(space, systems.a()).solve(systems.b(), x);
    REQUIRE(std::ssize(results) == count);
    for (int s = 0; s < count; ++s) {
      systems.check_solved(x, s, results[s]);
      const rf::SparseMatrix a(space, systems.matrices[s]);
      const test::Vector<Space, double> own(space, "x", first.rows);
      const rf::SolveResult alone =
          batch_solves::cg_for(space, a).solve(test::upload(space, systems.sides[s]), own);
      CHECK(std::abs(results[s].iterations - alone.iterations) <= 1);  // sums round differently
    }
  }
}

TEST_CASE_TEMPLATE("the other methods solve a batch too, in any layout", Space, ALL_SPACES) {
  const Space space = test::each_brisk_variant<Space>();
  const auto check = [&](const rf::HostMatrix& first, const auto& make) {
    const batch_solves::Systems<Space, rf::LayoutRight> systems(space, first, 5);
    const auto x = systems.zeros();
    const auto results = make(systems.a()).solve(systems.b(), x);
    for (int s = 0; s < 5; ++s) systems.check_solved(x, s, results[s]);
    CHECK(results[4].iterations < results[0].iterations);
  };
  const rf::HostMatrix windy = test::convection(7, 1);
  check(windy, [&](const auto& a) { return rf::BiCGStab(space, a, rf::Jacobi(space, a)); });
  check(rf::poisson2d(7), [&](const auto& a) { return rf::MINRES(space, a); });
  check(windy, [&](const auto& a) {
    return rf::GMRES(space, a, rf::NoPreconditioner{}, rf::Restart<10>{});
  });
}

TEST_CASE_TEMPLATE("a system that fails spoils no other", Space, ALL_SPACES) {
  using rf::SolveStatus;
  const Space space = test::each_brisk_variant<Space>();
  batch_solves::Systems<Space> systems(space, rf::poisson2d(6), 7);
  systems.matrices[1] = test::floating(systems.matrices[1]);
  systems.matrices[2].values[7] = NAN;
  std::ranges::fill(systems.matrices[4].values, 0);
  systems.sides[5][3] = INFINITY;
  auto cg = batch_solves::cg_for(space, systems.a());
  const auto b = systems.b(), x = systems.zeros();
  const auto results = cg.solve(b, x);
  for (const int s : {0, 3, 6}) systems.check_solved(x, s, results[s]);
  CHECK(results[1].status != SolveStatus::converged);
  for (const int s : {2, 4, 5}) {
    CHECK(results[s].status == SolveStatus::non_finite);
    CHECK(systems.solution(x, s) == Doubles(36));
  }

  cg.enqueue(b, x);
  CHECK_ERROR(space.fence(), "the enqueued solve of system 1 ended as");
  cg.enqueue(b, x);
  CHECK(cg.results()[2].status == SolveStatus::non_finite);
  space.fence();
  const auto report = cg.report();
  cg.enqueue(b, x);
  CHECK_ERROR(space.fence(), "the enqueued solve of system 1 ended as");
  cg.tolerate_failures();
  cg.enqueue(b, x);
  CHECK(test::download(space, report)[2].status == SolveStatus::non_finite);
}

TEST_CASE_TEMPLATE("one matrix serves many right-hand sides, and a recording sees new values",
                   Space, ALL_SPACES) {
  const Space space = test::each_brisk_variant<Space>();
  batch_solves::Systems<Space> systems(space, rf::poisson2d(6), 4);
  const rf::BatchMatrix a(space, rf::to_csr_view(space, systems.pattern), 4);
  const rf::Jacobi m(space, a);
  rf::ConjugateGradient cg(space, a, m);
  const auto b = systems.b(), x = systems.zeros();
  const auto values = test::upload(space, systems.matrices[3].values);
  const rf::Recording solve = rf::record(space, "solve", [&] {
    a.update(space, values);
    m.update(space, a);
    cg.enqueue(b, x);
  });
  solve.launch();
  const auto results = cg.results();
  std::ranges::fill(systems.matrices, rf::HostMatrix(systems.matrices[3]));
  for (int s = 0; s < 4; ++s) systems.check_solved(x, s, results[s]);

  const rf::View<double**, typename Space::Memory> turned(space, "turned", 4, 36);
  CHECK_ERROR(a.update(space, systems.values()), "it was built from 156 x 1 values");
  CHECK_ERROR(cg.solve(b, turned), "which need 36 x 4 elements, but \"turned\" holds 4 x 36");
  CHECK_ERROR(cg.solve(x, x), "share memory");
  systems.pattern.column_indices[0] = 36;
  CHECK_ERROR(systems.a(), "row 0 (counting from 0) has column 36");
}

TEST_CASE_TEMPLATE("a batch may have a million systems" * doctest::test_suite("huge"), Space,
                   ALL_SPACES) {
  const Space space = test::each_brisk_variant<Space>();
  constexpr Index count = 1'000'003;
  const rf::BatchMatrix a(space, rf::to_csr_view(space, rf::poisson2d(2)), count);
  auto cg = batch_solves::cg_for(space, a);
  if (cg.plan().lowering != "batch") return;
  const rf::View<double**, typename Space::Memory> b(space, "b", 4, count), x(space, "x", 4, count);
  rf::deep_copy(space, b, 1.0);
  const auto results = cg.solve(b, x);
  CHECK(std::ranges::count(results, rf::SolveStatus::converged, &rf::SolveResult::status) == count);
  const auto found = rf::create_mirror_view_and_copy(space, x);
  CHECK(std::count(found.data(), found.data() + found.size(), 0.5) == 4 * count);
}
