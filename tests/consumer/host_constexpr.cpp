// nvcc compiles each of these kernels without a word, and leaves its work out. The build must name
// every one.

#include <algorithm>
#include <array>
#include <complex>
#include <stdexcept>

#include <refrain/refrain.hpp>

namespace rf = refrain;

constexpr double checked_half(double x) {
  if (x < 0) throw std::domain_error("negative");
  return x / 2;
}

constexpr std::array<double, 2> table{1, 2};
constexpr double from_table(rf::Index i) { return table[i]; }

void use(const rf::View<double*>& x, const rf::View<std::complex<double>*>& z) {
  const rf::DefaultSpace space;
  rf::parallel_for(space, "complex", 1, REFRAIN_LAMBDA(rf::Index i) { z(i) = z(i) * z(i); });
  rf::parallel_for(space, "throw", 1, REFRAIN_LAMBDA(rf::Index i) { x(i) = checked_half(x(i)); });
  rf::parallel_for(space, "table", 1, REFRAIN_LAMBDA(rf::Index i) { x(i) = from_table(i); });
  rf::parallel_for(space, "copy", 1, REFRAIN_LAMBDA(rf::Index i) { std::copy_n(&x(0), i, &x(9)); });
}
