#pragma once

// An implicit step of stiff chemistry in every cell, as a batch of Newton loops.
//
// Chains of every length join at the rate k: dn/dt = k (gain(n) - n total(n)), where n(i) is the
// concentration of the chains of i + 1 units, and the last species stands for all longer ones. k
// differs a millionfold between cells. A step of backward Euler solves
// f(n) = n - old - dt dn/dt = 0, by Newton's method with Gauss-Jordan elimination.

#include <algorithm>
#include <cmath>

#include <refrain/refrain.hpp>

namespace example {

namespace rf = refrain;

inline constexpr int species = 32;

/// A cell's loop. `problem` is the number of the cell.
struct Newton : rf::InBatch {
  /// The largest change of the last iteration.
  double change = INFINITY;
  int iterations = 0, pivot = 0;
};

/// A column for each cell.
template <class Space>
using Concentrations = rf::View<double**, typename Space::Memory, rf::LayoutLeft>;

/// Takes `n` one step on, where `k_dt` has k dt for each cell, and gives how each loop ended.
template <rf::ExecutionSpace Space>
rf::View<Newton*, typename Space::Memory> react(
    const Space& space, const Concentrations<Space>& n,
    const rf::View<double*, typename Space::Memory>& k_dt) {
  const rf::Index cells = n.extent(1);
  const Concentrations<Space> old(space, "old", species, cells);
  rf::deep_copy(space, old, n);
  // For each cell the Jacobian, and f as its last column.
  const rf::View<double***, typename Space::Memory, rf::LayoutLeft> system(space, "system", species,
                                                                           species + 1, cells);

  const auto linearise = rf::for_step(
      "linearise", species, REFRAIN_LAMBDA(rf::Index i, const Newton& s) {
        const rf::Index c = s.problem;
        double total = 0, gain = 0;
        for (int j = 0; j < species; ++j) {
          double partners = 0;  // the chains that make one of i with one of j
          const rf::Index shortest = i - j - 1, longest = i + 1 < species ? shortest : species - 1;
          for (rf::Index m = shortest < 0 ? 0 : shortest; m <= longest; ++m) partners += n(m, c);
          total += n(j, c);
          gain += n(j, c) * partners / 2;
          system(i, j, c) = k_dt(c) * (n(i, c) - partners);
        }
        system(i, i, c) += 1 + k_dt(c) * total;
        system(i, species, c) = n(i, c) - old(i, c) - k_dt(c) * (gain - n(i, c) * total);
      });
  const auto eliminate = rf::for_step(
      "eliminate", species, REFRAIN_LAMBDA(rf::Index i, const Newton& s) {
        const rf::Index c = s.problem, p = s.pivot;
        if (i == p) return;
        const double factor = system(i, p, c) / system(p, p, c);
        for (rf::Index j = p + 1; j <= species; ++j) system(i, j, c) -= factor * system(p, j, c);
      });
  const auto correct = rf::reduce_step(
      "correct", species, rf::Max<double>{},
      REFRAIN_LAMBDA(rf::Index i, const Newton& s, double& most) {
        const double step = system(i, species, s.problem) / system(i, i, s.problem);
        n(i, s.problem) -= step;
        most = rf::Max<double>::join(most, std::fabs(step));
      },
      REFRAIN_LAMBDA(Newton & s, double most) {
        s.change = most;
        s.pivot = 0;
        ++s.iterations;
      });
  const auto unsettled = REFRAIN_LAMBDA(const Newton& s) {
    return s.change > 1e-13 && s.iterations < 50;
  };
  const auto pivots_left = REFRAIN_LAMBDA(const Newton& s) { return s.pivot < species; };
  const auto next_pivot = rf::update_step("next pivot", REFRAIN_LAMBDA(Newton & s) { ++s.pivot; });

  const rf::View<Newton*, typename Space::Memory> states(space, "Newton", cells);
  rf::deep_copy(space, states, Newton{});
  rf::run_batch(space, states,
                rf::repeat_while(unsettled, linearise,
                                 rf::repeat_while(pivots_left, eliminate, next_pivot), correct));
  return states;
}

struct Polymerised {
  int fewest_iterations = 50, most_iterations = 0;
  /// The greatest relative error in a cell's number of chains.
  double error = 0;
};

/// One step from pure monomer. Each reaction ends one chain, so their number N after the step
/// solves N = 1 - k dt N^2 / 2.
template <rf::ExecutionSpace Space>
Polymerised polymerise(const Space& space, rf::Index cells) {
  const Concentrations<Space> n(space, "n", species, cells);
  const rf::View<double*, typename Space::Memory> k_dt(space, "k dt", cells);
  rf::parallel_for(
      space, "fill", cells, REFRAIN_LAMBDA(rf::Index c) {
        n(0, c) = 1;
        k_dt(c) = std::pow(10.0, 6 * static_cast<double>(c) / static_cast<double>(cells) - 2);
      });
  const auto states = rf::create_mirror_view_and_copy(space, react(space, n, k_dt));
  const auto found = rf::create_mirror_view_and_copy(space, n);
  const auto rates = rf::create_mirror_view_and_copy(space, k_dt);
  Polymerised outcome;
  for (rf::Index c = 0; c < cells; ++c) {
    double chains = 0;
    for (int i = 0; i < species; ++i) chains += found(i, c);
    const double error = std::fabs(chains * (1 + std::sqrt(1 + 2 * rates(c))) / 2 - 1);
    if (!(error <= outcome.error)) outcome.error = error;
    outcome.fewest_iterations = std::min(outcome.fewest_iterations, states(c).iterations);
    outcome.most_iterations = std::max(outcome.most_iterations, states(c).iterations);
  }
  return outcome;
}

}  // namespace example
