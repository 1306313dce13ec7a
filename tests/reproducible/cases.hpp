#pragma once

// Solves, and the hash that each one's x has on every machine. Whatever changes a solver's
// arithmetic changes these: take the new ones from any one space.

#include <bit>
#include <map>

#include "files.hpp"
#include "systems.hpp"

namespace test {

static_assert(rf::reproducible);

inline std::uint64_t hash_of(const Doubles& x) {
  std::uint64_t hash = 0;
  for (const double entry : x)
    hash = std::rotl((hash ^ std::bit_cast<std::uint64_t>(entry)) * 0x9E3779B97F4A7C15, 29);
  return hash;
}

/// Its first rows have few entries, its last up to 50 and two of them hundreds, so that each rank
/// alone would lay them out otherwise. Their scales differ by 2^20. `skew` is 0 for a positive
/// definite one.
inline rf::HostMatrix ragged_matrix(double skew) {
  constexpr int rows = 1500;
  std::vector<std::map<int, double>> entries(rows);
  const auto scale = [](int i) { return i % 7 == 0 ? 0x1p10 : 1.0; };
  const auto link = [&](int i, int j) {
    const double weight = rf::Philox(1)(i, j).uniform() + 0.01, both = scale(i) * scale(j);
    entries[i][j] -= both * weight * (1 + skew), entries[j][i] -= both * weight * (1 - skew);
    entries[i][i] += scale(i) * scale(i) * weight * 1.02;
    entries[j][j] += scale(j) * scale(j) * weight * 1.02;
  };
  for (int i = 1; i < rows; ++i)
    for (int k = 0; k < (i < rows / 2 ? 1 : 1 + i % 23); ++k) link(i, i - 1 - k * k);
  for (int i = 0; i < rows - 1; i += 2) link(rows - 1, i);
  for (int i = 0; i < 900; i += 3) link(900, i);

  rf::HostMatrix a{.rows = rows, .columns = rows};
  for (const auto& row : entries) {
    for (const auto& [column, value] : row) {
      a.column_indices.push_back(column);
      a.values.push_back(value);
    }
    a.offsets.push_back(static_cast<int>(a.values.size()));
  }
  return a;
}

struct System {
  rf::HostMatrix a;
  Doubles b;
};

template <class T = double>
System with_random_side(const rf::HostMatrix& a) {
  Doubles b(a.rows);
  for (Index i = 0; i < a.rows; ++i) b[i] = rf::Philox(2)(i).uniform<T>();
  return {a, b};
}

/// Its solution is all ones.
inline System public_system(const std::string& name) {
  const rf::HostMatrix a = rf::read_matrix_market(data_file("matrices/" + name + ".mtx"));
  return {a, product(a, Doubles(a.rows, 1))};
}

template <class Space, class Solver>
Doubles solution(const Space& space, Solver solver, const Doubles& b) {
  using T = typename Solver::value_type;
  const Vector<Space, T> x(space, "x", std::ssize(b));
  CHECK(solver.solve(rf::detail::upload<T>(space, "b", b), x).status == rf::SolveStatus::converged);
  const std::vector<T> entries = download(space, x);
  return {entries.begin(), entries.end()};
}

inline constexpr std::uint64_t hash_by_cg = 18182566989036579623U,
                               hash_by_bicgstab = 5628932113150505748U,
                               hash_by_minres = 10088572457950774715U,
                               hash_by_gmres = 13407512109311282577U,
                               hash_in_floats = 9829092574591435708U;
inline constexpr std::uint64_t hash_of_bcsstk18 = 16054647837785925772U,
                               hash_of_add20 = 7509426400086896395U;

}  // namespace test
