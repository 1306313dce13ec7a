#include <sstream>

#include "files.hpp"
#include "implicit_steps.hpp"

using rf::SolveStatus;
using test::By;

namespace {

using Triplets = std::vector<rf::Triplet<>>;

rf::HostMatrix assembled(Index rows, const Triplets& triplets) {
  std::vector<std::map<Index, double>> entries(rows);
  for (const auto& [i, j, value] : triplets) entries[i][j] += value;
  rf::HostMatrix a{.rows = rows, .columns = rows};
  for (const auto& row : entries) {
    for (const auto& [j, value] : row) {
      a.column_indices.push_back(static_cast<int>(j));
      a.values.push_back(value);
    }
    a.offsets.push_back(static_cast<int>(a.values.size()));
  }
  return a;
}

void add_link(Triplets& to, Index i, Index j, double weight = 1) {
  to.insert(to.end(), {{i, i, weight}, {j, j, weight}, {i, j, -weight}, {j, i, -weight}});
}

/// The Laplacian of a square grid, with no boundary condition, from row `first`.
void add_grid(Triplets& to, Index side, Index first = 0) {
  for (Index i = 0; i < side * side; ++i) {
    if (i % side > 0) add_link(to, first + i, first + i - 1);
    if (i >= side) add_link(to, first + i, first + i - side);
  }
}

template <class Space>
test::Solved<double> by_multigrid(const Space& space, const rf::HostMatrix& matrix,
                                  const Doubles& b, By by = By::cg) {
  const rf::SparseMatrix a(space, matrix);
  return test::solve_with(space, a, rf::Multigrid(space, a), b, Doubles(b.size()),
                          {.max_iterations = 200}, {.by = by});
}

/// The iterations for a b that is in the matrix's range.
template <class Space>
Index iterations_for(const Space& space, const rf::HostMatrix& a, By by = By::cg) {
  const Doubles b = test::product(a, test::random_vector(a.rows));
  const auto solved = by_multigrid(space, a, b, by);
  CHECK(solved.status == SolveStatus::converged);
  CHECK(test::true_residual(a, b, solved.x) <= 1e-8);
  return solved.iterations;
}

template <class Space>
constexpr bool is_slow = rf::detail::CheckingMemory<typename Space::Memory>;

}  // namespace

TEST_CASE_TEMPLATE("multigrid serves every solver, in iterations that do not grow with the grid",
                   Space, ALL_SPACES) {
  const Space space = test::each_brisk_variant<Space>();
  for (const By by : test::every_solver) CHECK(iterations_for(space, rf::poisson2d(26), by) <= 12);
  for (const By by : {By::bicgstab, By::gmres})
    CHECK(iterations_for(space, test::convection(26, 0.5), by) <= 20);
  CHECK(iterations_for(space, rf::poisson2d(is_slow<Space> ? 60 : 500)) <= 15);
  CHECK(iterations_for(space, rf::poisson3d(is_slow<Space> ? 10 : 40)) <= 13);
  CHECK(iterations_for(space, rf::tridiagonal(is_slow<Space> ? 700 : 20'000)) <= 25);
}

TEST_CASE_TEMPLATE("a cycle is symmetric, positive and the same from any storage", Space,
                   ALL_SPACES) {
  const Space space = test::each_variant<Space>();
  const rf::HostMatrix matrix = rf::poisson2d(25);
  rf::HostMatrix reversed = matrix;
  for (Index i = 0; i < matrix.rows; ++i) {
    const int first = matrix.offsets[i], end = matrix.offsets[i + 1];
    std::reverse(reversed.column_indices.begin() + first, reversed.column_indices.begin() + end);
    std::reverse(reversed.values.begin() + first, reversed.values.begin() + end);
  }
  const rf::Multigrid m(space, rf::SparseMatrix(space, matrix));
  const auto times = [&](const auto& cycle, const Doubles& in) {
    const test::Vector<Space, double> out(space, "out", matrix.rows);
    cycle.apply(space, test::upload(space, in), out);
    return test::download(space, out);
  };
  const Doubles u = test::random_vector(matrix.rows, 1), v = test::random_vector(matrix.rows, 2);
  const Doubles mu = times(m, u);
  CHECK(test::dot(u, mu) > 0);
  // Its matrices are floats.
  CHECK(std::fabs(test::dot(v, mu) - test::dot(u, times(m, v))) < 1e-6 * test::dot(u, mu));
  CHECK(times(rf::Multigrid(space, rf::to_csr_view(space, reversed)), u) == mu);

  REQUIRE(m.levels().size() == 2);
  std::ostringstream text;
  text << m;
  CHECK(text.str().starts_with("level        rows    nonzeros\n    0         625        3025\n"));
  CHECK(text.str().find("inverted\noperator complexity 1.4") != std::string::npos);
}

TEST_CASE_TEMPLATE("multigrid copes with singular systems and parts that are not joined", Space,
                   ALL_SPACES) {
  const Space space = test::each_brisk_variant<Space>();
  const Index side = is_slow<Space> ? 26 : 150;
  CHECK(iterations_for(space, test::floating(rf::poisson2d(side))) <= 15);
  CHECK(iterations_for(space, test::floating(rf::poisson2d(5))) <= 2);

  Triplets parts;  // a grid, pairs that each fill an aggregate, and empty rows
  add_grid(parts, side);
  for (Index i = side * side; i < side * side + 60; i += 3) add_link(parts, i, i + 1, 1e3);
  CHECK(iterations_for(space, assembled(side * side + 60, parts)) <= 15);
}

TEST_CASE_TEMPLATE("multigrid leaves penalty and identity rows to its smoother", Space,
                   ALL_SPACES) {
  const Space space = test::each_brisk_variant<Space>();
  const test::Known rod = test::held_rod(700, 1e30);
  const auto held = by_multigrid(space, rod.a, rod.b);
  CHECK((held.status == SolveStatus::converged && held.iterations <= 30));
  CHECK(rod.error(held.x) < 1e-6);

  for (const bool symmetric : {true, false}) {
    rf::HostMatrix a = rf::poisson2d(28);
    for (int i = 0; i < a.rows; ++i)
      for (int k = a.offsets[i]; k < a.offsets[i + 1]; ++k) {
        const int j = a.column_indices[k];
        const bool fixed = i % 28 == 0 || (symmetric && j % 28 == 0);
        a.values[k] = !fixed ? 1e6 * a.values[k] : i == j ? 1 : 0;
      }
    CHECK(iterations_for(space, a, symmetric ? By::cg : By::gmres) <= 20);
  }
}

TEST_CASE_TEMPLATE("multigrid does not depend on the units, even beyond a float's range", Space,
                   ALL_SPACES) {
  const Space space = test::each_brisk_variant<Space>();
  test::Known plain{rf::poisson2d(26), {}, test::random_vector(676)};
  plain.b = test::product(plain.a, plain.x);
  Doubles mixed = test::random_vector(676, 5);
  for (double& factor : mixed) factor = std::pow(1e30, factor);
  for (const Doubles& factors : {Doubles(676, 1e-100), Doubles(676, 1e100), mixed}) {
    test::Known scaled = plain;
    scaled.scale(factors, true);
    const auto solved = by_multigrid(space, scaled.a, scaled.b);
    CHECK((solved.status == SolveStatus::converged && solved.iterations <= 16));
    CHECK(scaled.error(solved.x) < 1e-5);
  }
}

TEST_CASE_TEMPLATE("multigrid takes tiny matrices, and those that will not coarsen", Space,
                   ALL_SPACES) {
  const Space space = test::each_brisk_variant<Space>();
  CHECK(by_multigrid(space, rf::HostMatrix{}, Doubles{}).iterations == 0);
  for (const Index rows : {1, 7, 8, 9, 50})
    CHECK(iterations_for(space, rf::tridiagonal(rows)) == 1);

  Doubles entries(1000);
  std::iota(entries.begin(), entries.end(), 1);
  CHECK(iterations_for(space, test::diagonal_matrix(entries)) == 1);
  CHECK(iterations_for(space, test::star(is_slow<Space> ? 1000 : 100'000)) <= 5);

  const Index rows = is_slow<Space> ? 700 : 50'000;
  std::mt19937 random(4);
  Triplets links{{0, 0, 1}};
  for (Index k = 0; k < 6 * rows; ++k) add_link(links, k % rows, Index(random() % rows));
  const rf::HostMatrix scattered = assembled(rows, links);
  CHECK(iterations_for(space, scattered) <= 15);
  const rf::Multigrid m(space, rf::SparseMatrix(space, scattered));
  CHECK(m.levels()[1].nonzeros < 2 * m.levels()[0].nonzeros);
}

TEST_CASE_TEMPLATE("a recorded update brings new values to a multigrid", Space, ALL_SPACES) {
  const Space space = test::each_brisk_variant<Space>();
  rf::HostMatrix matrix = rf::poisson2d(is_slow<Space> ? 26 : 80);
  const rf::SparseMatrix a(space, matrix);
  const rf::Multigrid m(space, a);
  const Doubles rhs = test::random_vector(matrix.rows), first = matrix.values;
  const auto values = test::upload(space, first), b = test::upload(space, rhs);
  const test::Vector<Space, double> x(space, "x", matrix.rows);
  rf::ConjugateGradient cg(space, a, m);
  cg.solve(b, x);
  const Doubles fresh = test::download(space, x);
  const rf::Recording step = rf::record(space, "step", [&] {
    a.update(space, values);
    m.update(space, a);
    rf::deep_copy(space, x, 0.0);
    cg.enqueue(b, x);
  });
  const auto solve_with = [&](const Doubles& entries) {
    rf::deep_copy(space, values, test::upload(space, entries));
    step.launch();
    return cg.result();
  };

  for (int i = 0; i < matrix.rows; ++i)
    for (int k = matrix.offsets[i]; k < matrix.offsets[i + 1]; ++k)
      matrix.values[k] *= (1 + i % 5) * (1 + matrix.column_indices[k] % 5);
  CHECK(solve_with(matrix.values).iterations <= 16);
  CHECK(test::true_residual(matrix, rhs, test::download(space, x)) <= 1e-8);
  matrix.values[7] = NAN;
  CHECK(solve_with(matrix.values).status == SolveStatus::non_finite);
  CHECK(solve_with(first).status == SolveStatus::converged);
  CHECK(test::download(space, x) == fresh);
}

TEST_CASE_TEMPLATE("a user's loop on the space may hold an update and a multigrid solve", Space,
                   ALL_SPACES) {
  test::ImplicitSteps code(test::each_brisk_variant<Space>(), rf::poisson2d(25));
  code.run_until(3);
  CHECK(code.clock.get().steps == 3);
  CHECK(code.clock.get().error < test::step_tolerance);
  // Without the update they take 80.
  CHECK(code.cg.report().get().iterations <= 3 * 12);
}

TEST_CASE_TEMPLATE("rigid-body modes let multigrid solve a truss", Space, ALL_SPACES) {
  const Space space = test::each_brisk_variant<Space>();
  // Bars join each node to its right, upper and both diagonal neighbours. The left end is held.
  constexpr Index height = 4, length = 120, rows = 2 * height * length;
  Triplets bars;
  const rf::View<double**, typename Space::Memory> modes(space, "modes", rows, 3);
  const auto host = rf::create_mirror_view(modes);
  for (Index node = 0; node < rows / 2; ++node) {
    const Index x = node / height, y = node % height;
    for (const auto [dx, dy] : {std::array<Index, 2>{1, 0}, {0, 1}, {1, 1}, {1, -1}}) {
      if (x + dx == length || y + dy < 0 || y + dy == height) continue;
      const Index other = node + dx * height + dy;
      const std::pair<Index, Index> stretch[] = {
          {2 * node, -dx}, {2 * node + 1, -dy}, {2 * other, dx}, {2 * other + 1, dy}};
      for (const auto& [i, u] : stretch)
        for (const auto& [j, v] : stretch) bars.push_back({i, j, static_cast<double>(u * v)});
    }
    for (Index d = 0; d < 2; ++d) {
      if (x == 0) bars.push_back({2 * node + d, 2 * node + d, 1e20});
      host(2 * node + d, d) = 1;
      host(2 * node + d, 2) = static_cast<double>(d == 0 ? -y : x);
    }
  }
  rf::deep_copy(space, modes, host);
  const rf::SparseMatrix a(space, rows, bars);
  const auto iterations = [&](const auto& m) {
    const test::Vector<Space, double> x(space, "x", rows);
    const rf::SolveResult result =
        rf::ConjugateGradient(space, a, m)
            .solve(test::upload(space, test::random_vector(rows)), x, {.rtol = 1e-6});
    CHECK(result.status == SolveStatus::converged);
    return result.iterations;
  };
  const Index with_modes =
      iterations(rf::Multigrid(space, a, {.block_size = 2, .near_null = modes}));
  CHECK(with_modes <= 20);
  CHECK(2 * with_modes < iterations(rf::Multigrid(space, a, {.block_size = 2})));
}

TEST_CASE_TEMPLATE("a multigrid that cannot be made says why", Space, ALL_SPACES) {
  const Space space;
  const auto make = [&](const Triplets& entries, const auto&... options) {
    return rf::Multigrid(space, rf::SparseMatrix(space, 3, entries), options...);
  };
  CHECK_ERROR(make({{0, 0, 1}, {1, 1, -1}}), "row 1 (counting from 0) has a negative diagonal");
  CHECK_ERROR(make({{0, 0, 1}, {2, 0, 1}}), "row 2 (counting from 0) has a diagonal entry of 0");
  CHECK_ERROR(make({{1, 1, 1}, {1, 0, INFINITY}}),
              "row 1 (counting from 0) has an entry that is not finite");

  using Options = rf::MultigridOptions<double, typename Space::Memory>;
  const auto modes = [&](Index rows, Index columns, double value) {
    const rf::View<double**, typename Space::Memory> all(space, "modes", rows, columns);
    rf::deep_copy(space, all, value);
    return Options{.near_null = all};
  };
  CHECK_ERROR(make({}, Options{.block_size = 2}), "3 rows are no multiple of the block size, 2");
  CHECK_ERROR(make({}, Options{.block_size = 0}), "between 1 and 32, not 0");
  CHECK_ERROR(make({}, modes(2, 3, 1)), "the near-null vectors are 2 x 3; each vector is a column");
  CHECK_ERROR(make({}, modes(3, 33, 1)), "between 1 and 32, not 33");
  CHECK_ERROR(make({}, modes(3, 1, NAN)),
              "row 0 (counting from 0) of the near-null vectors is not");

  const rf::SparseMatrix other(space, rf::tridiagonal(3));
  CHECK_ERROR(make({{0, 0, 1}}).update(space, other), "a new pattern needs a new Multigrid");
  CHECK_ERROR(rf::record(space, "late", [&] { rf::Multigrid(space, other); }),
              "make it beforehand");
  CHECK_ERROR(rf::record(space, "late",
                         [&, csr = rf::to_csr_view(space, rf::tridiagonal(3))] {
                           rf::SparseMatrix(space, csr);
                         }),
              "make it beforehand, and call update");
}

TEST_CASE_TEMPLATE("multigrid solves meshes from the field" * doctest::test_suite("huge data"),
                   Space, ALL_SPACES) {
  const Space space = test::each_brisk_variant<Space>();
  const auto read = [](const std::string& name) {
    return rf::read_matrix_market(test::data_file("elliptic/" + name));
  };
  if constexpr (!is_slow<Space>) {
    CHECK(iterations_for(space, read("norne.mtx.gz")) <= 24);
    CHECK(iterations_for(space, read("copter2.mtx.gz")) <= 14);
  }
  const rf::HostMatrix beam = read("beam.mtx.gz");
  const auto entries = test::upload(space, read("beam_modes.mtx").values);
  REQUIRE(entries.size() == 6 * beam.rows);
  const rf::View<double**, typename Space::Memory, rf::LayoutRight> modes(entries.data(), beam.rows,
                                                                          6);
  const rf::SparseMatrix a(space, beam);
  const rf::Multigrid m(space, a, {.block_size = 3, .near_null = modes});
  const Doubles b = test::random_vector(beam.rows);
  const test::Vector<Space, double> x(space, "x", beam.rows);
  CHECK(rf::ConjugateGradient(space, a, m).solve(test::upload(space, b), x).iterations <= 25);
  CHECK(test::true_residual(beam, b, test::download(space, x)) <= 1e-8);
}
