// Statements in a program that is no linear solver: the power method, for the largest eigenvalue.

#include <iostream>

#include <refrain/refrain.hpp>

namespace rf = refrain;

struct Power {
  double lambda = 0, length = 1, error = 1;
};
struct Unsettled {
  REFRAIN_FUNCTION bool operator()(const Power& s) const { return s.error > 1e-8 * s.lambda; }
};

int main() try {
  const rf::DefaultSpace space;
  const rf::SparseMatrix a(space, rf::tridiagonal(7));
  const rf::Scalar<Power> state(space, "power method", {});

  using namespace rf::statements;
  const Vector<0> v;
  const Vector<1> u;
  const Number<&Power::lambda> lambda;
  const Number<&Power::length> length;
  const Number<&Power::error> error;
  Vectors vectors(space, "power method", a.rows());
  rf::deep_copy(space, vectors[v], 1.0);

  // clang-format off
  rf::run(space, state, rf::repeat_while(Unsettled{}, vectors.steps("power",
      u = a * v,
      lambda = dot(u, v) / dot(v, v),
      length = norm(u),
      error = norm(u - lambda * v),
      v = u / length)));
  // clang-format on
  std::cout << "the largest eigenvalue is " << state.get().lambda << '\n';
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
