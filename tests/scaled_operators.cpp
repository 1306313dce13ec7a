// Each kind of operator gives a solver the scales of its rows in its own way.

#include "systems.hpp"

namespace {

using HostVector = rf::View<double*, rf::OpenMP::Memory>;

/// A rod of five nodes, whose ends are held by a penalty. It tells no more than its rows.
struct HeldRod {
  using value_type = double;

  static Index rows() { return 5; }
  static double centre(Index i) { return i % 4 == 0 ? 1e30 : 2; }
  template <class Vector>
  double times(Index i, const Vector& v) const {
    return centre(i) * v(i) - (i > 0 ? v(i - 1) : 0) - (i < 4 ? v(i + 1) : 0);
  }
};

struct OpaqueRod {
  using value_type = double;

  static Index rows() { return 5; }
  void apply(const rf::OpenMP& space, const HostVector& in, const HostVector& out) const {
    rf::parallel_for(space, "rod", 5, [=](Index i) { out(i) = HeldRod{}.times(i, in); });
  }
};

struct OpaqueRodWithDiagonal : OpaqueRod {
  double diagonal(Index i) const { return HeldRod::centre(i); }
};

/// x0 + x1 = 3, and 1e-20 x0 = 1e-20 with 0 on the diagonal.
struct FaintConstraint {
  using value_type = double;

  static Index rows() { return 2; }
  template <class Vector>
  double times(Index i, const Vector& v) const {
    return i == 0 ? v(0) + v(1) : 1e-20 * v(0);
  }
};

struct OpaqueConstraint {
  using value_type = double;

  static Index rows() { return 2; }
  double diagonal(Index i) const { return i == 0 ? 1 : 0; }
  void apply(const rf::OpenMP& space, const HostVector& in, const HostVector& out) const {
    rf::parallel_for(space, "rows", 2, [=](Index i) { out(i) = FaintConstraint{}.times(i, in); });
  }
};

template <class Solver>
std::pair<rf::SolveResult, Doubles> solve_from(Solver solver, Doubles b, Doubles x,
                                               const rf::SolveOptions& options = {}) {
  const rf::SolveResult result = solver.solve({b.data(), b.size()}, {x.data(), x.size()}, options);
  return {result, x};
}

}  // namespace

TEST_CASE("a hidden row is seen through rows, a diagonal, a diagonal preconditioner or probes") {
  const rf::OpenMP space;
  const Doubles b{1e30, 1, 1, 1, 1e30}, ends{1, 0, 0, 0, 1}, answer{1, 2.5, 3, 2.5, 1};
  const auto check = [&](auto solver) {
    const auto [result, x] = solve_from(std::move(solver), b, ends);
    CHECK(result.iterations > 0);
    CHECK((result.status == rf::SolveStatus::converged) == (test::distance(x, answer) < 1e-6));
    return result.status;
  };
  check(rf::ConjugateGradient(space, HeldRod{}));
  check(rf::ConjugateGradient(space, OpaqueRodWithDiagonal{}));
  check(rf::ConjugateGradient(space, OpaqueRod{}));
  check(rf::BiCGStab(space, OpaqueRod{}));
  const rf::Jacobi jacobi(space, OpaqueRodWithDiagonal{});
  CHECK(check(rf::ConjugateGradient(space, OpaqueRod{}, jacobi)) == rf::SolveStatus::converged);
}

TEST_CASE_TEMPLATE("an operator's row with 0 on its diagonal is not hidden", A, FaintConstraint,
                   OpaqueConstraint) {
  const auto [result, x] =
      solve_from(rf::BiCGStab(rf::OpenMP{}, A{}), {3, 1e-20}, {3, 0}, {.max_iterations = 0});
  CHECK(result.relative_residual < 1e-8);
  CHECK(result.status == rf::SolveStatus::iteration_limit);
}

TEST_CASE("a solver works on a CsrView with 64-bit or unsigned indices") {
  const rf::OpenMP space;
  const rf::CsrView a(test::upload(space, std::vector<std::size_t>{0, 2, 4}),
                      test::upload(space, std::vector<std::int64_t>{0, 1, 0, 1}),
                      test::upload(space, Doubles{2, -1, -1, 2}));
  const auto [result, x] = solve_from(rf::ConjugateGradient(space, a), {0, 3}, {0, 0});
  CHECK(result.status == rf::SolveStatus::converged);
  CHECK(test::distance(x, {1, 2}) < 1e-14);
}
