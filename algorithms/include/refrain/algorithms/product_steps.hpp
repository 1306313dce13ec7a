#pragma once

// The steps that multiply by an operator, whichever kind it is. They let a solver have one source.
//
// A body is `body(row, state)` or `body(row, state, partial)`. Its `row` has
// - `index()`;
// - `value()`, that entry of `A in`, and `product()`, which also stores it in `out`;
// - `store(vector, value)`, which writes at that index.
// A body loads what else it needs before it asks for the product, so that the loads overlap.

#include <concepts>
#include <string_view>

#include <refrain/algorithms/operator.hpp>
#include <refrain/core/recording.hpp>
#include <refrain/core/steps.hpp>
#include <refrain/core/team.hpp>

namespace refrain::detail {

/// `a.times(i, v)` or `a.times(team, i, v)`
template <class A, class Vector>
REFRAIN_DETAIL_CALLS_USER auto row_of(const A& a, Index i, const Vector& v) {
  return static_cast<typename A::value_type>(a.times(i, v));
}
template <class A, class Lanes, class Vector>
REFRAIN_DETAIL_CALLS_USER auto row_of(const A& a, const BasicTeam<Lanes>& team, const Vector& v) {
  return static_cast<typename A::value_type>(a.times(team, team.index(), v));
}

/// The policy that gives each row of a row-wise operator the lanes that it wants.
template <class Space, class A>
auto rows_of(const A& a) {
  if constexpr (TeamOperator<A, Space>)
    return SmallTeams{a.rows(), static_cast<int>(a.lanes())};
  else
    return static_cast<Index>(a.rows());
}

/// The index of a row, and whether this lane writes for it.
struct RowPlace {
  REFRAIN_FUNCTION explicit RowPlace(Index i) : index_(i), leads_(true) {}
  template <class Lanes>
  REFRAIN_FUNCTION explicit RowPlace(const BasicTeam<Lanes>& team)
      : index_(team.index()), leads_(team.lane() == 0) {}

  REFRAIN_FUNCTION Index index() const { return index_; }
  REFRAIN_FUNCTION bool leads() const { return leads_; }
  template <class Vector>
  REFRAIN_FUNCTION void store(const Vector& vector, typename Vector::value_type value) const {
    if (leads_) vector(index_) = value;
  }

 private:
  Index index_;
  bool leads_;
};

template <class Vector>
struct Borrowed {
  const Vector& vector;
  REFRAIN_FUNCTION typename Vector::value_type operator()(Index j) const { return vector(j); }
};

/// The input of a product as a function of the column. It is a View, or a formula whose
/// `entries(state)` gives that function.
template <class In, class State>
REFRAIN_FUNCTION auto entries_of(const In& in, [[maybe_unused]] const State& state) {
  if constexpr (requires { in.data(); })
    return Borrowed<In>{in};
  else
    return in.entries(state);
}

template <class A, class Member, class In, class Out>
struct ComputedRow : RowPlace {
  const A& a;
  const Member& member;
  In in;
  const Out& out;

  /// For a body that has its own way to the entries of `in`.
  template <class Vector>
  REFRAIN_FUNCTION typename A::value_type times(const Vector& v) const {
    return row_of(a, member, v);
  }
  REFRAIN_FUNCTION typename A::value_type value() const { return times(in); }
  REFRAIN_FUNCTION typename A::value_type product() const {
    const auto row = value();
    store(out, row);
    return row;
  }
};

template <class A, class In, class Out, class Body>
struct OverComputedRows {
  static constexpr Cost cost = cost_around<A>;
  A a;
  In in;
  Out out;
  Body body;

  template <class Member, class State, class... Total>
  REFRAIN_FUNCTION void operator()(const Member& member, const State& state, Total&... sum) const {
    using Row = ComputedRow<A, Member, decltype(entries_of(in, state)), Out>;
    body(Row{RowPlace(member), a, member, entries_of(in, state), out}, state, sum...);
  }
};

/// A row that an opaque operator has already written.
template <class Out>
struct StoredRow : RowPlace {
  const Out& out;

  REFRAIN_FUNCTION typename Out::value_type value() const { return out(index()); }
  REFRAIN_FUNCTION typename Out::value_type product() const { return value(); }
};

template <class Out, class Body>
struct OverStoredRows {
  static constexpr Cost cost = Cost::light;
  Out out;
  Body body;

  template <class State, class... Total>
  REFRAIN_FUNCTION void operator()(Index i, const State& state, Total&... sum) const {
    body(StoredRow<Out>{RowPlace(i), out}, state, sum...);
  }
};

/// The steps for `out = A in`, in which `body` sees each row. With an `update`, the body adds to a
/// `Body::Total`, which goes there. A row-wise operator does it all in one step, and only there may
/// `in` be a formula.
template <class Space, class A, class In, class Out, class Body, class... Update>
auto multiply(const Space& space, std::string_view label, const A& a, const In& in, const Out& out,
              const Body& body, const Update&... update) {
  const auto step = [&](const auto& policy, const auto& over_rows) {
    if constexpr (sizeof...(Update) == 0)
      return for_step(label, policy, over_rows);
    else
      return reduce_step(label, policy, Sum<typename Body::Total>{}, over_rows, update...);
  };
  if constexpr (RowWise<A, Space>) {
    const auto rows = [&]<class Part>(const Part& part) {
      return step(rows_of<Space>(part), OverComputedRows<Part, In, Out, Body>{part, in, out, body});
    };
    if constexpr (LaysOutSteps<A>)
      return a.product_steps(in, rows);
    else
      return rows(a);
  } else {
    return sequence(record_part(
                        space, label, [&] { a.apply(space, in, out); }, Author::callback),
                    step(Index{a.rows()}, OverStoredRows<Out, Body>{out, body}));
  }
}

}  // namespace refrain::detail
