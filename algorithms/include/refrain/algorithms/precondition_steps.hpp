#pragma once

// The steps that apply a preconditioner, whichever kind it is.

#include <concepts>
#include <string_view>

#include <refrain/algorithms/operator.hpp>
#include <refrain/algorithms/product_steps.hpp>
#include <refrain/core/steps.hpp>

namespace refrain::detail {

/// r . r and r . z, in double precision whatever the vectors hold.
struct ResidualDots {
  double rr = 0;
  double rz = 0;

  REFRAIN_FUNCTION void add(double r, double z) {
    rr += r * r;
    rz += r * z;
  }
  REFRAIN_FUNCTION friend ResidualDots operator+(const ResidualDots& a, const ResidualDots& b) {
    return {a.rr + b.rr, a.rz + b.rz};
  }
};

/// r_i = next(i, state), z_i = M_ii r_i, and their dots.
template <class M, class Next, class Vector>
struct ScaleRow {
  static constexpr Cost cost = cost_around<M>;
  M m;
  Next next;
  Vector r, z;

  template <class State>
  REFRAIN_FUNCTION void operator()(Index i, const State& state, ResidualDots& dots) const {
    const auto ri = next(i, state);
    const auto zi = row_of(m, i, [&](Index) { return ri; });
    r(i) = ri;
    z(i) = zi;
    dots.add(ri, zi);
  }
};

/// r_i = next(i, state), and r . r if it is wanted.
template <class Next, class Vector>
struct AssignRow {
  static constexpr Cost cost = Cost::light;
  Next next;
  Vector r;

  template <class State, class... Total>
  REFRAIN_FUNCTION void operator()(Index i, const State& state, Total&... rr) const {
    const auto ri = next(i, state);
    r(i) = ri;
    ((rr += double{ri} * ri), ...);
  }
};

/// Hands on r . r as both dots, which saves reducing it twice.
template <class Update>
struct AsBothDots {
  Update update;

  template <class State>
  REFRAIN_FUNCTION void operator()(State& state, double rr) const {
    update(state, ResidualDots{rr, rr});
  }
};

/// z = M r, and their dots.
template <class Vector>
struct PreconditionRow {
  using Total = ResidualDots;
  Vector r;

  template <class Row, class State>
  REFRAIN_FUNCTION void operator()(const Row& row, const State&, ResidualDots& dots) const {
    const double ri = r(row.index());
    dots.add(ri, row.product());
  }
};

/// The steps for `r_i = next(i, state)`, then `z = M r`. The ResidualDots go to `update`. `next`
/// may read `z_i`. A diagonal preconditioner does it all in one step, and without one z must be r.
template <class Space, class M, class Next, class Vector, class Update>
auto precondition(const Space& space, std::string_view label, const M& m, const Next& next,
                  const Vector& r, const Vector& z, const Update& update) {
  const AssignRow<Next, Vector> assign{next, r};
  if constexpr (std::same_as<M, NoPreconditioner>)
    return reduce_step(label, r.size(), Sum<double>{}, assign, AsBothDots<Update>{update});
  else if constexpr (YieldsSteps<M>)
    return m.steps(space, label, next, r, z, update);
  else if constexpr (DiagonalOperator<M, Space>)
    return reduce_step(label, r.size(), Sum<ResidualDots>{},
                       ScaleRow<M, Next, Vector>{m, next, r, z}, update);
  else
    return sequence(for_step(label, r.size(), assign),
                    multiply(space, "precondition", m, r, z, PreconditionRow<Vector>{r}, update));
}

}  // namespace refrain::detail
