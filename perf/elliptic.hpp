#pragma once

// The systems on which times to solution are compared.

#include <filesystem>
#include <string>

#include <refrain/algorithms/io/matrix_market.hpp>
#include <refrain/core/base/philox.hpp>

#include "problems.hpp"

namespace refrain::perf {

inline constexpr double solution_rtol = 1e-8;

/// Replaces each link of a grid's Laplacian by `conductance(i, j)`. A wall is a link from i to i.
template <class Conductance>
HostMatrix with_conductances(HostMatrix a, const Conductance& conductance) {
  for (int i = 0; i < a.rows; ++i) {
    double* diagonal = nullptr;
    double walls = 0, sum = 0;
    for (int k = a.offsets[i]; k < a.offsets[i + 1]; ++k) {
      walls += a.values[k];
      if (a.column_indices[k] == i)
        diagonal = &a.values[k];
      else
        sum -= a.values[k] = -conductance(i, a.column_indices[k]);
    }
    if (diagonal != nullptr) *diagonal = sum + walls * conductance(i, i);
  }
  return a;
}

/// Each cube of 10^3 cells conducts 1 or 10,000, with even odds. A face has the harmonic mean.
inline HostMatrix jumps(int side) {
  const auto of_cell = [side](int i) {
    const int cube = i % side / 10 + 1000 * (i / side % side / 10 + 1000 * (i / side / side / 10));
    return Philox(1)(static_cast<std::uint64_t>(cube)).uniform() < 0.5 ? 1.0 : 1e4;
  };
  return with_conductances(poisson3d(side),
                           [&](int i, int j) { return 2 / (1 / of_cell(i) + 1 / of_cell(j)); });
}

/// It conducts a thousand times better along the grid's rows than across them.
inline HostMatrix anisotropic(int side) {
  return with_conductances(poisson2d(side), [side](int i, int j) {
    const bool along = i != j ? i / side == j / side : i % side == 0 || i % side == side - 1;
    return along ? 1 : 1e-3;
  });
}

/// `poisson2d:SIDE`, `poisson3d:SIDE`, `jumps:SIDE`, `anisotropic:SIDE` or a file.
inline Problem elliptic_problem(const std::string& name) {
  const auto side = [&] { return std::stoi(name.substr(name.find(':') + 1)); };
  HostMatrix a = name.starts_with("poisson2d:")     ? poisson2d(side())
                 : name.starts_with("poisson3d:")   ? poisson3d(side())
                 : name.starts_with("jumps:")       ? jumps(side())
                 : name.starts_with("anisotropic:") ? anisotropic(side())
                                                    : read_matrix_market(name);
  std::vector<double> b = random_rhs(a.rows);
  return {std::move(a), std::move(b), 0};
}

inline std::string row_for(const std::string& name) {
  return std::filesystem::path(name).stem().stem();
}

/// Throws unless x meets the tolerance.
inline void check_solution(const std::string& who, const Problem& problem,
                           const std::vector<double>& x) {
  const double residual =
      residual_norm(problem, x) / residual_norm(problem, std::vector<double>(x.size()));
  if (!(residual <= 1.01 * solution_rtol))
    throw Error(who + " ended at a relative residual of " + detail::to_text(residual));
}

/// Reports cuDSS's set-up and solve.
void race_cudss(const std::string& row, const Problem& problem, double seconds);

}  // namespace refrain::perf
