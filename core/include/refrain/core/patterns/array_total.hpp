#pragma once

// A reduction to an array whose length is known only at run time. Its rounding does not depend on
// timing.

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <string_view>
#include <type_traits>
#include <utility>

#include <refrain/core/graph/foreign_work.hpp>
#include <refrain/core/patterns/detail/workers.hpp>
#include <refrain/core/patterns/patterns.hpp>
#include <refrain/core/program/steps.hpp>
#include <refrain/core/view/subview.hpp>

namespace refrain {
namespace detail {

/// Row w of `rows` is the partial results of worker w.
template <class D, class R, class Memory, class Body, class T = typename R::value_type>
struct AddToRow {
  using Row = UnmanagedView<T*, Memory, LayoutStride>;
  static constexpr Cost cost = Memory::host_accessible ? Cost::costly : cost_of<Body>;
  D domain;
  R reducer;
  Body body;
  View<T**, Memory> rows;
  Index length;

  REFRAIN_DETAIL_EITHER_SIDE
  template <class... State>
    requires InvocableOver<D, void, Body, const Row&, State...>
  REFRAIN_FUNCTION void operator()(Index worker, const State&... state) const {
    const Row row = subview(UnmanagedView<T**, Memory>(rows), worker, Range(0, length));
    for (Index k = 0; k < length; ++k) row(k) = reducer.identity();
    add(worker, cut_to_length(domain, state...), row, state...);
  }

  template <class... State>
    requires Memory::host_accessible
  void add(Index worker, const Bound<D>& members, const Row& row, const State&... state) const {
    visit_serially<Memory>(
        members, run_of(worker, rows.extent(0), members.count), [&, this](const auto&... member) {
          BodyCall<D, void, Body, const Row&, State...>::at(body, row, state..., member...);
        });
  }
  template <class... State>
  REFRAIN_FUNCTION void add(Index worker, const Bound<D>& members, const Row& row,
                            const State&... state) const {
    for (Index k = worker; k < members.count; k += rows.extent(0))
      if constexpr (Linear<Bound<D>>)
        BodyCall<D, void, Body, const Row&, State...>::at(body, row, state..., members.first + k);
      else
        add_at(std::make_integer_sequence<int, Bound<D>::rank>{},
               members.template point<typename Memory::Layout>(k), row, state...);
  }
  template <int... d, class... State>
  REFRAIN_FUNCTION void add_at(std::integer_sequence<int, d...>, const Point<sizeof...(d)>& point,
                               const Row& row, const State&... state) const {
    BodyCall<D, void, Body, const Row&, State...>::at(body, row, state..., point[d]...);
  }

  template <class... State>
  void detail_check(std::string_view label, Extent) const {
    BodyCall<D, void, Body, const Row&, State...>::check(label, domain);
  }
};

/// A team joins one column.
template <class R, class Memory, class T = typename R::value_type>
struct JoinRows {
  static constexpr Cost cost = Cost::light;
  static constexpr bool detail_has_workspace = true;
  R reducer;
  View<T**, Memory> rows;
  View<T*, Memory, LayoutStride> totals;

  template <class Team>
  REFRAIN_FUNCTION void operator()(const Team& team) const {
    const T total = team.reduce(rows.extent(0), reducer, [&, this](Index worker, T& partial) {
      partial = reducer.join(partial, rows(worker, team.index()));
    });
    team.single([&, this] { totals(team.index()) = total; });
  }
};

/// Joins as many values at a time as suit one message between ranks.
template <class R, class T = typename R::value_type>
struct JoinPieces {
  static constexpr std::size_t length = std::max<std::size_t>(1024 / sizeof(T), 1);
  using value_type = std::array<T, length>;
  R reducer;

  value_type identity() const {
    value_type piece;
    piece.fill(reducer.identity());
    return piece;
  }
  value_type join(value_type a, const value_type& b) const {
    for (std::size_t k = 0; k < length; ++k) a[k] = reducer.join(a[k], b[k]);
    return a;
  }
};

template <Distributed Space, class R, class Totals>
void join_over_ranks(const Space& space, const JoinPieces<R>& pieces, const Totals& totals) {
  collectively(space, [&] {
    require_same(space, "parallel_reduce", "the numbers of totals", totals.size());
    const View<typename R::value_type*, Host> own(totals.label(), totals.size());
    deep_copy(space, own, totals);
    for (Index done = 0; done < own.size(); done += pieces.length) {
      const Index count = std::min<Index>(own.size() - done, pieces.length);
      auto piece = pieces.identity();
      std::copy_n(&own(done), count, piece.begin());
      std::copy_n(over_ranks(space, pieces, piece).begin(), count, &own(done));
    }
    deep_copy(space, totals, own);
  });
}

template <class Space, class P, class R, class Body, class T = typename R::value_type>
auto array_total_steps(const Space& space, std::string_view operation, std::string_view label,
                       const P& policy, const R& reducer, const Body& body,
                       const View<T*, typename Space::Memory, LayoutStride>& totals) {
  using Memory = typename Space::Memory;
  static_assert(!OfTeams<Bound<Domain<P>>>,
                "a reduction over Teams cannot have an array of totals: use rf::scatter_add");
  const Domain<P> domain =
      before_collective(space, [&] { return domain_of(operation, label, policy); });
  const Index length = totals.size();
  // A GPU has a row for each of its threads, as far as 64 MB go.
  const Index room =
      Memory::host_accessible ? highest<Index> : (Index{1} << 26) / Index{sizeof(T)} / (length + 1);
  const Index workers =
      std::max<Index>(std::min({bound_of(domain).count, capacity_of(space).threads, room}), 1);
  const Index gap = Memory::host_accessible ? 64 / Index{sizeof(T)} + 1 : 0;
  const View<T**, Memory> rows(space, without_zeroing, totals.label(), workers, length + gap);
  return sequence(
      for_step(label, workers,
               AddToRow<Domain<P>, R, Memory, Body>{domain, reducer, body, rows, length}),
      for_step(label, Teams(length, workers > 1024 ? 256 : 4),
               JoinRows<R, Memory>{reducer, rows, totals}));
}

template <class Space, class R, class Totals>
void queue_join_over_ranks(const Space& space, std::string_view label, const R& reducer,
                           const Totals& totals) {
  if constexpr (Distributed<Space>)
    host_task(space, label, [=] { join_over_ranks(space, JoinPieces<R>{reducer}, totals); });
}

}  // namespace detail

/// Runs a parallel reduction to an array, such as a histogram, and overwrites `totals` with it. The
/// policy is an extent, a Range or an MDRange. The body's last parameter is a `const Partials<T>&`,
/// a vector as long as `totals`. It waits if `totals` is in Host memory, and otherwise can be
/// recorded.
template <ExecutionSpace Space, Policy P, Reducer R, class Body, class Memory, class Layout,
          class Tracker>
void parallel_reduce(
    const Space& space, std::string_view label, P policy, const R& reducer, const Body& body,
    const detail::BasicView<typename R::value_type*, Memory, Layout, Tracker>& totals) {
  using T = typename R::value_type;
  if constexpr (std::same_as<Memory, Host>) {
    detail::will_wait(space.queue(), "parallel_reduce",
                      "waits for a host result; reduce into a View of the space's");
    const View<T*, typename Space::Memory> there(space, without_zeroing, totals.label(),
                                                 totals.size());
    parallel_reduce(space, label, policy, reducer, body, there);
    deep_copy(space, totals, there);
  } else {
    const auto steps = detail::array_total_steps<Space, P, R, Body, T>(
        space, "parallel_reduce", label, policy, reducer, body, totals);
    static_assert(detail::body_takes<void, decltype(steps.first)>(),
                  "a reduction to a View has a body that takes an Index for each dimension, and "
                  "then a const rf::Partials<T, Space::Memory>&");
    detail::run_as_patterns(space, steps);
    detail::queue_join_over_ranks(space, label, reducer, View<T*, Memory, LayoutStride>(totals));
  }
}

/// Sums into an array, as with the reducer Sum.
template <ExecutionSpace Space, Policy P, class Body, class T, class Memory, class Layout,
          class Tracker>
void parallel_reduce(const Space& space, std::string_view label, P policy, const Body& body,
                     const detail::BasicView<T*, Memory, Layout, Tracker>& totals) {
  parallel_reduce(space, label, policy, Sum<T>{}, body, totals);
}

/// Makes a step that reduces to an array. Its body may take the State before the Partials. The
/// partial results are allocated on `space`.
template <ExecutionSpace Space, detail::StepPolicy P, Reducer R, class Body>
Step auto reduce_step(
    const Space& space, std::string_view label, const P& policy, const R& reducer, const Body& body,
    const View<typename R::value_type*, typename Space::Memory, LayoutStride>& totals) {
  auto steps =
      detail::array_total_steps(space, "reduce_step", label, policy, reducer, body, totals);
  if constexpr (detail::Distributed<Space>)
    return sequence(steps, record(space, label, [&] {
                      detail::queue_join_over_ranks(space, label, reducer, totals);
                    }));
  else
    return steps;
}

}  // namespace refrain
