// The frame keeps its promises whatever slip a user's Krylov method has.

#include <sstream>

#include "systems.hpp"

namespace {

enum class Slip : std::uint8_t { none, claims_convergence, counts_nan, never_counts };
Slip slip = Slip::none;

/// Minimal residual iteration, with a step of its own that halves v, and two loops that it could do
/// without.
struct MinimalResidual {
  static constexpr std::string_view name = "MinimalResidual", label = "mr";
  static constexpr rf::Matrices matrices = rf::Matrices::any;

  struct State : rf::Convergence {
    double alpha = 0;
    int idled = 0;

    void advance(double rr) {
      if (slip != Slip::never_counts) count(slip == Slip::counts_nan ? NAN : rr);
      if (slip == Slip::claims_convergence && iterations() > 3) fail(rf::SolveStatus::converged);
    }
  };

  template <class System>
  static rf::Step auto program(const System& system) {
    using namespace rf::statements;
    const auto& [a, m, x, r, w] = system.names();
    const Vector<0> v;
    const Number<&State::alpha> alpha;
    const auto halve = rf::for_step("halve", a.rows(), [own = system[v]](Index i) { own(i) /= 2; });
    // clang-format off
    return system.until_converged(v,
        rf::run_if(starting, system.steps("start", r = v, r *= scale)),
        rf::repeat_while([](const State& s) { return s.idled < 1500; },
            rf::update_step("idle", [](State& s) { ++s.idled; })),
        rf::repeat_while(iterating, rf::repeat_while(iterating, system.steps("mr",
            alpha = 2,
            v = alpha * a * r,
            halve,
            alpha = dot(v, r),
            alpha /= dot(v, v),
            x += alpha * r,
            r -= alpha * v,
            call<&State::advance>(dot(r, r))))));
    // clang-format on
  }
};

}  // namespace

TEST_CASE("only the true residual can end a user's method as converged") {
  const rf::OpenMP space;
  const rf::HostMatrix matrix = rf::poisson2d(5);
  const Doubles rhs = test::random_vector(matrix.rows);
  auto solver =
      rf::make_solver<MinimalResidual>(space, rf::to_csr_view(space, matrix), {.rtol = 1e-6});
  const test::Vector<rf::OpenMP, double> x(space, "x", matrix.rows);
  const auto solve = [&](Slip with, Index limit = 250) {
    slip = with;
    rf::deep_copy(space, x, 0.0);
    return solver.solve(test::upload(space, rhs), x, {.rtol = 1e-6, .max_iterations = limit});
  };
  for (const Slip with : {Slip::none, Slip::claims_convergence, Slip::counts_nan}) {
    const bool converged = solve(with).status == rf::SolveStatus::converged;
    CHECK(converged == (test::true_residual(matrix, rhs, test::download(space, x)) <= 1e-6));
    CHECK((converged || with != Slip::none));
  }
  CHECK(solve(Slip::counts_nan, 1'000'000).iterations < 250);
  slip = Slip::never_counts;
  CHECK(solver.solve(test::upload(space, rhs), x, {.rtol = 0}).status ==
        rf::SolveStatus::count_not_called);
  CHECK(solve(Slip::none).status == rf::SolveStatus::converged);

  std::ostringstream text;
  text << solver.plan();
  CHECK(text.str().starts_with("region: "));
}

TEST_CASE("a user's method with a step of its own solves a batch") {
  const rf::OpenMP space;
  const rf::HostMatrix matrix = rf::poisson2d(5);
  const rf::BatchMatrix a(space, rf::to_csr_view(space, matrix), 20);
  const rf::View<double**, rf::OpenMP::Memory> b(space, "b", 25, 20), x(space, "x", 25, 20);
  for (Index s = 0; s < 20; ++s) b(s, s) = 1;
  auto solver = rf::make_solver<MinimalResidual>(space, a);
  slip = Slip::never_counts;
  CHECK(solver.solve(b, x, {.rtol = 0})[0].status == rf::SolveStatus::count_not_called);
  slip = Slip::none;
  rf::deep_copy(space, x, 0.0);
  solver.solve(b, x);
  for (Index s = 0; s < 20; ++s) {
    Doubles rhs(25), found(25);
    rhs[s] = 1;
    for (Index i = 0; i < 25; ++i) found[i] = x(i, s);
    CHECK(test::true_residual(matrix, rhs, found) <= 1e-8);
  }
}
