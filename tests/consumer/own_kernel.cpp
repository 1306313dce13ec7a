// A kernel in the program, beside those of its shared library.

#include <refrain/refrain.hpp>

void double_all(const refrain::View<double*>& x) {
  refrain::parallel_for(
      refrain::DefaultSpace{}, "double", x.size(), REFRAIN_LAMBDA(refrain::Index i) { x(i) *= 2; });
}
