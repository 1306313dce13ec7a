#pragma once

// Scales a level's matrix for its smoother, and its near-null vectors with it.

#include <cmath>
#include <utility>

#include <refrain/algorithms/preconditioners/detail/multigrid/level.hpp>

namespace refrain::detail::multigrid {

/// Where scaling puts the estimate of the largest eigenvalue. A sweep would diverge from 2, and the
/// estimate has been up to 10% low.
inline constexpr double top_of_spectrum = 1.55;

/// scale = 1 / sqrt(diagonal), or 1 in a row that is as good as empty.
template <class Memory>
struct FindScale {
  Csr<double, Memory> a;
  View<double*, Memory> scale;
  Modes<Memory> noise;
  double negligible;

  REFRAIN_FUNCTION void operator()(Index i) const {
    const double diagonal = std::fabs(a.values(a.place(i, static_cast<int>(i))));
    scale(i) = diagonal <= negligible ? 1 : 1 / std::sqrt(diagonal);
    noise(i, 0) = hashed(i) * 0x1p-31 - 0.5;
  }
};

/// Brings the diagonal to 1. A row that it dominates, as a penalty or an identity row, is left to
/// the smoother: its near-null entries become 0.
template <class Memory>
struct ScaleRow {
  Csr<double, Memory> a;
  View<double*, Memory> scale;
  /// `given` is empty for a constant in each of a node's rows.
  Modes<Memory> given, modes;

  template <class Team>
  REFRAIN_FUNCTION void operator()(const Team& team) const {
    const Index i = team.index(), count = modes.extent(1);
    const double links =
        team.reduce(a.begin(i), a.end(i), Sum<double>{}, [&, this](int k, double& sum) {
          a.values(k) = a.values(k) * scale(i) * scale(a.columns(k));
          sum += a.columns(k) == i ? 0 : std::fabs(a.values(k));
        });
    team.for_each(count, [&, this](Index c) {
      const double entry = given.size() > 0 ? given(i, c) : i % count == c ? 1 : 0;
      modes(i, c) = links < 0.1 ? 0 : entry / scale(i);
    });
  }
};

/// to = own * from + gain * A from
template <class Memory>
struct MultiplyColumns {
  Csr<double, Memory> a;
  Modes<Memory> from, to;
  double own, gain;

  template <class Team>
  REFRAIN_FUNCTION void operator()(const Team& team) const {
    const Index i = team.index();
    for (Index c = 0; c < from.extent(1); ++c) {
      const double product = team.reduce(
          a.begin(i), a.end(i), Sum<double>{},
          [&, this](int k, double& sum) { sum += a.values(k) * from(a.columns(k), c); });
      if (team.lane() == 0) to(i, c) = own * from(i, c) + gain * product;
    }
  }
};

/// Applies MultiplyColumns to `x` this many `times`, and leaves the previous iterate in `spare`.
template <class Space, class Memory>
void iterate(const Space& space, const Csr<double, Memory>& a, int times, double own, double gain,
             Modes<Memory>& x, Modes<Memory>& spare) {
  for (int pass = 0; pass < times; ++pass, std::swap(x, spare))
    parallel_for(space, "multiply", teams_for(space, a),
                 MultiplyColumns<Memory>{a, x, spare, own, gain});
}

/// Two sums whose quotient is wanted.
struct Ratio {
  double above = 0, below = 0;

  REFRAIN_FUNCTION friend Ratio operator+(const Ratio& a, const Ratio& b) {
    return {a.above + b.above, a.below + b.below};
  }
};

/// Sums the eighth powers of the entries of the last two power iterates. That norm reveals a
/// localised eigenvector in far fewer iterations than the 2-norm would.
template <class Memory>
struct MeasureGrowth {
  Modes<Memory> now, before;

  REFRAIN_FUNCTION static double eighth(double x) { return x *= x, x *= x, x * x; }
  REFRAIN_FUNCTION void operator()(Index i, Ratio& sum) const {
    sum = sum + Ratio{eighth(now(i, 0)), eighth(before(i, 0))};
  }
};

/// Multiplies the matrix by the sweep's weight, and stores E.
template <class Memory>
struct ApplyWeight {
  Csr<double, Memory> a;
  View<double*, Memory> scale;
  View<float*, Memory> e;
  Scalar<Ratio, Memory> growth;

  template <class Team>
  REFRAIN_FUNCTION void operator()(const Team& team) const {
    const auto [above, below] = growth();
    const double top = above > below ? std::sqrt(std::sqrt(std::sqrt(above / below))) : 1;
    // A matrix that is nearly diagonal wants no overshoot.
    const double weight = top < 1.2 ? 1 / top : top_of_spectrum / top;
    const Index i = team.index();
    const int diagonal = a.place(i, static_cast<int>(i));
    team.for_each(a.begin(i), a.end(i), [&, this](int k) {
      a.values(k) *= weight;
      e(k) = static_cast<float>((k == diagonal ? 1 : 0) - a.values(k));
    });
    if (team.lane() == 0) scale(i) *= std::sqrt(weight);
  }
};

/// The Rayleigh quotient of a vector or, with `ones`, of the vector that is 1 wherever it is not 0.
template <class Memory>
struct MeasureEnergy {
  Csr<double, Memory> a;
  Modes<Memory> mode;
  bool ones;

  REFRAIN_FUNCTION double at(Index i) const { return ones && mode(i, 0) != 0 ? 1 : mode(i, 0); }
  REFRAIN_FUNCTION void operator()(Index i, Ratio& sum) const {
    double product = 0;
    for (int k = a.begin(i); k < a.end(i); ++k) product += a.values(k) * at(a.columns(k));
    sum = sum + Ratio{at(i) * product, at(i) * at(i)};
  }
};

template <class Memory>
struct TakeLowerEnergy {
  Modes<Memory> mode;
  Scalar<Ratio, Memory> own, of_ones;

  REFRAIN_FUNCTION void operator()(Index i) const {
    if (mode(i, 0) != 0 && of_ones().above / of_ones().below < own().above / own().below)
      mode(i, 0) = 1;
  }
};

/// Chooses the near-null vector with the lower energy: the constant before scaling, or the constant
/// after it. The second is the smooth one if the unknowns are in mixed units.
template <class Space, class Memory>
void choose_constant(const Space& space, const Csr<double, Memory>& a, const Modes<Memory>& mode) {
  const TakeLowerEnergy<Memory> take{mode, {space, "energy"}, {space, "energy of ones"}};
  parallel_reduce(space, "energy", a.rows(), MeasureEnergy<Memory>{a, mode, false}, take.own);
  parallel_reduce(space, "energy", a.rows(), MeasureEnergy<Memory>{a, mode, true}, take.of_ones);
  parallel_for(space, "choose constant", a.rows(), take);
}

/// Scales `a` in place, and gives the scaled near-null vectors. A level that has no room for E is
/// left with a unit diagonal.
template <class Space, class Memory>
Modes<Memory> scale_level(const Space& space, const Level<Memory>& level,
                          const Csr<double, Memory>& a, const Modes<Memory>& given,
                          double negligible) {
  constexpr int power_passes = 10;
  const Index rows = a.rows(), count = given.size() > 0 ? given.extent(1) : level.block_size;
  const Modes<Memory> modes(space, without_zeroing, "near-null vectors", rows, count);
  Modes<Memory> x(space, without_zeroing, "power iterate", rows, 1);
  parallel_for(space, "find scale", rows, FindScale<Memory>{a, level.scale, x, negligible});
  parallel_for(space, "scale rows", teams_for(space, a),
               ScaleRow<Memory>{a, level.scale, given, modes});
  if (level.e.values.size() == 0) return modes;

  Modes<Memory> before(space, without_zeroing, "power iterate", rows, 1);
  const Scalar<Ratio, Memory> growth(space, "growth");
  iterate(space, a, power_passes, 0, 1, x, before);
  parallel_reduce(space, "measure growth", rows, MeasureGrowth<Memory>{x, before}, growth);
  parallel_for(space, "apply weight", teams_for(space, a),
               ApplyWeight<Memory>{a, level.scale, level.e.values, growth});
  return modes;
}

}  // namespace refrain::detail::multigrid
