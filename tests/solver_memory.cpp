#include "counting_space.hpp"
#include "systems.hpp"

using test::Counting, test::CountingQueue;

TEST_CASE("Jacobi CG holds five vectors, allocates none to solve, and keeps neither b nor x") {
  const Counting space;
  const CountingQueue& queue = space.queue();
  const auto a = rf::to_csr_view(space, rf::poisson2d(50));
  const std::size_t matrix_bytes = queue.bytes_held, vector_bytes = sizeof(double) * 2500;
  rf::ConjugateGradient cg(space, a, rf::Jacobi(space, a));
  {
    const auto b = test::upload(space, test::random_vector(a.rows()));
    const test::Vector<Counting, double> x(space, "x", a.rows());
    const std::size_t allocations = queue.allocations;
    CHECK(cg.solve(b, x).status == rf::SolveStatus::converged);
    CHECK(queue.allocations == allocations);
  }
  CHECK(cg.plan().lowering == "host");
  CHECK((queue.bytes_held - matrix_bytes) / vector_bytes == 5);
}

TEST_CASE("whichever allocation of a set-up fails, it throws and holds nothing afterwards") {
  const Counting space;
  CountingQueue& queue = space.queue();
  const auto set_up = [&] {
    const rf::SparseMatrix a(space, rf::poisson2d(6));
    const rf::ConjugateGradient cg(space, a, rf::Chebyshev(space, a));
    const rf::Multigrid m(space, rf::SparseMatrix(space, rf::poisson2d(25)));
    rf::ParticleSwarm swarm(space, {.lower = {0}, .upper = {1}, .history = true});
    swarm.ask();
  };
  set_up();
  const std::size_t needed = queue.allocations;
  REQUIRE(needed > 20);
  for (std::size_t granted = 0; granted < needed; ++granted) {
    queue.most_allocations = queue.allocations + granted;
    CHECK_ERROR(set_up(), "not enough memory");
    CHECK(queue.bytes_held == 0);
  }
}

TEST_CASE("a multigrid holds 4 times its matrix as CSR, and its set-up 10 times") {
  for (const rf::HostMatrix& matrix : {rf::poisson2d(320), rf::poisson3d(47)}) {
    const Counting space;
    CountingQueue& queue = space.queue();
    const auto a = rf::to_csr_view(space, matrix);
    const std::size_t csr = queue.bytes_held;
    const rf::Multigrid m(space, a);
    CHECK(queue.bytes_held - csr == m.bytes());
    CHECK(queue.bytes_held - csr <= 4 * csr);
    CHECK(queue.most_held - csr <= 10 * csr);
  }
}
