#pragma once

// CG's advance and product as one step, in which each row forms the entries of the next p that it
// needs. That saves a barrier and a pass over p, for a second load per entry of the matrix.

#include <refrain/algorithms/operator.hpp>

namespace refrain::detail::cg {

template <class A, class Space>
inline constexpr bool may_merge = RowWise<A, Space> && !Space::Memory::host_accessible;

template <class A>
concept MayScatter = requires(const A a) { a.detail_scattered_entries(); };

/// It pays on a device, unless many of those loads are scattered: on an H100 each such costs about
/// 7 ps.
template <class Space, class A>
bool merging_pays([[maybe_unused]] const A& a) {
  if constexpr (may_merge<A, Space> && MayScatter<A>)
    return a.detail_scattered_entries() < 500'000 + a.rows() / 2;
  else
    return may_merge<A, Space>;
}

/// p, and a place for the next. They may be one vector.
template <class Vector>
struct Directions {
  Vector first, second;

  template <class State>
  REFRAIN_FUNCTION Vector current(const State& s) const {
    return pick(s.swapped);
  }
  template <class State>
  REFRAIN_FUNCTION Vector next(const State& s) const {
    return pick(!s.swapped);
  }
  /// Choosing between addresses, not Views, spares a GPU an addition for each load.
  REFRAIN_FUNCTION Vector pick(bool other) const {
    return {other ? second.data() : first.data(), first.size()};
  }
};

/// The next p as a formula, for a product to take as its input.
template <class Vector>
struct NextDirection {
  Directions<Vector> p;
  Vector z;
  /// Whether Advance has run, so that p is already the next.
  bool formed;

  template <class State>
  REFRAIN_FUNCTION auto formula(const State& s) const {
    return [this, &s, old = p.current(s)](Index j) { return s.next_direction(z(j), old(j)); };
  }
  template <class State>
  REFRAIN_FUNCTION auto entries(const State& s) const {
    return [this, next = formula(s)](Index j) { return formed ? p.first(j) : next(j); };
  }
};

/// Advance and Curvature at once. Other rows still read the old p, so the new goes beside it.
template <class Vector, class Kept, bool may_be_formed>
struct AdvanceAndCurvature {
  using Total = double;
  NextDirection<Vector> next;
  Vector x, q;
  Kept kept;

  template <class Row, class State>
  REFRAIN_FUNCTION void operator()(const Row& row, const State& s, double& pq) const {
    const Index i = row.index();
    if (may_be_formed && next.formed) {
      const auto pi = next.p.first(i), qi = row.times(next.p.first);
      pq += double{pi} * qi;
      row.store(q, qi);
      return;
    }
    const auto xi = x(i), qi = row.times(next.formula(s));  // which brings p_i and z_i to the cache
    const auto old_pi = next.p.current(s)(i), pi = next.formula(s)(i);
    pq += double{pi} * qi;
    row.store(q, qi);
    if (s.stop.copy_due()) row.store(kept, xi);
    row.store(x, s.next_iterate(xi, old_pi));
    row.store(next.p.next(s), pi);
  }
};

}  // namespace refrain::detail::cg
