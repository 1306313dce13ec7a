// The solvers and the swarm on a GPU that is used for long, shared, full or lacking.

#include <future>
#include <latch>

#include "implicit_steps.hpp"
#include "swarm_support.hpp"
#include "usage.hpp"

namespace {

/// The sides of grids whose solves are one block, one cluster and a cooperative grid.
constexpr Index sides_of_each_reach[] = {20, 70, 200};

constexpr int threads = 4, rounds = 10;

/// How often `work` gives what is expected, when each thread calls it in each round.
template <class Result, class Work>
int count_matches(const Result& expected, const Work& work) {
  std::latch start(threads);
  std::vector<std::future<int>> matches(threads);
  for (std::future<int>& count : matches)
    count = std::async(std::launch::async, [&] {
      start.arrive_and_wait();
      int same = 0;
      for (int round = 0; round < rounds; ++round) same += work() == expected;
      return same;
    });
  int total = 0;
  for (std::future<int>& count : matches) total += count.get();
  return total;
}

}  // namespace

TEST_CASE_TEMPLATE("a hundred thousand solves, each recorded anew, leave memory flat" *
                       doctest::test_suite("huge"),
                   Space, rf::CudaGraph) {
  const Space space;
  const rf::SparseMatrix<double, rf::CudaMemory> a(space, rf::poisson2d(4));
  const auto b = test::upload(space, test::random_vector(a.rows()));
  const test::Vector<Space, double> x(space, "x", a.rows());
  rf::ConjugateGradient cg(space, a, rf::Jacobi(space, a));
  const auto solve = [&](int times) {
    for (int k = 0; k < times; ++k) {
      rf::record(space, "solve", [&] {
        rf::deep_copy(space, x, 0.0);
        cg.enqueue(b, x);
      }).launch();
      cg.solve(b, x);
    }
    return test::bytes_in_use(space);
  };
  constexpr int warm_up = 1000, cycles = 100'000;
  const test::Usage before = solve(warm_up), after = solve(cycles);
  CHECK(cg.report().get().solves == 2 * (warm_up + cycles));
  CHECK(cg.report().get().failures == 0);
  CHECK(after.host - before.host < 4 * cycles);  // the least leak is 32 bytes a cycle
  CHECK(after.device - before.device <= 0);
}

TEST_CASE_TEMPLATE("a hundred thousand time steps with multigrid updates leave memory flat" *
                       doctest::test_suite("huge"),
                   Space, rf::CudaGraph) {
  const Space space;
  test::ImplicitSteps code(space, rf::poisson2d(25));
  rf::StaticGraph graph(space);
  const auto step = [&] { code.solve(), rf::run(space, code.clock, code.check()); };
  Index steps = 0;
  const auto advance = [&](Index hundreds) {  // each hundred is recorded anew
    for (Index k = 0; k < hundreds; ++k) {
      step();
      graph(step);
      rf::record(space, "step", step).launch();
      code.run_until(steps += 100);
    }
    return test::bytes_in_use(space);
  };
  const test::Usage before = advance(50), after = advance(1000);
  CHECK(code.clock.get().error < test::step_tolerance);
  CHECK(code.cg.report().get().solves == steps);
  CHECK(code.cg.report().get().failures == 0);
  CHECK(after.host - before.host < 16 * 1000);  // the least leak is 32 bytes a recording
  CHECK(after.device - before.device <= 0);
}

TEST_CASE_TEMPLATE("four threads step on the default queue at once, and get one thread's bits" *
                       doctest::test_suite("huge"),
                   Space, rf::CudaGraph) {
  const auto simulate = [] {
    const Space space;
    test::ImplicitSteps code(space, rf::poisson2d(30));
    code.solve();
    code.run_until(5);
    return test::download(space, code.x);
  };
  CHECK(count_matches(simulate(), simulate) == threads * rounds);
}

TEST_CASE_TEMPLATE("four threads fuse at once on their own queues, and get one thread's bits" *
                       doctest::test_suite("huge"),
                   Space, rf::CudaGraph) {
  const auto solve_each = [](const Space& space) {
    std::vector<Doubles> answers;
    for (const Index side : sides_of_each_reach)
      answers.push_back(test::solve(space, rf::poisson2d(side), test::random_vector(side * side),
                                    {}, {test::With::jacobi})
                            .x);
    return answers;
  };
  const typename Space::Options fused{.lowering = rf::Lowering::fused};
  const auto on_new_queue = [&] { return solve_each(Space(fused)); };
  CHECK(count_matches(on_new_queue(), on_new_queue) == threads * rounds);
}

TEST_CASE_TEMPLATE("a GPU that fills up in mid-set-up gives all back, and goes on" *
                       doctest::test_suite("huge"),
                   Space, rf::CudaGraph) {
  const Space space;
  const rf::HostMatrix matrix = rf::poisson2d(1000);
  const Doubles b = test::random_vector(matrix.rows);
  const auto solve = [&] {
    const rf::SparseMatrix a(space, matrix);
    const rf::Multigrid m(space, a);
    rf::record(space, "update", [&] { m.update(space, a); }).launch();
    return test::solve_with(space, a, m, b, Doubles(b.size()), {.max_iterations = 5}, {}).x;
  };
  const Doubles expected = solve();
  std::size_t free = 0, total = 0;
  REQUIRE(cudaMemGetInfo(&free, &total) == cudaSuccess);
  constexpr Index room = Index{1600} << 20, step = Index{16} << 20;
  const test::Vector<Space, char> most(space, "most", static_cast<Index>(free) - room);
  std::vector<test::Vector<Space, char>> rest;
  CHECK_ERROR(while (true) rest.emplace_back(space, "rest", step), "not enough memory");
  const auto in_use = [&] {  // a View that does not fit empties the pool
    CHECK_ERROR((test::Vector<Space, char>(space, "too much", 2 * room)), "not enough memory");
    return test::bytes_in_use(space).device;
  };
  int failures = 0;
  for (; !rest.empty(); rest.pop_back()) {
    const Index before = in_use();
    const std::string error = test::error_from([&] { CHECK(solve() == expected); });
    if (error == "no error") break;
    ++failures;
    CHECK_MESSAGE(error.find("memory") != std::string::npos, error);
    CHECK(in_use() <= before);
  }
  CHECK(failures > 4);
  CHECK(!rest.empty());
}

TEST_CASE_TEMPLATE("solvers and swarms fall back on a GPU that lacks a capability", Space,
                   rf::CudaGraph) {
  const Space space(typename Space::Options{});
  rf::detail::cuda::Capabilities& device = space.queue().capabilities();
  SUBCASE("no clusters") { device.clusters = false; }
  SUBCASE("no cooperative launch") { device.cooperative_launch = false; }
  SUBCASE("neither") { device.clusters = device.cooperative_launch = false; }
  SUBCASE("a time limit") { device.kernel_time_limit = true; }
  for (const Index side : sides_of_each_reach) {
    rf::HostMatrix a = rf::poisson2d(side);
    for (double& value : a.values) value *= value > 0 ? 10 : 1;  // so that few iterations do
    const Doubles b = test::random_vector(a.rows);
    for (const test::By by : {test::By::cg, test::By::bicgstab})
      CHECK(test::true_residual(a, b, test::solve(space, a, b, {}, {test::With::jacobi, by}).x) <=
            1e-8);
  }
  for (const Index particles : {40, 1000, 20'000}) {
    const auto options = test::swarm_options(particles, 3, 5);
    const test::Landscape<double> bowl{test::Terrain::bowl};
    // The reduction is exact, so the lowering changes no bit.
    test::check_same(rf::ParticleSwarm(space, options).minimize(bowl),
                     rf::ParticleSwarm(Space{}, options).minimize(bowl));
  }
}
