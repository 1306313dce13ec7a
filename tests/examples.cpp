// The examples that are written for any space, against known answers.

#include <queue>
#include <random>

#include "../examples/block_hydro.hpp"
#include "../examples/compaction.hpp"
#include "../examples/graph_search.hpp"
#include "../examples/laplacian.hpp"
#include "../examples/molecular_dynamics.hpp"
#include "../examples/n_body.hpp"
#include "../examples/nas_cg.hpp"
#include "../examples/pipelined_cg.hpp"
#include "../examples/polymerisation.hpp"
#include "../examples/relaxation.hpp"
#include "../examples/stencil.hpp"
#include "files.hpp"
#include "systems.hpp"

using test::download;

namespace {

/// Dijkstra's method from vertex 0, with every edge 1 long unless `weighted`.
std::vector<double> serial_distances(const rf::HostMatrix& graph, bool weighted) {
  std::vector<double> distances(graph.rows, INFINITY);
  std::priority_queue<std::pair<double, int>> nearest;
  nearest.emplace(distances[0] = 0, 0);
  while (!nearest.empty()) {
    const int v = nearest.top().second;
    nearest.pop();
    for (int edge = graph.offsets[v]; edge < graph.offsets[v + 1]; ++edge) {
      const int w = graph.column_indices[edge];
      const double distance = distances[v] + (weighted ? std::fabs(graph.values[edge]) : 1);
      if (distance < distances[w]) nearest.emplace(-(distances[w] = distance), w);
    }
  }
  return distances;
}

template <class Space>
void check_searches(const Space& space, const rf::HostMatrix& matrix) {
  const auto graph = rf::to_csr_view(space, matrix);
  std::vector<int> levels;
  for (const double edges : serial_distances(matrix, false))
    levels.push_back(std::isinf(edges) ? -1 : static_cast<int>(edges));
  CHECK(download(space, example::breadth_first(space, graph, 0)) == levels);
  // Rounding is monotonic, so the least sum along any path is found exactly.
  CHECK(download(space, example::shortest_paths(space, graph, 0)) ==
        serial_distances(matrix, true));
}

/// Directed, with some vertices that nothing reaches and a few with many edges.
rf::HostMatrix random_graph(int vertices) {
  std::mt19937 random(static_cast<unsigned>(vertices));
  rf::HostMatrix graph{.rows = vertices, .columns = vertices};
  for (int v = 0; v < vertices; ++v) {
    for (unsigned edges = v % 97 == 0 ? 60 : random() % 4; edges > 0; --edges) {
      graph.column_indices.push_back(static_cast<int>(random() % vertices));
      graph.values.push_back(std::uniform_real_distribution<>(-1, 1)(random));
    }
    graph.offsets.push_back(static_cast<int>(graph.values.size()));
  }
  return graph;
}

}  // namespace

TEST_CASE_TEMPLATE("relaxation finds the saddle, in as many passes as a serial loop", Space,
                   ALL_SPACES) {
  const Space space = test::each_variant<Space>();
  constexpr Index side = 14, row = side + 2;
  std::vector<double> old(row * row);
  for (Index i = 0; i < row; ++i)
    for (Index j = 0; j < row; ++j)
      if (i % (side + 1) == 0 || j % (side + 1) == 0)
        old[i * row + j] = example::saddle(i, j, side);
  int passes = 0;
  for (double change = 1; change > 1e-10; ++passes) {
    std::vector<double> next = old;
    change = 0;
    for (Index at = row; at < row * (row - 1); ++at) {
      if (at % row % (side + 1) == 0) continue;
      next[at] = (old[at - row] + old[at + row] + old[at - 1] + old[at + 1]) / 4;
      change = std::fmax(change, std::fabs(next[at] - old[at]));
    }
    old = next;
  }

  const auto u = example::make_grids(space, side);
  const example::Relaxed relaxed = example::relax(space, u, 1e-10, 10'000);
  CHECK(relaxed.passes == passes);
  CHECK(example::error_of(space, u, relaxed) < 1e-8);  // a pass removes 2% of the error or more
  CHECK(example::relax(space, example::make_grids(space, 256), 1e-10, 5).passes == 5);
}

TEST_CASE_TEMPLATE("the stencil scales a product of sines by the known factor", Space, ALL_SPACES) {
  const Space space;
  CHECK(example::cooling_error(space, 35, 20, 9, 10) < 1e-14);  // a rounding or two a step
  CHECK(example::cooling_error(space, 3, 3, 3, 1) < 1e-14);
}

TEST_CASE_TEMPLATE("a crystal has its lattice sum, and melts with its energy kept", Space,
                   ALL_SPACES) {
  example::md::Simulation melt(test::each_brisk_variant<Space>(), 6, 4);
  melt.start(1.44);
  melt.advance(0);
  const example::md::Energies before = melt.energies();
  CHECK(melt.clock().longest == 12 + 6 + 24 + 12 + 24);  // the shells within reach
  CHECK(std::fabs(before.potential + 6.7733681) < 1e-7);
  melt.advance(30);
  const example::md::Energies after = melt.energies();
  CHECK((melt.clock().steps == 30 && melt.clock().rebuilds > 3 && after.potential > -6));
  // Pairs that cross the cutoff, where the potential jumps, change it by 0.01.
  CHECK(std::fabs(after.kinetic + after.potential - before.kinetic - before.potential) < 0.02);

  if constexpr (!test::checks_are_fatal) {
    melt.start(1e6);
    CHECK_ERROR(melt.advance(1), "an atom is too fast");
  }
}

TEST_CASE_TEMPLATE("a wave crosses blocks as it does one, to second order", Space, ALL_SPACES) {
  const Space space = test::each_brisk_variant<Space>();
  const auto verdict_on = [&](example::hydro::Grid grid) {
    const example::hydro::Simulation flow(space, grid);
    CHECK(flow.run(0.04).time == 0.04);
    CHECK(std::fabs(flow.verdict().mass - 1) < 1e-12);
    return flow.verdict().error;
  };
  const double coarse = verdict_on({.blocks = 1, .side = 9});
  CHECK(std::fabs(verdict_on({.blocks = 3, .side = 3}) - coarse) < 1e-13);
  CHECK(verdict_on({.blocks = 2, .side = 9}) < coarse / 3);
}

TEST_CASE_TEMPLATE("falling bodies keep their energy", Space, ALL_SPACES) {
  const Space space;
  for (const Index n : {2, 257, 300}) {
    CAPTURE(n);
    const auto cluster = example::make_cluster(space, n);
    const std::vector<example::Body> bodies = download(space, cluster.bodies);
    double potential = 0;
    for (Index i = 0; i < n; ++i)
      for (Index j = 0; j < i; ++j)
        potential -= 1 / std::sqrt((bodies[i].position - bodies[j].position).squared() + 0.01);
    potential /= static_cast<double>(n * n);
    CHECK(example::energy_of(space, cluster).total() == doctest::Approx(potential).epsilon(1e-12));

    example::advance(space, cluster, 0.005, 40);
    const example::Energy after = example::energy_of(space, cluster);
    CHECK(after.kinetic > -0.01 * potential);
    // Leapfrog's error is of the order of dt^2 times the energy exchanged.
    CHECK(std::fabs(after.total() - potential) < 2e-3 * after.kinetic);
  }
}

TEST_CASE_TEMPLATE("the searches find the known distances of a grid", Space, ALL_SPACES) {
  const Space space = test::each_variant<Space>();
  for (const int side : {1, 2, 33}) {
    const auto graph = rf::to_csr_view(space, example::grid_graph(side));
    std::vector<int> levels;
    std::vector<double> distances;
    for (int row = 0; row < side; ++row) {
      for (int column = 0; column < side; ++column) {
        levels.push_back(row + column);
        distances.push_back(2.5 * row + column);
      }
    }
    CHECK(download(space, example::breadth_first(space, graph, 0)) == levels);
    CHECK(download(space, example::shortest_paths(space, graph, 0)) == distances);
  }
}

TEST_CASE_TEMPLATE("the searches match Dijkstra's method on random graphs", Space, ALL_SPACES) {
  const Space space = test::each_variant<Space>();
  for (const int vertices : {1, 33, 1025, 20'011}) check_searches(space, random_graph(vertices));
}

TEST_CASE_TEMPLATE("the searches match it on public graphs" * doctest::test_suite("data"), Space,
                   ALL_SPACES) {
  for (const std::string name : {"bcspwr10", "1138_bus", "jpwh_991"})
    check_searches(Space{}, rf::read_matrix_market(test::data_file("matrices/" + name + ".mtx")));
}

TEST_CASE_TEMPLATE("compaction keeps the primes, in order", Space, ALL_SPACES) {
  const Space space;
  CHECK(example::primes_below(space, 0).size() == 0);
  CHECK(example::primes_below(space, 2).size() == 0);
  CHECK(download(space, example::primes_below(space, 20)) ==
        std::vector{2, 3, 5, 7, 11, 13, 17, 19});
  const std::vector<int> primes = download(space, example::primes_below(space, 100'000));
  CHECK(primes.size() == 9592);
  CHECK(std::ranges::is_sorted(primes));
  CHECK(primes.back() == 99'991);
}

TEST_CASE_TEMPLATE("the matrix-free Laplacians are the generated matrices", Space, ALL_SPACES) {
  const auto check_rows = [](const auto& a, const rf::HostMatrix& matrix) {
    Doubles v(matrix.rows), product(matrix.rows);
    for (int i = 0; i < matrix.rows; ++i) v[i] = i * i % 11;
    for (Index i = 0; i < a.rows(); ++i) product[i] = a.times(i, [&](Index j) { return v.at(j); });
    CHECK(product == test::product(matrix, v));
  };
  for (const int side : {1, 2, 5}) {
    check_rows(example::Laplacian2d{side}, rf::poisson2d(side));
    check_rows(example::Laplacian3d{side}, rf::poisson3d(side));
  }
  const Space space;
  const Doubles b = test::random_vector(216);
  const auto x = test::upload(space, Doubles(216));
  rf::ConjugateGradient(space, example::Laplacian3d{6}).solve(test::upload(space, b), x);
  CHECK(test::true_residual(rf::poisson3d(6), b, download(space, x)) <= 1e-8);
}

TEST_CASE_TEMPLATE("pipelined CG takes the iterations of CG, and fuses like it", Space,
                   ALL_SPACES) {
  const Space space = test::each_variant<Space>();
  for (const rf::HostMatrix& matrix : {rf::poisson2d(9), test::star(1100)}) {
    const rf::SparseMatrix a(space, matrix);
    const rf::Jacobi jacobi(space, a);
    const Doubles rhs = test::random_vector(matrix.rows);
    const auto b = test::upload(space, rhs), x = test::upload(space, Doubles(matrix.rows));
    auto solver = rf::make_solver<pipelined::PipelinedCg>(space, a, jacobi);
    const rf::SolveResult result = solver.solve(b, x);
    CHECK(test::true_residual(matrix, rhs, download(space, x)) <= 1e-8);

    rf::ConjugateGradient cg(space, a, jacobi);
    rf::deep_copy(space, x, 0.0);
    CHECK(std::abs(result.iterations - cg.solve(b, x).iterations) <= 1);
    CHECK(solver.plan().lowering == cg.plan().lowering);
  }
}

TEST_CASE_TEMPLATE("the NAS problem reaches the published zeta" * doctest::test_suite("huge"),
                   Space, ALL_SPACES) {
  const Space space = test::each_brisk_variant<Space>();
  for (const example::nas::Class& size : example::nas::classes) {
    const example::nas::Answer answer = example::nas::run_benchmark(space, size);
    CHECK(std::fabs(answer.zeta - size.published_zeta) <= 1e-10);
    CHECK(answer.cg_iterations == 15 * 25);
    CHECK(answer.plan.lowering == (Space::name() == "cuda-graph" ? "graph" : "replay"));
    if (Space::Memory::host_accessible || Space::name() == "checked")
      break;  // the example runs the rest
  }
}

TEST_CASE_TEMPLATE("Newton's loop in each cell finds the number of chains", Space, ALL_SPACES) {
  const example::Polymerised outcome = example::polymerise(Space{}, 12);
  CHECK(outcome.error < 1e-11);  // the loop ends at 1e-13, and the fastest cell has 0.02 left
  CHECK(outcome.fewest_iterations < outcome.most_iterations);
  CHECK(outcome.most_iterations < 20);
}
