#include <array>
#include <complex>
#include <sstream>

#include "support.hpp"

namespace {

using Complex = rf::Complex<double>;
constexpr int complex_functions = 12;

REFRAIN_FUNCTION std::array<Complex, complex_functions> functions_of(Complex z, Complex w) {
  return {z * w + 1.0, 2.0 - z / w,      1.0 / w, conj(z) * norm(w), Complex(abs(z), arg(z)),
          exp(z),      log(w),           sqrt(z), pow(w, z),         sin(z),
          cos(z),      sinh(z) - cosh(w)};
}

template <class Space>
struct TryComplex {
  test::Vector<Space, Complex> z, by_atomics;
  test::Vector<Space, std::array<Complex, complex_functions>> results;

  REFRAIN_FUNCTION void operator()(Index i, Complex& sum) const {
    results(i) = functions_of(z(i), z(z.size() - 1 - i) + 0.25);
    rf::atomic_add(&by_atomics(0), z(i));
    sum += z(i);
  }
};

struct NormalMoments {
  REFRAIN_FUNCTION void operator()(Index i, double& mean, double& square, double& fourth,
                                   double& cross) const {
    const rf::RandomBits bits = rf::Philox(7)(i);
    const double x = i % 2 == 0 ? bits.normal(0) : bits.normal<float>(3);
    const double y = i % 2 == 0 ? bits.normal(1) : bits.normal<float>(2);
    mean += x + y, square += x * x + y * y, fourth += x * x * x * x + y * y * y * y, cross += x * y;
  }
};

}  // namespace

TEST_CASE_TEMPLATE("Complex computes what std::complex does", Space, ALL_SPACES) {
  const Space space;
  const std::vector<Complex> z{{1, 2}, {-3, 0.5}, {-2, -0.0}, {0, 0}, {0.125, -4}, {-1, 0}, {5, 0}};
  const TryComplex<Space> body{
      test::upload(space, z), {space, "by atomics", 1}, {space, "results", z.size()}};
  Complex sum;
  rf::parallel_reduce(space, "complex", z.size(), body, sum);
  CHECK(sum == Complex(0.125, -1.5));
  CHECK(test::download(space, body.by_atomics)[0] == sum);

  const auto results = test::download(space, body.results);
  for (std::size_t i = 0; i < z.size(); ++i) {
    using Standard = std::complex<double>;
    const Standard a(z[i].real(), z[i].imag());
    const Complex other = z[z.size() - 1 - i] + 0.25;
    const Standard b(other.real(), other.imag());
    const Standard expected[complex_functions] = {
        a * b + 1.0,      2.0 - a / b, 1.0 / b, conj(a) * norm(b),
        {abs(a), arg(a)}, exp(a),      log(b),  sqrt(a),
        pow(b, a),        sin(a),      cos(a),  sinh(a) - cosh(b)};
    for (int k = 0; k < complex_functions; ++k)  // a few roundings in each
      CHECK(abs(results[i][k] - Complex(expected[k])) <= 1e-14 * (1 + abs(expected[k])));
  }
  CHECK(Complex(1e308, 1e308) / Complex(1e308, -1e308) == Complex(0, 1));
  CHECK(Complex(1e308, 1e308) / Complex(1, 1) == Complex(1e308, 0));
  CHECK(abs(sqrt(Complex(0, 1.62e308)) / 9e153 - Complex(1, 1)) < 1e-15);
  CHECK((std::ostringstream() << Complex(1, -2.5)).str() == "(1,-2.5)");
}

TEST_CASE_TEMPLATE("normal draws have the moments of that distribution", Space, ALL_SPACES) {
  constexpr int pairs = 50'000;
  double mean = 0, square = 0, fourth = 0, cross = 0;
  rf::parallel_reduce(Space{}, "moments", pairs, NormalMoments{}, mean, square, fourth, cross);
  // Each bound is four standard errors.
  CHECK(std::fabs(mean / (2 * pairs)) < 0.013);
  CHECK(std::fabs(square / (2 * pairs) - 1) < 0.018);
  CHECK(std::fabs(fourth / (2 * pairs) - 3) < 0.125);
  CHECK(std::fabs(cross / pairs) < 0.018);
}
