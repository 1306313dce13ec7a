#pragma once

// The steps that multiply by an operator, whichever kind it is.

#include <algorithm>
#include <string_view>

#include <refrain/algorithms/linear/operator.hpp>
#include <refrain/algorithms/linear/reproducible.hpp>
#include <refrain/core/base/cost.hpp>
#include <refrain/core/graph/recording.hpp>
#include <refrain/core/patterns/patterns.hpp>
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

template <class A>
REFRAIN_DETAIL_CALLS_USER auto diagonal_of(const A& a, Index i) {
  return a.diagonal(i);
}

/// An operator that sums each row in the same order, whatever team size a backend grants.
template <class A>
concept OrdersRows = A::detail_orders_rows;

/// The team size for a row. With REFRAIN_REPRODUCIBLE it is 1, unless the operator fixes the order
/// of its sums.
template <class A>
int team_size_of([[maybe_unused]] const A& a) {
  return reproducible && !OrdersRows<A> ? 1 : static_cast<int>(a.lanes());
}

/// The policy that gives each row of a row-wise operator the threads that it wants.
template <class Space, class A>
auto rows_of(const A& a) {
  if constexpr (TeamOperator<A, Space>)
    return RowTeams{a.rows(), team_size_of(a)};
  else
    return static_cast<Index>(a.rows());
}

/// The index of a row, and whether this thread writes for it.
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

/// The input of a product as a function of the column. It is a View, or a formula whose
/// `entries(state)` gives that function.
template <class In, class... State>
REFRAIN_FUNCTION auto entries_of(const In& in, [[maybe_unused]] const State&... state) {
  if constexpr (requires { in.data(); })
    return [&in](Index j) { return in(j); };
  else
    return in.entries(state...);
}

/// A step's body that calls `body` with the operator as its first argument.
template <class A, class Body>
struct OverRows {
  static constexpr Cost cost = std::max(cost_around<A>, Body::cost);
  static constexpr bool detail_has_workspace = true;
  A a;
  Body body;

  template <class Member, class State, class... Total>
  REFRAIN_FUNCTION void operator()(const Member& member, const State& state, Total&... sum) const {
    body(a, member, state, sum...);
  }
};

/// The steps in which `body(a, member, state, partial...)` can multiply its row of a row-wise
/// operator by `in`. `make(policy, body)` gives a step over rows.
template <class Space, class A, class In, class Body, class Make>
auto product_steps(const A& a, [[maybe_unused]] const In& in, const Body& body, const Make& make) {
  const auto rows = [&]<class Part>(const Part& part) {
    return make(rows_of<Space>(part), OverRows<Part, Body>{part, body});
  };
  if constexpr (LaysOutSteps<A>)
    return a.product_steps(in, rows);
  else
    return rows(a);
}

/// The step for `out = A in`, by an opaque operator.
template <class Space, class A, class Vector>
Recording record_product(const Space& space, std::string_view label, const A& a, const Vector& in,
                         const Vector& out) {
  return record_part(space, label, [&] { a.apply(space, in, out); }, Author::callback);
}

/// out = A in
template <class In, class Out>
struct StoreProduct {
  static constexpr Cost cost = Cost::light;
  In in;
  Out out;

  template <class A, class Member, class... State>
  REFRAIN_FUNCTION void operator()(const A& a, const Member& member, const State&...) const {
    RowPlace(member).store(out, row_of(a, member, in));
  }
};

template <class A, class In, class Out>
struct ApplyRow {
  static constexpr Cost cost = cost_around<A>;
  A a;
  StoreProduct<In, Out> store;

  template <class Member>
  REFRAIN_FUNCTION void operator()(const Member& member) const {
    store(a, member);
  }
};

/// Queues `out = A in` for a row-wise operator, which errors call `name`.
template <class Space, class A, class In, class Out>
void apply_by_rows(const Space& space, std::string_view name, const A& a, const In& in,
                   const Out& out) {
  check_vectors(name, a.rows(), footprint_of(in), footprint_of(out));
  if constexpr (LaysOutSteps<A>) a.prepare_product(space, in);
  parallel_for(space, name, rows_of<Space>(a), ApplyRow<A, In, Out>{a, {in, out}});
}

template <class A>
concept MayScatter = requires(const A a) { a.detail_scattered_entries(); };

/// Whether to fuse the update of an SpMV's input into the SpMV, where each row recomputes the
/// entries that it needs. That saves a barrier and a pass over the input, for a second load per
/// entry of the matrix. It pays unless many of those loads are scattered: on an H100 each such
/// costs about 7 ps.
template <class A>
bool merging_pays([[maybe_unused]] const A& a) {
  if constexpr (MayScatter<A>)
    return a.detail_scattered_entries() < 500'000 + a.rows() / 2;
  else
    return true;
}

}  // namespace refrain::detail
