#include <algorithm>
#include <array>

#include <refrain/refrain.hpp>

#if !defined(FROM_CXX_FLAGS) || !defined(FROM_OPTIONS)
#error "the consumer's flags were lost"
#endif

double sum_of(const refrain::View<double*>& x) {
  double total = 0;
  refrain::parallel_reduce(
      refrain::DefaultSpace{}, "sum", x.size(),
      REFRAIN_LAMBDA(refrain::Index i, double& sum) {
        const std::array<double, 2> both{x(i), 1e9};  // the check of kernels must allow these
        sum += std::min(both.at(0), both[1]);
      },
      total);
  return total;
}
