#include <refrain/refrain.hpp>

#if !defined(FROM_CXX_FLAGS) || !defined(FROM_OPTIONS)
#error "the consumer's flags were lost"
#endif

double sum_of(const refrain::View<double*>& x) {
  double total = 0;
  refrain::parallel_reduce(
      refrain::DefaultSpace{}, "sum", x.size(),
      REFRAIN_LAMBDA(refrain::Index i, double& sum) { sum += x(i); }, total);
  return total;
}
