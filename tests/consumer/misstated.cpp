// Each of these statements is a common mistake, which the compiler must name.

#include <refrain/refrain.hpp>

using namespace refrain::statements;

struct State {
  double s, h[2];
  int n;
  void look(double) const {}
  void take(double) {}
};
struct Other {
  double t;
};
struct NoMatrix {
  using value_type = double;
  int rows() const;
};

void misstate(const refrain::OpenMP& space, const refrain::SparseMatrix<double>& a,
              const refrain::SparseMatrix<float>& single,
              const refrain::SparseMatrix<double, refrain::CheckedMemory>& elsewhere) {
  const Vector<0> x;
  const Vector<1> y;
  const Number<&State::s> s;
  Vectors vectors(space, "vectors", 1);
  const auto use = [](const auto&) {};
  use(y = a * (x + y));
  use(y = a * x + a * y);
  use(y = x / dot(x, x));
  use(s = x);
  use(s = dot(x, a * x));
  use(s = dot(x, s));
  use(s = dot(x, 2 * y));
  use(call<&State::look>(s));
  use(call<&State::take>(x));
  use(Vector<24>{});
  const auto columns = Basis<2, 2>{}.first(Number<&State::n>{});
  use(dots(columns, columns * Numbers<&State::h>{}));
  vectors.steps("step", x + y);
  vectors.steps("step", x = a * x);
  vectors.steps("step", y = NoMatrix{} * x);
  vectors.steps("step", y = single * x);
  vectors.steps("step", y = elsewhere * x);
  vectors.steps("step", y = refrain::HostOperator<>(1, {}) * Twinned<3>{});
  refrain::run(space, refrain::Scalar<State>(space, "state"),
               vectors.steps("step", x = Number<&Other::t>{} * x));
}
