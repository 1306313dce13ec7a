#pragma once

// The steps that apply an operator, whichever kind it is. They let a solver have one source.

#include <concepts>
#include <string_view>

#include <refrain/algorithms/operator.hpp>
#include <refrain/core/recording.hpp>
#include <refrain/core/steps.hpp>
#include <refrain/core/team.hpp>

namespace refrain::detail {

/// `a.times(arguments...)`
template <class A, class... Arguments>
REFRAIN_DETAIL_CALLS_USER auto row_of(const A& a, const Arguments&... arguments) {
  return a.times(arguments...);
}

/// out_i = (A in)_i, then tally(i, out_i, sum).
template <class A, class In, class Out, class Tally>
struct MultiplyRow {
  A a;
  In in;
  Out out;
  Tally tally;

  template <class State, class Total>
  REFRAIN_FUNCTION void operator()(Index i, const State&, Total& sum) const {
    keep(i, static_cast<typename Out::value_type>(row_of(a, i, in)), sum);
  }
  template <class Lanes, class State, class Total>
  REFRAIN_FUNCTION void operator()(const BasicTeam<Lanes>& team, const State&, Total& sum) const {
    const auto row = static_cast<typename Out::value_type>(row_of(a, team, team.index(), in));
    if (team.lane() == 0) keep(team.index(), row, sum);
  }

  template <class Total>
  REFRAIN_FUNCTION void keep(Index i, typename Out::value_type row, Total& sum) const {
    out(i) = row;
    tally(i, row, sum);
  }
};

/// tally(i, out_i, sum), once an opaque operator has written `out`.
template <class Out, class Tally>
struct TallyRow {
  Out out;
  Tally tally;

  template <class State, class Total>
  REFRAIN_FUNCTION void operator()(Index i, const State&, Total& sum) const {
    tally(i, out(i), sum);
  }
};

/// The steps for `out = A in`. On the way `tally(i, out_i, sum)` sees each entry and adds to a
/// `Tally::Total`, which goes to `update`. A row-wise operator does it all in one step.
template <class Space, class A, class In, class Out, class Tally, class Update>
auto multiply(const Space& space, std::string_view label, const A& a, const In& in, const Out& out,
              const Tally& tally, const Update& update) {
  using Rows = MultiplyRow<A, In, Out, Tally>;
  const Sum<typename Tally::Total> sum;
  if constexpr (TeamOperator<A, Space>)
    return reduce_step(label, SmallTeams{a.rows(), static_cast<int>(a.lanes())}, sum,
                       Rows{a, in, out, tally}, update);
  else if constexpr (RowOperator<A, Space>)
    return reduce_step(label, out.size(), sum, Rows{a, in, out, tally}, update);
  else
    return sequence(record_part(space, label, [&] { a.apply(space, in, out); }),
                    reduce_step(label, out.size(), sum, TallyRow<Out, Tally>{out, tally}, update));
}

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
  M m;
  Next next;
  Vector r, z;

  template <class State>
  REFRAIN_FUNCTION void operator()(Index i, const State& state, ResidualDots& dots) const {
    const auto ri = next(i, state);
    const auto zi =
        static_cast<typename Vector::value_type>(row_of(m, i, [&](Index) { return ri; }));
    r(i) = ri;
    z(i) = zi;
    dots.add(ri, zi);
  }
};

/// z_i = r_i = next(i, state), and r . r. With `in_place`, z is r.
template <class Next, class Vector, bool in_place>
struct CopyRow {
  Next next;
  Vector r, z;

  template <class State>
  REFRAIN_FUNCTION void operator()(Index i, const State& state, double& rr) const {
    const auto ri = next(i, state);
    r(i) = ri;
    if constexpr (!in_place) z(i) = ri;
    rr += double{ri} * ri;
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

/// r_i = next(i, state).
template <class Next, class Vector>
struct AssignRow {
  Next next;
  Vector r;

  template <class State>
  REFRAIN_FUNCTION void operator()(Index i, const State& state) const {
    r(i) = next(i, state);
  }
};

template <class Vector>
struct TallyResidualDots {
  using Total = ResidualDots;
  Vector r;

  REFRAIN_FUNCTION void operator()(Index i, double zi, ResidualDots& dots) const {
    dots.add(r(i), zi);
  }
};

/// The steps for `r = next`, then `z = M r`. The ResidualDots go to `update`. A diagonal
/// preconditioner does it all in one step. Without one, `in_place` says that z is r itself.
template <bool in_place = false, class Space, class M, class Next, class Vector, class Update>
auto precondition(const Space& space, std::string_view label, const M& m, const Next& next,
                  const Vector& r, const Vector& z, const Update& update) {
  if constexpr (std::same_as<M, NoPreconditioner>)
    return reduce_step(label, r.size(), Sum<double>{}, CopyRow<Next, Vector, in_place>{next, r, z},
                       AsBothDots<Update>{update});
  else if constexpr (DiagonalOperator<M, Space>)
    return reduce_step(label, r.size(), Sum<ResidualDots>{},
                       ScaleRow<M, Next, Vector>{m, next, r, z}, update);
  else
    return sequence(for_step(label, r.size(), AssignRow<Next, Vector>{next, r}),
                    multiply(space, "precondition", m, r, z, TallyResidualDots<Vector>{r}, update));
}

}  // namespace refrain::detail
