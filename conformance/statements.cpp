// Statements mean what they would one after another, whatever steps are derived from them.

#include "systems.hpp"

namespace said {

using namespace rf::statements;

struct State {
  Twins twins;
  double s = 2, t = 0, h[17] = {};
  int passes = 3, count = 0;

  REFRAIN_FUNCTION void take(double value) {
    t += value;
    --passes;
  }
};

inline constexpr Vector<0> x;
inline constexpr Vector<1> y;
inline constexpr Vector<2> z;
inline constexpr Number<&State::s> s;
inline constexpr Number<&State::t> t;
inline constexpr Number<&State::passes> passes;
inline constexpr Number<&State::count> count;

/// A matrix of which statements see only the whole product.
template <class Space>
struct Hidden {
  using value_type = double;
  rf::SparseMatrix<double, typename Space::Memory> a;

  Index rows() const { return a.rows(); }
  template <class In, class Out>
  void apply(const Space& space, const In& in, const Out& out) const {
    a.apply(space, in, out);
  }
};

template <class Space, rf::Step Program>
State run(const Space& space, const Program& program) {
  const test::Scalar<Space, State> state(space, "statements", {});
  rf::run(space, state, program);
  return state.get();
}

/// The steps that a solver would derive, for statements that may name a Twinned vector.
template <class Space, class... Statements>
rf::Step auto method_steps(Vectors<Space>& vectors, const Statements&... statements) {
  namespace algebra = rf::detail::algebra;
  return algebra::derive(vectors.template detail_scope<false>("test"), algebra::Draft<>{},
                         statements...);
}

inline Doubles combined(Doubles u, double factor, const Doubles& v) {
  for (std::size_t i = 0; i < u.size(); ++i) u[i] += factor * v[i];
  return u;
}

}  // namespace said

TEST_CASE_TEMPLATE("statements mean what they would in turn, with any kind of operator", Space,
                   ALL_SPACES) {
  using namespace said;
  const Space space = test::each_variant<Space>();
  const auto check = [&](const rf::HostMatrix& matrix, const auto& a, const auto& p) {
    const Doubles given = test::random_vector(matrix.rows);
    Vectors vectors(space, "test", matrix.rows);
    vectors.bind(z, test::Vector<Space, const double>(test::upload(space, given)));
    // clang-format off
    const State last = run(space, rf::sequence(
        rf::repeat_while(passes, method_steps(vectors,
            p = z + p / s,
            y = z - a * p,
            x += y,
            s = sqrt(dot(y, y)),
            call<&State::take>(dot(x, s * z)))),
        method_steps(vectors, y = p, swap(x, y))));
    // clang-format on

    Doubles want_p(matrix.rows), want_x = want_p;
    double want_s = 2, want_t = 0;
    for (int pass = 0; pass < 3; ++pass) {
      want_p = combined(given, 1 / want_s, want_p);
      const Doubles want_y = combined(given, -1, test::product(matrix, want_p));
      want_x = combined(want_x, 1, want_y);
      want_s = std::sqrt(test::dot(want_y, want_y));
      want_t += want_s * test::dot(want_x, given);
    }
    CHECK(last.t == doctest::Approx(want_t).epsilon(1e-10));  // the sums' order differs
    CHECK(test::distance(test::download(space, vectors[x]), want_p) <= 1e-12 * want_s);
    CHECK(test::distance(test::download(space, vectors[y]), want_x) <= 1e-12 * want_s);
  };
  constexpr bool slow = rf::detail::CheckingMemory<typename Space::Memory>;
  for (const rf::HostMatrix& matrix : {rf::poisson2d(6), test::star(slow ? 300 : 20'000)}) {
    const rf::SparseMatrix a(space, matrix);
    check(matrix, a, Twinned<3>{});
    check(matrix, Hidden<Space>{a}, Vector<3>{});
  }
}

TEST_CASE_TEMPLATE("a stored product and a row's own do not mix in one step", Space, ALL_SPACES) {
  using namespace said;
  const Space space;
  const rf::SparseMatrix a(space, rf::tridiagonal(4));
  const Hidden<Space> hidden{a};
  const Twinned<3> p;
  Vectors vectors(space, "test", 4);
  run(space, method_steps(vectors, z = 1, p += hidden * z, y = a * p, x += hidden * y, z = a * p));
  const Doubles want_y =
      test::product(rf::tridiagonal(4), test::product(rf::tridiagonal(4), Doubles(4, 1)));
  CHECK(test::download(space, vectors[y]) == want_y);
  CHECK(test::download(space, vectors[z]) == want_y);
  CHECK(test::download(space, vectors[x]) == test::product(rf::tridiagonal(4), want_y));
}

TEST_CASE_TEMPLATE("a step takes as many statements as it can", Space, ALL_SPACES) {
  using namespace said;
  const Space space;
  const auto a = rf::to_csr_view(space, rf::tridiagonal(6));
  const rf::Jacobi jacobi(space, a);
  const rf::BlockJacobi blocks(space, a);
  Vectors vectors(space, "test", 6);
  const auto steps = [&](const auto&... statements) {
    return decltype(vectors.steps("test", statements...))::outline.kernels;
  };
  CHECK(steps(x += s * y, z = jacobi * x, s = dot(x, z), t = norm(x)) == 1);
  CHECK(steps(z = 1, y = a * x, s = dot(x, y)) == 1);
  CHECK(steps(x += z, y = blocks * x, s = dot(x, y)) == 1);
  CHECK(steps(s = dot(x, x), x = x / s) == 2);
  CHECK(steps(x += z, y = a * x) == 2);
  CHECK(steps(y = a * x, x += y) == 2);
  CHECK(steps(y = a * x, z = a * x) == 2);
}

TEST_CASE_TEMPLATE("a basis is projected on, and combined, up to the column in use", Space,
                   ALL_SPACES) {
  using namespace said;
  const Space space = test::each_variant<Space>();
  const Basis<5, 17> v;
  const Numbers<&State::h> h;
  Vectors vectors(space, "test", 3);
  vectors.bind(x, test::upload(space, Doubles{1, 2, 2}));
  // Column k is (k + 1) x.
  const State last =
      run(space,
          rf::sequence(vectors.steps("count", passes = 17),
                       rf::repeat_while(passes, vectors.steps("fill", v[count] = (count + 1) * x,
                                                              count += 1, passes += -1)),
                       vectors.steps("use", h = dots(v.first(count), x), y = v.first(count) * h)));
  for (int k = 0; k < 17; ++k) CHECK(last.h[k] == 9 * (k + 1));
  CHECK(test::download(space, vectors[y]) == Doubles{9 * 1785, 18 * 1785, 18 * 1785});
}

TEST_CASE_TEMPLATE("vectors that do not fit their statements are refused with the cause", Space,
                   ALL_SPACES) {
  using namespace said;
  const Space space;
  const test::Vector<Space, double> three(space, "three", 3), two(space, "two", 2);
  Vectors vectors(space, "test", 3);
  vectors.bind(x, test::Vector<Space, const double>(three));
  CHECK_ERROR(vectors.bind(y, two), R"(they have 3 rows but "two" holds 2 elements)");
  CHECK_ERROR(vectors.bind(y, three), "share memory");
  CHECK_ERROR(vectors.steps("step", x = y), "number 0 is bound to a View of const");
  CHECK_ERROR(method_steps(vectors, z = Twinned<0>{}), "number 0 names two kinds of vector");
  const Basis<0, 1> column;
  CHECK_ERROR(vectors.steps("step", z = column[count]), "number 0 names two kinds of vector");
  CHECK_ERROR(vectors.steps("step", y = rf::to_csr_view(space, rf::tridiagonal(2)) * x),
              "the vectors have 3 rows but an operator has 2");
  const rf::Jacobi small(space, rf::to_csr_view(space, rf::tridiagonal(2)));
  CHECK_ERROR(vectors.steps("step", y = x + select(s, abs(small * x))), "an operator has 2");
  CHECK_ERROR(vectors.bind(z, test::upload(space, Doubles(3))), "number 2 is in use already");
}

TEST_CASE_TEMPLATE("a recording zeroes the Vectors that were made in it, and no others", Space,
                   ALL_SPACES) {
  using namespace said;
  const Space space;
  const test::Scalar<Space, State> state(space, "statements", {});
  Vectors outer(space, "outer", 2);
  const rf::Recording module = rf::record(space, "module", [&] {
    Vectors inner(space, "inner", 2);
    const auto add = [&](auto& vectors) { rf::run(space, state, vectors.steps("add", y += x)); };
    inner.bind(x, outer[x]);
    const rf::Recording part = rf::record(space, "part", [&] { add(inner); });
    part.launch();
    part.launch();
    rf::deep_copy(space, outer[z], inner[y]);
    add(outer);
  });
  rf::deep_copy(space, outer[x], 5.0);
  for (int launch = 0; launch < 3; ++launch) module.launch();
  CHECK(test::download(space, outer[y]) == Doubles{15, 15});
  CHECK(test::download(space, outer[z]) == Doubles{10, 10});

  std::optional<Vectors<Space>> kept;
  for (const bool first : {true, false}) {  // so that both recorders have one address
    const rf::Recording step = rf::record(space, "step", [&] {
      if (first)
        kept.emplace(space, "kept", 2);
      else
        rf::run(space, state, kept->steps("add", y += x + 1));
    });
    for (int launch = 0; launch < 3; ++launch) step.launch();
  }
  CHECK((kept && test::download(space, (*kept)[y]) == Doubles{3, 3}));
}

TEST_CASE_TEMPLATE("each matrix and preconditioner can be applied on its own", Space, ALL_SPACES) {
  const Space space;
  const auto applied = [&](const auto& a, const Doubles& v) {
    const auto in = test::upload(space, v), out = test::upload(space, Doubles(v.size(), NAN));
    rf::record(space, "apply", [&] { a.apply(space, in, out); }).launch();
    CHECK_ERROR(a.apply(space, in, rf::subview(out, rf::Range(0, 1))), "holds 1");
    return test::download(space, out);
  };
  const rf::HostMatrix star = test::star(20'000);
  const Doubles v = test::random_vector(star.rows), want = test::product(star, v);
  CHECK(test::distance(applied(rf::SparseMatrix(space, star), v), want) < 1e-9);  // of 1e4
  CHECK(test::distance(applied(rf::to_csr_view(space, star), v), want) < 1e-9);

  const rf::SparseMatrix a(space, rf::tridiagonal(2));
  CHECK(applied(rf::NoPreconditioner{}, {3, 0}) == Doubles{3, 0});
  CHECK(applied(rf::Jacobi(space, a), {3, 0}) == Doubles{1.5, 0});
  CHECK(test::distance(applied(rf::BlockJacobi(space, a), {3, 0}), {2, 1}) < 1e-15);
  // Three passes reduce the error to under a third.
  CHECK(test::distance(applied(rf::Chebyshev(space, a), {3, 0}), {2, 1}) < std::sqrt(5) / 3);

  const rf::SparseMatrix mixed(space, rf::HostMatrix{3, 3, {0, 1, 2, 2}, {0, 0}, {-2, -8}});
  CHECK(applied(rf::Jacobi(space, mixed, {.fill_zeros = true}), {1, 1, 1}) ==
        Doubles{-0.5, 0.125, 1});
  CHECK(applied(rf::Jacobi(space, mixed, {true, true}), {1, 1, 1}) == Doubles{0.5, 0.125, 1});
}
