#include <refrain/algorithms/sparse/detail/csr_checks.hpp>

#include "systems.hpp"

namespace {

/// The matrix with `centre` on its diagonal and `side` next to it, never stored.
struct Stencil {
  using value_type = double;
  Index n;
  double centre, side;

  Index rows() const { return n; }
  template <class Vector>
  REFRAIN_FUNCTION double times(Index i, const Vector& v) const {
    return centre * v(i) + side * ((i > 0 ? v(i - 1) : 0) + (i + 1 < n ? v(i + 1) : 0));
  }
};

/// The same, which can make CG form its direction in a step of its own.
struct MaybeScattered : Stencil {
  Index scattered;
  Index detail_scattered_entries() const { return scattered; }
};

/// The same, with its rows hidden.
struct Opaque {
  using value_type = double;
  Stencil stencil;

  Index rows() const { return stencil.n; }
  REFRAIN_FUNCTION double diagonal(Index) const { return stencil.centre; }
  template <class Space>
  void apply(const Space& space, const test::Vector<Space, const double>& in,
             const test::Vector<Space, double>& out) const {
    const Stencil a = stencil;
    rf::parallel_for(space, "apply", a.n, REFRAIN_LAMBDA(Index i) { out(i) = a.times(i, in); });
  }
};

/// Opaque, and changed by the host between solves.
struct Changing {
  using value_type = double;
  const Opaque* current;

  Index rows() const { return current->rows(); }
  template <class Space, class In, class Out>
  void apply(const Space& space, const In& in, const Out& out) const {
    current->apply(space, in, out);
  }
};

/// Promises that its product never changes, and counts how often it is asked for.
struct Steady : Opaque {
  static constexpr bool is_steady = true;
  int* calls;

  template <class Space, class In, class Out>
  void apply(const Space& space, const In& in, const Out& out) const {
    ++*calls;
    Opaque::apply(space, in, out);
  }
};
static_assert(Steady::is_steady);

}  // namespace

TEST_CASE_TEMPLATE("a steady operator is recorded once for a pair of vectors", Space, ALL_SPACES) {
  const Space space;
  int calls = 0;
  rf::ConjugateGradient cg(space, Steady{{{1, 2, 0}}, &calls});
  const auto b = test::upload(space, std::vector{1.0}), x = test::upload(space, std::vector{0.0});
  cg.solve(b, x);
  calls = 0;
  rf::deep_copy(space, b, 3.0);
  cg.solve(b, x);
  CHECK(calls == 0);
  CHECK(test::download(space, x) == std::vector{1.5});
}

TEST_CASE_TEMPLATE("a column that stands twice in a row is found", Space, ALL_SPACES) {
  const Space space;
  const auto check_columns = [&](const std::vector<int>& columns) {
    const rf::HostMatrix a{3, 3, {0, 1, 4, 5}, columns, std::vector<double>(5)};
    rf::detail::refuse_repeated_columns(space, "product", rf::to_csr_view(space, a));
  };
  CHECK_NOTHROW(check_columns({0, 0, 1, 2, 2}));
  CHECK_NOTHROW(check_columns({2, 2, 0, 1, 1}));
  CHECK_ERROR(check_columns({0, 0, 1, 1, 2}), "product: row 1 has column 1 twice");
  CHECK_ERROR(check_columns({0, 2, 0, 2, 2}), "product: row 1 has column 2 twice");
}

TEST_CASE_TEMPLATE("an opaque operator is never stale", Space, ALL_SPACES) {
  const Space space;
  Opaque scaling{{1, 2, 0}};
  rf::ConjugateGradient cg(space, Changing{&scaling});
  const auto b = test::upload(space, std::vector{1.0}), x = test::upload(space, std::vector{0.0});
  cg.solve(b, x);
  CHECK(test::download(space, x) == std::vector{0.5});
  scaling.stencil.centre = 4;
  cg.solve(b, x);
  CHECK(test::download(space, x) == std::vector{0.25});
}

TEST_CASE_TEMPLATE("one CG serves row-wise and opaque operators and preconditioners", Space,
                   ALL_SPACES) {
  const Space space = test::each_variant<Space>();
  const Index n = 100;
  const Stencil laplacian{n, 2, -1}, smoother{n, 2.5, 1};
  const std::vector<double> rhs = test::random_vector(n);
  const auto b = test::upload(space, rhs);
  const auto iterations_with = [&](const auto& a, const auto& m) {
    const test::Vector<Space, double> x(space, "x", n);
    const rf::SolveResult result = rf::ConjugateGradient(space, a, m).solve(b, x);
    CHECK(result.status == rf::SolveStatus::converged);
    CHECK(test::true_residual(rf::tridiagonal(n), rhs, test::download(space, x)) <= 1e-8);
    return result.iterations;
  };
  const Index row_wise = iterations_with(MaybeScattered{laplacian, 0}, smoother);
  CHECK(std::abs(iterations_with(MaybeScattered{laplacian, 1 << 30}, smoother) - row_wise) <= 1);
  const Index opaque = iterations_with(Opaque{laplacian}, Opaque{smoother});
  CHECK(row_wise < 80);  // without the preconditioner it takes n
  CHECK(std::abs(opaque - row_wise) <= 1);
  const Opaque a{laplacian};
  CHECK(iterations_with(a, rf::Chebyshev(space, a, rf::Degree<4>{})) < 45);
}

namespace {

/// A library's matrix, of which a solver sees only the products.
template <class Space>
struct Sealed {
  using value_type = double;
  rf::CsrView<double, typename Space::Memory> a;

  Index rows() const { return a.rows(); }
  void apply(const Space& space, const test::Vector<Space, double>& in,
             const test::Vector<Space, double>& out) const {
    const auto m = a;
    rf::parallel_for(space, "apply", rows(), REFRAIN_LAMBDA(Index i) { out(i) = m.times(i, in); });
  }
};

}  // namespace

TEST_CASE_TEMPLATE("an operator that tells no diagonal hides no row, and loses no iteration", Space,
                   ALL_SPACES) {
  const Space space = test::each_brisk_variant<Space>();
  const auto solve = [&](const rf::HostMatrix& a, const Doubles& b) {
    const test::Vector<Space, double> x(space, "x", a.rows);
    const rf::SolveResult result =
        rf::ConjugateGradient(space, Sealed<Space>{rf::to_csr_view(space, a)})
            .solve(test::upload(space, b), x);
    return std::pair(result, test::download(space, x));
  };
  for (const test::Known& system : {test::held_rod(5, 1e30), test::held_rod(9, 1e12)}) {
    const auto [result, x] = solve(system.a, system.b);
    CHECK((result.status != rf::SolveStatus::converged || system.error(x) < 1e-5));
  }
  const rf::SolveResult even = solve(rf::poisson2d(20), test::random_vector(400)).first;
  CHECK(even.status == rf::SolveStatus::converged);
  CHECK(even.weighted_residual == even.relative_residual);
}
