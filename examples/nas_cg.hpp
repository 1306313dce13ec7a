#pragma once

// The CG problem of the NAS Parallel Benchmarks: inverse iteration for an eigenvalue of a random
// sparse matrix, with 25 iterations of CG in each of its 15 passes. All of it is one launch.

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <utility>
#include <vector>

#include <refrain/refrain.hpp>

namespace example::nas {

namespace rf = refrain;

struct Class {
  char name;
  int rows;
  /// The random entries of each vector that makes up the matrix.
  std::size_t entries;
  double shift, published_zeta;
};

inline constexpr Class classes[] = {{'S', 1400, 7, 10, 8.5971775078648},
                                    {'W', 7000, 8, 12, 10.362595087124},
                                    {'A', 14000, 11, 20, 17.130235054029}};

/// The benchmark's generator, x = 5^13 x modulo 2^46, whose first draw goes unused.
class Draws {
 public:
  Draws() { next(); }
  double next() {
    x_ = x_ * 1'220'703'125 % (std::uint64_t{1} << 46);
    return static_cast<double>(x_) * 0x1p-46;
  }

 private:
  std::uint64_t x_ = 314'159'265;
};

using SparseVector = std::vector<std::pair<int, double>>;

/// Random values in distinct random places, and 1/2 in place i.
inline SparseVector draw_vector(const Class& size, int i, Draws& draws) {
  const unsigned range = std::bit_ceil(static_cast<unsigned>(size.rows));
  SparseVector v;
  while (v.size() < size.entries) {
    const double value = draws.next();
    const auto place = static_cast<int>(range * draws.next());
    if (place < size.rows && std::ranges::count(v, place, &SparseVector::value_type::first) == 0)
      v.emplace_back(place, value);
  }
  std::erase_if(v, [&](const auto& entry) { return entry.first == i; });
  v.emplace_back(i, 0.5);
  return v;
}

/// The benchmark's A is the sum of 0.1^(i / rows) v_i v_i', plus (0.1 - shift) I. It is negative
/// definite, so this gives -A.
inline std::vector<rf::Triplet<>> negated_matrix(const Class& size) {
  std::vector<rf::Triplet<>> triplets;
  Draws draws;
  for (int i = 0; i < size.rows; ++i) {
    const SparseVector v = draw_vector(size, i, draws);
    const double weight = std::pow(0.1, static_cast<double>(i) / size.rows);
    for (const auto& [row, left] : v)
      for (const auto& [column, right] : v)
        triplets.push_back({row, column, -weight * (left * right)});
    triplets.push_back({i, i, size.shift - 0.1});
  }
  return triplets;
}

struct State {
  int pass;
  double zeta, z_norm;
};

struct Dots {
  double xz, zz;
  REFRAIN_FUNCTION Dots operator+(const Dots& other) const {
    return {xz + other.xz, zz + other.zz};
  }
};

struct Answer {
  double zeta;
  rf::Index cg_iterations;
  rf::Plan plan;
};

template <rf::ExecutionSpace Space>
Answer run_benchmark(const Space& space, const Class& size) {
  const rf::Index n = size.rows;
  const double shift = size.shift;
  const rf::View<double*, typename Space::Memory> x(space, "x", n), z(space, "z", n);
  const rf::Scalar<State, typename Space::Memory> state(space, "inverse iteration");
  rf::ConjugateGradient cg(space, rf::SparseMatrix(space, n, negated_matrix(size)),
                           {.rtol = 0, .max_iterations = 25});

  // -A z = x, so z is the negative of the benchmark's.
  const auto passes = rf::repeat_while(
      REFRAIN_LAMBDA(const State& s) { return s.pass < 15; },
      rf::record(space, "solve", [&] { cg.enqueue(x, z); }),
      rf::reduce_step(
          "dots", n, rf::Sum<Dots>{},
          REFRAIN_LAMBDA(rf::Index i, const State&, Dots& dots) {
            dots = dots + Dots{x(i) * z(i), z(i) * z(i)};
          },
          REFRAIN_LAMBDA(State & s, const Dots& dots) {
            s = {s.pass + 1, shift - 1 / dots.xz, std::sqrt(dots.zz)};
          }),
      rf::for_step(
          "normalise", n, REFRAIN_LAMBDA(rf::Index i, const State& s) {
            x(i) = -z(i) / s.z_norm;
            z(i) = 0;
          }));
  const rf::Recording benchmark = rf::record(space, "benchmark", [&] {
    rf::deep_copy(space, x, 1.0);
    rf::run(space, state, passes);
  });
  benchmark.launch();
  return {state.get().zeta, cg.report().get().iterations, benchmark.plan()};
}

}  // namespace example::nas
