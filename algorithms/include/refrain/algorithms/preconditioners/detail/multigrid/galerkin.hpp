#pragma once

// The prolongator P of a level, and the next level's matrix R A P.

#include <cmath>
#include <optional>

#include <refrain/algorithms/preconditioners/detail/multigrid/scaling.hpp>

namespace refrain::detail::multigrid {

/// A QR factorisation, by Gram-Schmidt, of the near-null vectors on one aggregate. Q becomes its
/// block of T, and R the next level's near-null vectors. A linearly dependent vector gets a column
/// of zeros.
template <class Memory>
struct Orthonormalise {
  Csr<double, Memory> t;
  /// The restriction's pattern. An aggregate's row lists its fine rows, and some of its
  /// neighbours'.
  Pattern<Memory> r;
  Modes<Memory> modes, coarse;

  template <class Team>
  REFRAIN_FUNCTION void operator()(const Team& team) const {
    const Index count = modes.extent(1), first = team.index() * count;
    const auto sum_over_rows = [&, this](const auto& term) {
      team.barrier();
      return team.reduce(r.begin(first), r.end(first), Sum<double>{},
                         [&, this](int k, double& sum) {
                           const int i = r.columns(k);
                           if (t.begin(i) < t.end(i) && t.columns(t.begin(i)) == first)
                             sum += term(i);
                         });
    };
    for (Index c = 0; c < count; ++c) {
      const double whole = sum_over_rows([&, this](int i) { return modes(i, c) * modes(i, c); });
      double left = whole;
      for (Index d = 0; d < c; ++d) {
        const auto unit = [&, this](int i) { return t.values(t.begin(i) + d); };
        const double along = sum_over_rows([&, this](int i) { return unit(i) * modes(i, c); });
        left = sum_over_rows([&, this](int i) {
          modes(i, c) -= along * unit(i);
          return modes(i, c) * modes(i, c);
        });
        if (team.lane() == 0) coarse(first + d, c) = along;
      }
      const double length = left <= 1e-16 * whole ? 0 : std::sqrt(left);
      sum_over_rows([&, this](int i) {
        return t.values(t.begin(i) + c) = length == 0 ? 0 : modes(i, c) / length;
      });
      if (team.lane() == 0) coarse(first + c, c) = length;
    }
  }
};

/// The prolongator smoother I - damping A, with A filtered: weak links are lumped into the
/// diagonal, so that the product with the near-null vector is unchanged.
template <class Memory>
struct FilterRow {
  Csr<double, Memory> a;
  View<std::uint8_t*, Memory> strong;
  Modes<Memory> mode;
  View<double*, Memory> sweep;
  double damping;

  template <class Team>
  REFRAIN_FUNCTION void operator()(const Team& team) const {
    const Index i = team.index();
    const int diagonal = a.place(i, static_cast<int>(i));
    const double moved =
        team.reduce(a.begin(i), a.end(i), Sum<double>{}, [&, this](int k, double& sum) {
          const bool stays = strong.size() == 0 || strong(k) != 0;
          if (k != diagonal) sweep(k) = stays ? -damping * a.values(k) : 0;
          if (!stays) sum += a.values(k) * mode(a.columns(k), 0);
        });
    if (team.lane() != 0) return;
    const double own = a.values(diagonal),
                 lumped = own + (mode(i, 0) == 0 ? 0 : moved / mode(i, 0));
    sweep(diagonal) = 1 - damping * std::fmin(std::fmax(lumped, 0.1 * own), 1.5 * own);
  }
};

/// Q = P - A P
template <class Memory>
struct StoreQ {
  Csr<double, Memory> p, ap;
  View<float*, Memory> q;

  template <class Team>
  REFRAIN_FUNCTION void operator()(const Team& team) const {
    const Index i = team.index();
    team.for_each(ap.begin(i), ap.end(i), [&, this](int k) {
      const int own = p.find(i, ap.columns(k));
      q(k) = static_cast<float>((own < 0 ? 0 : p.values(own)) - ap.values(k));
    });
  }
};

/// Finds the patterns of P, R and Q for a level that has T, and gives the next level's. Where
/// smoothing would make them too dense, as on a random graph, P is T. It waits.
template <class Space, class Memory>
Pattern<Memory> find_patterns(const Space& space, Level<Memory>& level) {
  Coarsening<Memory>& own = level.coarsening;
  const Pattern<Memory>& a = level.e;
  const auto next_for = [&](const std::optional<Pattern<Memory>>& p, Index most) {
    auto q = p ? sparse::pattern_of_product(space, "Q", a, *p, most) : p;
    if (!p || !q) return q;
    own.p = *p;
    level.q = with_values<float>(space, "Q", *q);
    level.r = with_values<float>(space, "R", sparse::pattern_of_transpose(space, "R", *p));
    return sparse::pattern_of_product(space, "coarse matrix", level.r, *q, most / 2);
  };
  const Index most = 3 * a.entries() + coarsest_rows * coarsest_rows;
  if (auto next =
          next_for(sparse::pattern_of_product(space, "P", a, own.t, most, own.strong), most))
    return *next;
  own.smoothed = false;
  own.strong = {};
  return sparse::or_too_large(next_for(own.t, highest<Index>));
}

template <class Memory>
struct Problem {
  Csr<double, Memory> a;
  Modes<Memory> modes;
};

/// Stores a level's R and Q, and gives the next level's Galerkin matrix and near-null vectors. It
/// overwrites the fine near-null vectors. The prolongator smoother's damping is `weight` over the
/// largest eigenvalue.
template <class Space, class Memory>
Problem<Memory> restrict_problem(const Space& space, const Level<Memory>& level,
                                 const Problem<Memory>& fine, const Pattern<Memory>& next,
                                 double weight) {
  const Coarsening<Memory>& own = level.coarsening;
  const Index count = fine.modes.extent(1);
  const Modes<Memory> modes(space, "coarse near-null vectors", next.rows(), count);
  Csr<double, Memory> p = with_values<double>(space, "T", own.t), sweep;
  if (own.smoothed) {
    sweep = with_values<double>(space, "sweep", fine.a);
    parallel_for(
        space, "filter rows", teams_for(space, fine.a),
        FilterRow<Memory>{fine.a, own.strong, fine.modes, sweep.values, weight / top_of_spectrum});
  }
  parallel_for(space, "orthonormalise",
               SmallTeams{next.rows() / count, teams_for(space, level.r).threads},
               Orthonormalise<Memory>{p, level.r, fine.modes, modes});
  if (own.smoothed) {
    const Csr<double, Memory> t = std::exchange(p, with_values<double>(space, "P", own.p));
    sparse::multiply_values(space, std::exchange(sweep, {}), t, p);
  }

  const Csr<double, Memory> r = with_values<double>(space, "R", level.r);
  const Csr<double, Memory> ap = with_values<double>(space, "A P", level.q);
  const Csr<double, Memory> rap = with_values<double>(space, "R A P", next);
  sparse::transpose_values(space, p, r);
  sparse::multiply_values(space, fine.a, p, ap);
  sparse::multiply_values(space, r, ap, rap);
  parallel_for(space, "store Q", teams_for(space, ap), StoreQ<Memory>{p, ap, level.q.values});
  parallel_for(
      space, "store R", r.entries(),
      sparse::Convert<View<const double*, Memory>, View<float*, Memory>>{r.values, level.r.values});
  return {rap, modes};
}

}  // namespace refrain::detail::multigrid
