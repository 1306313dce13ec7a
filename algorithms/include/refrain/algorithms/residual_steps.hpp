#pragma once

// The check of the true residual, for any State that has a Convergence named `stop`.

#include <refrain/algorithms/convergence.hpp>
#include <refrain/algorithms/probed_operator.hpp>
#include <refrain/algorithms/product_steps.hpp>
#include <refrain/algorithms/row_scales.hpp>
#include <refrain/core/steps.hpp>

namespace refrain::detail {

/// The vectors that every method has.
template <class T, class Memory>
struct SolveVectors {
  View<const T*, Memory, LayoutStride> b;
  View<T*, Memory> x;
  /// See BestIterate.
  View<T*, Memory, LayoutStride> kept;
  /// The recurrence's residual, and a place for the true one that an iteration may overwrite.
  View<T*, Memory> r, true_r;
};

/// Stores a row's true residual and adds it to the findings. `scale()` is called only if needed.
template <class Vectors, class Scale>
REFRAIN_FUNCTION void examine_row(const Vectors& v, const RowPlace& row, double residual,
                                  const Scale& scale, const Convergence& stop, Findings& found) {
  load_late();
  const Index i = row.index();
  const auto xi = v.x(i);
  stop.examine(found, v.b(i), xi, residual, v.r(i), stop.needs_scales() ? scale() : InverseScale{});
  if (stop.surveying()) row.store(v.kept, xi);
  row.store(v.true_r, static_cast<typename decltype(v.x)::value_type>(residual));
}

/// r = b - A x, from an operator that can subtract without cancellation.
template <class A, class Vectors>
struct AccurateResidual {
  static constexpr Cost cost = cost_around<A>;
  A a;
  Vectors v;

  template <class Team, class State>
  REFRAIN_FUNCTION void operator()(const Team& team, const State& state, Findings& found) const {
    const Index i = team.index();
    const auto scale = [&, this] { return row_scale(a, team, state.stop.negligible()); };
    examine_row(v, RowPlace(team), a.detail_residual(team, i, v.b(i), v.x), scale, state.stop,
                found);
  }
};

/// r = b - A x. The scales of a row-wise operator come from the row itself.
template <class Scales, class Vectors>
struct SubtractFromRhs {
  using Total = Findings;
  Scales scales;
  Vectors v;

  template <class Row, class State>
  REFRAIN_FUNCTION void operator()(const Row& row, const State& state, Findings& found) const {
    const auto bi = v.b(row.index());
    const auto scale = [&, this] { return scale_of_row(row, state.stop.negligible()); };
    examine_row(v, row, bi - row.value(), scale, state.stop, found);
  }

  template <class Row>
  REFRAIN_FUNCTION InverseScale scale_of_row(const Row& row, double negligible) const {
    if constexpr (requires { row.member; })
      return row_scale(row.a, row.member, negligible);
    else
      return scales(row.index(), negligible);
  }
};

struct Check {
  using Frequency = Seldom;

  template <class State>
  REFRAIN_FUNCTION void operator()(State& state, const Findings& found) const {
    state.stop.check(found);
  }
};

template <class Space, class A, class M, class Vectors>
auto check_true_residual(const Space& space, const A& a, [[maybe_unused]] const M& m,
                         const Vectors& v) {
  const auto subtract = [&]<class Scales>(const Scales& scales) {
    return multiply(space, "true residual", a, v.x, v.true_r,
                    SubtractFromRhs<Scales, Vectors>{scales, v}, Check{});
  };
  const auto accurately = [&]<class Part>(const Part& part) {
    return reduce_step("true residual", SmallTeams{part.rows(), part.lanes()}, Sum<Findings>{},
                       AccurateResidual<Part, Vectors>{part, v}, Check{});
  };
  if constexpr (LaysOutSteps<A>)
    return a.residual_steps(v.x, accurately);
  else if constexpr (MeasuresRows<A, Space>)
    return accurately(a);
  else if constexpr (RowWise<A, Space>)
    return subtract(NoScales{});
  else if constexpr (is_probed<A>)
    return subtract(a.scales());
  else
    return subtract(scales_of<Space>(a, m));
}

}  // namespace refrain::detail
