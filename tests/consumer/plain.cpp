#include <refrain/refrain.hpp>

refrain::View<double*> halves(refrain::Index n) {
  const refrain::DefaultSpace space;
  const refrain::View<double*> x(space, "x", n);
  refrain::deep_copy(space, x, 0.5);
  return x;
}
