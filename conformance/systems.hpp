#pragma once

#include <cmath>
#include <numeric>
#include <random>

#include "support.hpp"

using Doubles = std::vector<double>;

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

inline double dot(const Doubles& u, const Doubles& v) {
  return std::inner_product(u.begin(), u.end(), v.begin(), 0.0);
}

inline double distance(Doubles u, const Doubles& v) {
  for (std::size_t i = 0; i < u.size(); ++i) u[i] -= v[i];
  return std::sqrt(dot(u, u));
}

inline Doubles product(const rf::HostMatrix& a, const Doubles& v) {
  Doubles out(a.rows);
  for (Index i = 0; i < a.rows; ++i)
    for (int k = a.offsets[i]; k < a.offsets[i + 1]; ++k)
      out[i] += a.values[k] * v[a.column_indices[k]];
  return out;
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

enum class By : bool { cg, bicgstab };
enum class With : std::uint8_t { nothing, jacobi, block_jacobi, chebyshev };
inline constexpr With every_preconditioner[] = {With::nothing, With::jacobi, With::block_jacobi,
                                                With::chebyshev};

struct How {
  With with = With::nothing;
  By by = By::cg;
  const rf::Monitor<rf::SolveProgress>* monitor = nullptr;
};

template <class T>
struct Solved : rf::SolveResult {
  std::vector<T> x;
};

/// One solve from start to finish. The guess is 0 unless given. To save compiling, a solve in float
/// has no preconditioner.
template <class Space, class T = double>
Solved<T> solve(const Space& space, const rf::HostMatrix& matrix, const std::vector<T>& rhs,
                const rf::SolveOptions& options = {}, const How& how = {},
                std::vector<T> guess = {}) {
  guess.resize(rhs.size());
  const rf::SparseMatrix<T, typename Space::Memory> a(space, matrix);
  const auto b = upload(space, rhs), x = upload(space, guess);
  const rf::Monitor<rf::SolveProgress> none,
      &monitor = how.monitor != nullptr ? *how.monitor : none;
  const auto with = [&](const auto& m) {
    const rf::SolveResult result =
        how.by == By::cg ? rf::ConjugateGradient(space, a, m).solve(b, x, options, monitor)
                         : rf::BiCGStab(space, a, m).solve(b, x, options, monitor);
    return Solved<T>{result, download(space, x)};
  };
  if constexpr (std::same_as<T, double>) {
    if (how.with == With::jacobi) return with(rf::Jacobi(space, a));
    if (how.with == With::block_jacobi) return with(rf::BlockJacobi(space, a));
    if (how.with == With::chebyshev) return with(rf::Chebyshev(space, a));
  }
  return with(rf::NoPreconditioner{});
}

}  // namespace test

namespace refrain {
inline doctest::String toString(SolveStatus status) {  // NOLINT(readability-identifier-naming)
  return std::string(to_string(status)).c_str();
}
}  // namespace refrain
