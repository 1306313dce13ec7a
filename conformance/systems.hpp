#pragma once

#include <cmath>
#include <random>

#include "support.hpp"

namespace test {

inline rf::HostMatrix diagonal_matrix(const std::vector<double>& entries) {
  rf::HostMatrix a{.rows = std::ssize(entries), .columns = std::ssize(entries), .values = entries};
  for (int i = 0; i < a.rows; ++i) {
    a.column_indices.push_back(i);
    a.offsets.push_back(i + 1);
  }
  return a;
}

template <class T = double>
std::vector<T> random_vector(Index n, unsigned seed = 1) {
  std::mt19937 random(seed);
  std::vector<T> values(n);
  for (T& value : values) value = std::uniform_real_distribution<T>(-1, 1)(random);
  return values;
}

/// |b - A x| / |b| in extended precision, by a plain loop.
template <class T>
double true_residual(const rf::HostMatrix& a, const std::vector<T>& b, const std::vector<T>& x) {
  long double rr = 0, bb = 0;
  for (Index i = 0; i < a.rows; ++i) {
    long double r = b[i];
    for (int k = a.offsets[i]; k < a.offsets[i + 1]; ++k)
      r -= static_cast<long double>(a.values[k]) * x[a.column_indices[k]];
    rr += r * r;
    bb += static_cast<long double>(b[i]) * b[i];
  }
  return static_cast<double>(std::sqrt(rr / bb));
}

enum class With : bool { nothing, jacobi };

template <class T>
struct Solved : rf::SolveResult {
  std::vector<T> x;
};

/// One solve from start to finish. The guess is 0 unless given.
template <class Space, class T = double>
Solved<T> solve(const Space& space, const rf::HostMatrix& matrix, const std::vector<T>& rhs,
                const rf::SolveOptions& options = {}, With with = With::nothing,
                std::vector<T> guess = {}) {
  guess.resize(rhs.size());
  const auto a = rf::to_csr_view<T>(space, matrix);
  const auto b = upload(space, rhs), x = upload(space, guess);
  const rf::SolveResult result =
      with == With::jacobi
          ? rf::ConjugateGradient(space, a, rf::Jacobi(space, a), options).solve(b, x)
          : rf::ConjugateGradient(space, a, options).solve(b, x);
  return {result, download(space, x)};
}

}  // namespace test

namespace refrain {
inline doctest::String toString(SolveStatus status) {  // NOLINT(readability-identifier-naming)
  return std::string(to_string(status)).c_str();
}
}  // namespace refrain
