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

/// Upwind convection and diffusion on a square.
inline rf::HostMatrix convection(Index side, double speed) {
  rf::HostMatrix a = rf::poisson2d(side);
  for (int i = 0; i < a.rows; ++i)
    for (int k = a.offsets[i]; k < a.offsets[i + 1]; ++k)
      a.values[k] += a.column_indices[k] == i ? 2 * speed : a.column_indices[k] < i ? -speed : 0;
  return a;
}

/// The matrix with its diagonal changed so that every row adds up to 0.
inline rf::HostMatrix floating(rf::HostMatrix a) {
  for (int i = 0; i < a.rows; ++i) {
    const auto row = a.values.begin() + a.offsets[i];
    const double sum = std::accumulate(row, a.values.begin() + a.offsets[i + 1], 0.0);
    for (int k = a.offsets[i]; k < a.offsets[i + 1]; ++k)
      if (a.column_indices[k] == i) a.values[k] -= sum;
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

#ifdef __SIZEOF_FLOAT128__
using Quad = __float128;  // x86's long double leaves some public matrices' residuals two digits
#else
using Quad = long double;
#endif

/// |b - A x| / |b| in quadruple precision, by a plain loop.
template <class T>
double true_residual(const rf::HostMatrix& a, const std::vector<T>& b, const std::vector<T>& x) {
  long double rr = 0, bb = 0;
  for (Index i = 0; i < a.rows; ++i) {
    Quad r = b[i];
    for (int k = a.offsets[i]; k < a.offsets[i + 1]; ++k)
      r -= static_cast<Quad>(a.values[k]) * x[a.column_indices[k]];
    rr += static_cast<long double>(r * r);
    bb += static_cast<long double>(b[i]) * b[i];
  }
  return static_cast<double>(std::sqrt(rr / bb));
}

/// A system and its solution.
struct Known {
  rf::HostMatrix a;
  Doubles b, x;

  /// The error of `found` in norm, over the solution's norm.
  double error(const Doubles& found) const { return distance(found, x) / std::sqrt(dot(x, x)); }

  /// Multiplies the rows by `factors`, and if `both_ways`, the columns too.
  void scale(const Doubles& factors, bool both_ways) {
    for (Index i = 0; i < a.rows; ++i) {
      b[i] *= factors[i];
      if (both_ways) x[i] /= factors[i];
      for (int k = a.offsets[i]; k < a.offsets[i + 1]; ++k)
        a.values[k] *= factors[i] * (both_ways ? factors[a.column_indices[k]] : 1);
    }
  }
};

/// A rod under an even load, whose ends are held at 1 by a huge diagonal.
inline Known held_rod(int nodes, double penalty) {
  Known rod{rf::tridiagonal(nodes), Doubles(nodes, 1), Doubles(nodes)};
  rod.a.values.front() = rod.a.values.back() = rod.b.front() = rod.b.back() = penalty;
  for (int i = 0; i < nodes; ++i) rod.x[i] = 1 + i * (nodes - 1 - i) / 2.0;
  return rod;
}

/// A star whose centre is joined to all other rows, so that its row is multiplied in pieces.
inline rf::HostMatrix star(int rows) {
  rf::HostMatrix a{.rows = rows, .columns = rows};
  const int centre = rows / 2;
  for (int i = 0; i < rows; ++i) {
    for (int k = 0; k < (i == centre ? rows : 2); ++k) {
      const int j = i == centre ? k : k == 0 ? i : centre;
      a.column_indices.push_back(j);
      a.values.push_back(j != i ? -1 : i == centre ? rows : 2 + i % 7);
    }
    a.offsets.push_back(static_cast<int>(a.values.size()));
  }
  return a;
}

enum class By : std::uint8_t { cg, bicgstab, minres, gmres };
inline constexpr By every_solver[] = {By::cg, By::bicgstab, By::minres, By::gmres};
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

/// One solve with a preconditioner that is ready.
template <class Space, class A, class M, class T>
Solved<T> solve_with(const Space& space, const A& a, const M& m, const std::vector<T>& rhs,
                     const std::vector<T>& guess, const rf::SolveOptions& options, const How& how) {
  const auto b = upload(space, rhs), x = upload(space, guess);
  const rf::Monitor<rf::SolveProgress> none,
      &monitor = how.monitor != nullptr ? *how.monitor : none;
  const auto by = [&](auto solver) { return solver.solve(b, x, options, monitor); };
  const rf::SolveResult result = how.by == By::cg         ? by(rf::ConjugateGradient(space, a, m))
                                 : how.by == By::bicgstab ? by(rf::BiCGStab(space, a, m))
                                 : how.by == By::minres   ? by(rf::MINRES(space, a, m))
                                                          : by(rf::GMRES(space, a, m));
  return {result, download(space, x)};
}

/// One solve from start to finish. The guess is 0 unless given. To save compiling, a solve in float
/// has no preconditioner.
template <class Space, class T = double>
Solved<T> solve(const Space& space, const rf::HostMatrix& matrix, const std::vector<T>& rhs,
                const rf::SolveOptions& options = {}, const How& how = {},
                std::vector<T> guess = {}) {
  guess.resize(rhs.size());
  const rf::SparseMatrix<T, typename Space::Memory> a(space, matrix);
  const auto with = [&](const auto& m) {
    return solve_with(space, a, m, rhs, guess, options, how);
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
