#pragma once

// The steps around a method, which check the true residual and keep the best x.

#include <refrain/algorithms/linear/detail/products.hpp>
#include <refrain/algorithms/solvers/convergence.hpp>
#include <refrain/algorithms/solvers/detail/row_scales.hpp>
#include <refrain/core/program/steps.hpp>

namespace refrain::detail {

/// The vectors that every solve has.
template <class T, class Memory>
struct SolveVectors {
  View<const T*, Memory, LayoutStride> b;
  View<T*, Memory> x;
  /// See BestIterate.
  View<T*, Memory, LayoutStride> kept;
  /// The recurrence's residual, and a place for the true one that an iteration may overwrite.
  View<T*, Memory> r = {}, true_r = {};

  /// Stores a row's true residual and adds it to the findings. `scale()` is called only if needed.
  template <class Scale>
  REFRAIN_FUNCTION void examine(const RowPlace& row, double residual, const Scale& scale,
                                const Convergence& stop, Findings& found) const {
    load_late();
    const Index i = row.index();
    const T xi = x(i);
    stop.examine(found, b(i), xi, residual, r(i), stop.needs_scales() ? scale() : InverseScale{});
    if (stop.surveying()) row.store(kept, xi);
    row.store(true_r, static_cast<T>(residual));
  }
};

/// r = b - A x for a row of an operator, without cancellation if it can do that.
template <class Vectors>
struct ResidualOfRow {
  static constexpr Cost cost = Cost::light;
  Vectors v;

  template <class A, class Member>
  REFRAIN_DETAIL_PER_ROW void operator()(const A& a, const Member& member, const Convergence& stop,
                                         Findings& found) const {
    const RowPlace row(member);
    const auto bi = v.b(row.index());
    Rounded residual;
    if constexpr (requires { a.detail_residual(member, row.index(), bi, v.x); })
      residual = a.detail_residual(member, row.index(), bi, v.x);
    else
      residual.value = bi - row_of(a, member, v.x);
    const bool solved = stop.solves_row(residual);
    const auto scale = [&] {
      InverseScale per_d = row_scale(a, member, stop.negligible());
      // A tiny diagonal entry may be mere regularisation, and demand a residual under rounding.
      if (solved && per_d.both_ways > per_d.by_rows) per_d.both_ways = per_d.by_rows;
      return per_d;
    };
    v.examine(row, residual.value, scale, stop, found);
  }
};

/// The same once an opaque operator has left A x in `true_r`.
template <class Scales, class Vectors>
struct SubtractProduct {
  static constexpr Cost cost = Cost::light;
  Scales scales;
  Vectors v;

  REFRAIN_FUNCTION void operator()(Index i, const Convergence& stop, Findings& found) const {
    const auto scale = [&, this] { return scales(i, stop.negligible()); };
    v.examine(RowPlace(i), v.b(i) - v.true_r(i), scale, stop, found);
  }
};

struct Check : OfState<&Convergence::check> {
  using Frequency = Seldom;
};

template <class Space, class A, class M, class Vectors>
auto check_true_residual([[maybe_unused]] const Space& space, const A& a,
                         [[maybe_unused]] const M& m, const Vectors& v) {
  constexpr std::string_view label = "true residual";
  const auto check = [&](const auto& policy, const auto& body) {
    return reduce_step(label, policy, Sum<Findings>{}, body, Check{});
  };
  const auto by_teams = [&]<class Part>(const Part& part) {
    return check(RowTeams{part.rows(), team_size_of(part)},
                 OverRows<Part, ResidualOfRow<Vectors>>{part, {v}});
  };
  if constexpr (LaysOutSteps<A>) {
    return a.residual_steps(v.x, by_teams);
  } else if constexpr (MeasuresRows<A, Space>) {
    return by_teams(a);
  } else if constexpr (RowWise<A, Space>) {
    return product_steps<Space>(a, v.x, ResidualOfRow<Vectors>{v}, check);
  } else {
    auto scales = scales_of(a, m);
    return sequence(record_product(space, label, a, v.x, v.true_r),
                    check(v.x.size(), SubtractProduct<decltype(scales), Vectors>{scales, v}));
  }
}

struct Active : OfState<&Convergence::active> {};
struct Checking : OfState<&Convergence::checking> {};
struct Running : OfState<&Convergence::running> {};
struct Surveying : OfState<&Convergence::surveying> {};
struct ExchangeDue : OfState<&Convergence::exchange_due> {};

template <class X, class Kept>
struct ExchangeRow {
  static constexpr Cost cost = Cost::light;
  X x;
  Kept kept;

  REFRAIN_FUNCTION void operator()(Index i, const Convergence& stop) const {
    (*this)(i, stop.exchange());
  }
  REFRAIN_FUNCTION void operator()(Index i, Exchange exchange = Exchange::swap) const {
    const auto xi = x(i);
    if (exchange != Exchange::keep) x(i) = exchange == Exchange::swap ? kept(i) : 0;
    kept(i) = xi;
  }
};

/// See `System::until_converged`.
template <class Space, class A, class M, class Vectors, class Start, class... Cycle>
auto alternate_with_checks(const Space& space, const A& a, const M& m, const Vectors& v,
                           const Start& start, const Cycle&... cycle) {
  const auto keep_best =
      for_step("keep best", v.x.size(), ExchangeRow<decltype(v.x), decltype(v.kept)>{v.x, v.kept});
  // clang-format off
  auto loop = repeat_while(Active{},
      run_if(Checking{},
          check_true_residual(space, a, m, v),
          run_if(ExchangeDue{}, keep_best),
          run_if(Running{}, start)),
      cycle...);
  // clang-format on
  if constexpr (is_probed<A>)
    return sequence(run_if(Surveying{}, a.probe_steps(space, v.r, v.true_r)), loop);
  else
    return loop;
}

}  // namespace refrain::detail
