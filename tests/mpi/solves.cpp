// Solves over ranks, beside the same on one process.

#include "files.hpp"
#include "ranks_support.hpp"

namespace {

enum class Recipe : std::uint8_t { cg_jacobi, cg_chebyshev, bicgstab_blocks, minres, gmres_jacobi };

template <class Space, class A>
test::Solved<double> solve_by(Recipe recipe, const Space& space, const A& a, const Doubles& rhs,
                              const rf::SolveOptions& options) {
  const auto b = test::upload(space, rhs), x = test::upload(space, Doubles(rhs.size()));
  const rf::SolveResult result =
      recipe == Recipe::cg_jacobi
          ? rf::ConjugateGradient(space, a, rf::Jacobi(space, a), options).solve(b, x)
      : recipe == Recipe::cg_chebyshev
          ? rf::ConjugateGradient(space, a, rf::Chebyshev(space, a), options).solve(b, x)
      : recipe == Recipe::minres ? rf::MINRES(space, a, options).solve(b, x)
      : recipe == Recipe::gmres_jacobi
          ? rf::GMRES(space, a, rf::Jacobi(space, a), options).solve(b, x)
          : rf::BiCGStab(space, a, rf::BlockJacobi(space, a), options).solve(b, x);
  return {result, test::download(space, x)};
}

/// Checks the true residual, the iterations against one process's, and that all ranks agree.
template <class Space>
void check_solve(Recipe recipe, const rf::HostMatrix& whole, test::Split split) {
  constexpr double rtol = 1e-9;
  const Doubles b = test::product(whole, test::random_vector(whole.rows));
  const rf::OpenMP one({.threads = 1});
  const auto alone = solve_by(recipe, one, rf::SparseMatrix(one, whole), b, {.rtol = rtol});

  const rf::Mpi<Space> space = test::world<Space>();
  const rf::Range own = test::own_rows(whole.rows, split);
  const auto solved = solve_by(recipe, space, test::Rows(whole, own).on(space),
                               test::part_of(b, own), {.rtol = rtol});
  INFO("rows ", whole.rows, ", recipe ", static_cast<int>(recipe), ", split ",
       static_cast<int>(split));
  CHECK(solved.status == rf::SolveStatus::converged);
  const double residual = test::true_residual(whole, b, test::joined(solved.x));
  CHECK(residual <= rtol);
  CHECK(std::fabs(solved.relative_residual - residual) <= 1e-4 * residual + 1e-15);
  // A few rows are one block of block Jacobi's, which solves them at once until ranks cut it.
  if (recipe != Recipe::bicgstab_blocks || whole.rows > 6)
    CHECK(100 * std::abs(solved.iterations - alone.iterations) <= 15 * alone.iterations);
  CHECK(test::same_bits_everywhere(
      {static_cast<double>(solved.iterations), solved.relative_residual}));
}

/// A 2-D Laplacian whose diagonal varies, with a drift if it is not to be symmetric.
rf::HostMatrix varied(Index side, bool symmetric) {
  rf::HostMatrix a = rf::poisson2d(side);
  for (Index i = 0; i < a.rows; ++i)
    for (int k = a.offsets[i]; k < a.offsets[i + 1]; ++k)
      a.values[k] += a.column_indices[k] == i                ? 0.1 * static_cast<double>(i % 5)
                     : !symmetric && a.column_indices[k] > i ? 0.2
                                                             : 0;
  return a;
}

}  // namespace

TEST_CASE_TEMPLATE("solves in any split meet the true residual in about as many iterations", Space,
                   ALL_SPACES) {
  for (const test::Split split : test::every_split) {
    for (const Recipe recipe : {Recipe::cg_jacobi, Recipe::cg_chebyshev, Recipe::bicgstab_blocks,
                                Recipe::minres, Recipe::gmres_jacobi}) {
      const bool general = recipe == Recipe::bicgstab_blocks || recipe == Recipe::gmres_jacobi;
      check_solve<Space>(recipe, varied(17, !general), split);
      for (const Index rows : {1, 3}) check_solve<Space>(recipe, rf::tridiagonal(rows), split);
    }
  }
  check_solve<Space>(Recipe::cg_jacobi, test::star(17'000), test::Split::even);
}

#ifndef WITH_CUDA
TEST_CASE("BiCGStab's restarts draw a shadow that does not repeat from rank to rank") {
  // [0 I; -I 0] breaks down at once, and again for any shadow whose halves are alike.
  constexpr int half = 6;
  rf::HostMatrix whole{.rows = 2 * half, .columns = 2 * half};
  for (int i = 0; i < 2 * half; ++i) {
    whole.column_indices.push_back((i + half) % (2 * half));
    whole.values.push_back(i < half ? 1 : -1);
    whole.offsets.push_back(i + 1);
  }
  const auto space = test::world<rf::OpenMP>();
  const rf::Range own = space.share(whole.rows);
  const auto b = test::upload(space, test::part_of(whole.values, own));
  const test::Vector<rf::OpenMP, double> x(space, "x", b.size());
  CHECK(rf::BiCGStab(space, test::Rows(whole, own).on(space)).solve(b, x).status ==
        rf::SolveStatus::converged);
}

TEST_CASE("a solve over ranks works in float") {
  const auto space = test::world<rf::OpenMP>();
  const rf::HostMatrix whole = rf::poisson2d(9);
  const test::Rows rows(whole, space.share(whole.rows));
  const rf::DistributedMatrix a(space, rows.offsets, rows.columns,
                                std::vector<float>(rows.values.begin(), rows.values.end()));
  const auto b = test::upload(space, std::vector<float>(a.rows(), 1));
  const test::Vector<rf::OpenMP, float> x(space, "x", a.rows());
  rf::ConjugateGradient(space, a, {.rtol = 1e-5}).solve(b, x);
  const std::vector<float> own = test::download(space, x);
  CHECK(test::true_residual(whole, Doubles(whole.rows, 1),
                            test::joined({own.begin(), own.end()})) <= 1e-5);
}
#endif

TEST_CASE_TEMPLATE("public matrices solve over ranks" * doctest::test_suite("data"), Space,
                   ALL_SPACES) {
  for (const std::string name : {"1138_bus", "bcsstk14"})
    check_solve<Space>(Recipe::cg_jacobi,
                       rf::read_matrix_market(test::data_file("matrices/" + name + ".mtx")),
                       test::Split::ragged);
}

TEST_CASE_TEMPLATE("limits, monitors and cancellation are collective", Space, ALL_SPACES) {
  const rf::Mpi<Space> space = test::world<Space>();
  const rf::HostMatrix whole = rf::tridiagonal(80);
  // The others' own limit would be 10 times their one row.
  const rf::Range own{space.rank(), test::is_last() ? whole.rows : space.rank() + 1};
  const auto a = test::Rows(whole, own).on(space);
  const auto b = test::upload(space, test::part_of(test::random_vector(whole.rows), own));
  const test::Vector<Space, double> x(space, "x", a.rows());
  rf::ConjugateGradient cg(space, a, rf::Jacobi(space, a));

  rf::record(space, "solve", [&] { cg.enqueue(b, x); }).launch();
  const rf::SolveResult plain = cg.result();
  const Doubles answer = test::download(space, x);
  CHECK(plain.status == rf::SolveStatus::converged);
  CHECK(plain.iterations >= 40);

  const auto watched = [&](const rf::Monitor<rf::SolveProgress>& monitor) {
    rf::deep_copy(space, x, 0.0);
    return cg.solve(b, x, {}, monitor);
  };
  Index looks = 0;
  const auto count = [&](const rf::SolveProgress& seen) { return seen.iterations == 7 * looks++; };
  CHECK(watched({7 + space.rank(), count}).iterations == plain.iterations);
  CHECK(test::download(space, x) == answer);

  rf::Monitor<rf::SolveProgress> only_last;
  if (test::is_last())
    only_last = {5, [](const rf::SolveProgress& seen) { return seen.iterations < 15; }};
  const rf::SolveResult cut = watched(only_last);
  CHECK(cut.status == rf::SolveStatus::cancelled);
  CHECK(cut.iterations == 15);
}

TEST_CASE_TEMPLATE("a penalty on one rank does not hide the rows of the others", Space,
                   ALL_SPACES) {
  const rf::Mpi<Space> space = test::world<Space>();
  const test::Known rod = test::held_rod(40, 1e30);
  for (const test::Split split : test::every_split)
    for (const Recipe recipe : {Recipe::cg_jacobi, Recipe::cg_chebyshev, Recipe::bicgstab_blocks}) {
      const rf::Range own = test::own_rows(40, split);
      const test::Rows rows(rod.a, own);
      const std::vector<int> offsets(rows.offsets.begin(), rows.offsets.end());
      const std::vector<std::size_t> columns(rows.columns.begin(), rows.columns.end());
      const auto solved =
          solve_by(recipe, space, rf::DistributedMatrix(space, offsets, columns, rows.values),
                   test::part_of(rod.b, own), {});
      const bool right = rod.error(test::joined(solved.x)) < 1e-5;
      CHECK((solved.status == rf::SolveStatus::converged) == right);
      // BiCGStab's dot products see only the largest rows, unless its preconditioner is diagonal.
      CHECK((right || recipe == Recipe::bicgstab_blocks));
    }
}

TEST_CASE_TEMPLATE("all ranks return to the best x", Space, ALL_SPACES) {
  const rf::Mpi<Space> space = test::world<Space>();
  const rf::HostMatrix rod = test::floating(rf::tridiagonal(4));
  const Doubles load{0.333333, 0.333333, 0.333333, -1};
  const rf::Range own = test::own_rows(4, test::Split::even);
  const auto solved = solve_by(Recipe::cg_jacobi, space, test::Rows(rod, own).on(space),
                               test::part_of(load, own), {});
  CHECK(solved.status != rf::SolveStatus::converged);
  CHECK(test::true_residual(rod, load, test::joined(solved.x)) < 1e-6);
}

TEST_CASE_TEMPLATE("each rank's block has a multigrid, whose faults all hear of", Space,
                   ALL_SPACES) {
  const rf::Mpi<Space> space = test::world<Space>();
  constexpr bool slow = rf::detail::CheckingMemory<typename Space::Memory>;
  rf::HostMatrix whole = rf::poisson2d(slow ? 9 : 60);
  const Doubles rhs = test::random_vector(whole.rows);
  for (const test::Split split : test::every_split) {
    const rf::Range own = test::own_rows(whole.rows, split);
    const auto a = test::Rows(whole, own).on(space);
    const rf::Multigrid m(space, a);
    m.update(space, a);
    const auto b = test::upload(space, test::part_of(rhs, own));
    const auto x = test::upload(space, Doubles(a.rows()));
    // Jacobi takes 190 on the larger.
    CHECK(rf::ConjugateGradient(space, a, m).solve(b, x).iterations <=
          (space.size() > 1 ? 60 : 13));
    CHECK(test::true_residual(whole, rhs, test::joined(test::download(space, x))) <= 1e-8);
  }
  whole.values.back() = -1;
  const auto flawed = test::Rows(whole, test::own_rows(whole.rows, test::Split::even)).on(space);
  CHECK_ERROR(rf::Multigrid(space, flawed), "row " + std::to_string(whole.rows - 1) +
                                                " (counting from 0) has a negative diagonal");
}
