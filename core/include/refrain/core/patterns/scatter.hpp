#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <string_view>
#include <type_traits>
#include <utility>

#include <refrain/core/base/totals.hpp>
#include <refrain/core/patterns/atomics.hpp>
#include <refrain/core/patterns/detail/workers.hpp>
#include <refrain/core/patterns/patterns.hpp>
#include <refrain/core/program/steps.hpp>

namespace refrain {

/// What the body of a `scatter_add` takes in place of a View, like the accessor of Kokkos's
/// `ScatterView`. It has that View's template arguments. Any index may add to any element, by
/// `sum(j) += value`, `-=` or `++`, and none can read one.
template <class Data, class First,
          class Second = typename detail::DefaultArgument<Data, First>::Type>
class Scatter {
  using Memory = typename detail::Placement<First, Second>::Memory;
  using Elements = UnmanagedView<Data, First, Second>;

 public:
  /// The type of an element.
  using value_type = typename Elements::value_type;

  /// A reference to one element, which can only be added to.
  struct Element {
    value_type* place;

    REFRAIN_FUNCTION void operator+=(const value_type& value) const {
      if constexpr (Memory::host_accessible)
        *place += value;
      else
        atomic_add(place, value);
    }
    REFRAIN_FUNCTION void operator-=(const value_type& value) const { *this += -value; }
    REFRAIN_FUNCTION void operator++() const { *this += 1; }
    REFRAIN_FUNCTION void operator++(int) const { *this += 1; }
  };

  /// Only `scatter_add` and `scatter_step` make a Scatter.
  REFRAIN_FUNCTION explicit Scatter(const Elements& elements) : elements_(elements) {}
  /// Converts from one that names its memory and its layout in the other order.
  template <class OtherFirst, class OtherSecond>
    requires(std::same_as<OtherFirst, Second> && std::same_as<OtherSecond, First>)
  REFRAIN_FUNCTION Scatter(const Scatter<Data, OtherFirst, OtherSecond>& other)
      : elements_(other.elements_) {}

  /// The element at these indices.
  template <std::integral... Indices>
  REFRAIN_FUNCTION Element operator()(Indices... indices) const {
    return {&elements_(indices...)};
  }
  /// The View's length along dimension `k`.
  REFRAIN_FUNCTION Index extent(int k) const { return elements_.extent(k); }

 private:
  template <class, class, class>
  friend class Scatter;

  Elements elements_;
};

namespace detail {

/// A View that is added to, and on the host a copy for each worker but the first.
template <class Data, class Memory, class Layout>
struct ScatterTarget {
  using T = typename DataTraits<Data>::Element;
  using Sum = Scatter<Data, Memory, Layout>;
  static_assert(DenseLayout<Layout> && !std::is_const_v<T>,
                "scatter_add needs a writable View with LayoutLeft or LayoutRight");
  static_assert(
      requires(T* place) { atomic_add(place, *place); },
      "scatter_add needs numbers of 4 or 8 bytes, or Complex ones");

  View<Data, Memory, Layout> view;
  View<T**, Memory, LayoutRight> copies;

  template <class Space>
  ScatterTarget(const Space& space, const View<Data, Memory, Layout>& target, Index workers)
      : view(target) {
    // A cache line or more lies between the copies.
    if (workers > 1)
      copies = {space, without_zeroing, target.label(), workers - 1, view.size() + 16};
  }

  REFRAIN_FUNCTION Sum whole() const { return Sum(view); }

  Sum zeroed_for(Index worker) const {
    if (worker == 0) return whole();
    T* const own = &copies(worker - 1, 0);
    std::fill_n(own, view.size(), T{});
    return Sum(ViewAccess::make<UnmanagedView<Data, Memory, Layout>>(own, shape_of(view), {}));
  }

  /// Adds the copies to the View, for one of `parts` parts of its elements.
  void gather(Index which, Index parts) const {
    const Range part = run_of(which, parts, view.size());
    T* const to = ViewAccess::address(view);
    for (Index copy = 0; copy < copies.extent(0); ++copy)
      for (Index k = part.begin; k < part.end; ++k) to[k] += copies(copy, k);
  }
};

/// The body on a GPU, where all add to the Views themselves.
template <class D, class Team, class Body, class... Targets>
struct ScatterByAtomics {
  using Sums = Totals<typename Targets::Sum...>;
  static constexpr Cost cost = cost_of<Body>;
  Spread<Body> body;
  Totals<Targets...> targets;

  template <class... Arguments>
    requires std::invocable<const Spread<Body>&, const Arguments&..., const Sums&>
  REFRAIN_FUNCTION void operator()(const Arguments&... arguments) const {
    call(std::index_sequence_for<Targets...>{}, arguments...);
  }
  template <std::size_t... k, class... Arguments>
  REFRAIN_FUNCTION void call(std::index_sequence<k...>, const Arguments&... arguments) const {
    const Sums sums = make_totals(targets.template get<k>().whole()...);
    body(arguments..., sums);
  }

  template <class... State>
  void detail_check(std::string_view label, const D& domain) const {
    BodyCall<D, Team, Spread<Body>, const Sums&, State...>::check(label, domain);
  }
};

/// The body on the host, for a worker. It is a team if the user's domain has teams.
template <class D, class Team, class Memory, class Body, class... Targets>
struct ScatterToCopies {
  using Sums = Totals<typename Targets::Sum...>;
  using Worker = std::conditional_t<OfTeams<Bound<D>>, const Team&, Index>;
  static constexpr Cost cost = Cost::costly;
  static constexpr bool detail_has_workspace = true;
  D domain;
  Index workers;
  Spread<Body> body;
  Totals<Targets...> targets;

  template <class... State>
    requires InvocableOver<D, Team, Spread<Body>, const Sums&, State...>
  void operator()(Worker worker, const State&... state) const {
    Index number = 0;
    if constexpr (OfTeams<Bound<D>>)
      number = worker.index();
    else
      number = worker;
    const Sums sums = [&, this]<std::size_t... k>(std::index_sequence<k...>) {
      return make_totals(targets.template get<k>().zeroed_for(number)...);
    }(std::index_sequence_for<Targets...>{});
    const auto visit = [&, this](const auto&... member) {
      BodyCall<D, Team, Spread<Body>, const Sums&, State...>::at(body, sums, state..., member...);
    };
    const Bound<D> members = cut_to_length(domain, state...);
    const Range run = run_of(number, workers, members.count);
    if constexpr (OfTeams<Bound<D>>)
      for (Index i = run.begin; i < run.end; ++i) visit(detail_moved_to(worker, i));
    else
      visit_serially<Memory>(members, run, visit);
  }

  template <class... State, class Workers>
  void detail_check(std::string_view label, const Workers&) const {
    BodyCall<D, Team, Spread<Body>, const Sums&, State...>::check(label, domain);
  }
};

template <class... Targets>
struct GatherCopies {
  static constexpr Cost cost = Cost::costly;
  Index parts;
  Totals<Targets...> targets;

  void operator()(Index part) const {
    [&, this]<std::size_t... k>(std::index_sequence<k...>) {
      (targets.template get<k>().gather(part, parts), ...);
    }(std::index_sequence_for<Targets...>{});
  }
};

template <class Space, class P, class Body, class... Data, class... Layout, class... Tracker>
auto scatter_steps(const Space& space, std::string_view operation, std::string_view label,
                   const P& policy, const Body& body,
                   const BasicView<Data, typename Space::Memory, Layout, Tracker>&... views) {
  using Memory = typename Space::Memory;
  using Team = typename Space::Team;
  using D = Domain<P>;
  const D domain = domain_of(operation, label, policy);
  const Index workers = Memory::host_accessible ? std::clamp<Index>(bound_of(domain).count, 1,
                                                                    capacity_of(space).threads)
                                                : 1;
  const auto targets = make_totals(ScatterTarget<Data, Memory, Layout>(space, views, workers)...);
  if constexpr (Memory::host_accessible) {
    const auto worker_policy = [&] {
      if constexpr (OfTeams<Bound<D>>)
        return Teams(workers, 1).with_scratch<std::byte>(scratch_bytes_of(bound_of(domain)));
      else
        return workers;
    };
    using Add = ScatterToCopies<D, Team, Memory, Body, ScatterTarget<Data, Memory, Layout>...>;
    // Threads that gathered different parts of overlapping Views would race.
    const Index parts = workers > 1 && any_overlap({footprint_of(views)...}) ? 1 : workers;
    return sequence(for_step(label, worker_policy(), Add{domain, workers, {body}, targets}),
                    for_step(label, workers > 1 ? parts : 0,
                             GatherCopies<ScatterTarget<Data, Memory, Layout>...>{parts, targets}));
  } else {
    using Add = ScatterByAtomics<LoopDomain<P>, Team, Body, ScatterTarget<Data, Memory, Layout>...>;
    return sequence(for_step(label, policy, Add{{body}, targets}));
  }
}

}  // namespace detail

/// Runs a parallel loop in which any index may add to any element of `views`. The body takes what a
/// `parallel_for`'s does, and then a Scatter for each View. A GPU uses atomics, so its rounding
/// depends on timing. On the host each thread adds to its own copy of the Views. It can be
/// recorded.
template <ExecutionSpace Space, Policy P, class Body, class... Views>
  requires(sizeof...(Views) > 0)
void scatter_add(const Space& space, std::string_view label, P policy, const Body& body,
                 const Views&... views) {
  const auto steps = detail::scatter_steps(space, "scatter_add", label, policy, body, views...);
  static_assert(
      detail::body_takes<typename Space::Team, decltype(steps.first)>(),
      "a scatter_add body takes an Index for each dimension, or a const Space::Team&, "
      "and then for each View<Data, Memory, Layout> a const rf::Scatter<Data, Memory, Layout>&");
  detail::run_as_patterns(space, steps);
}

/// Makes a step that is a `scatter_add`. Its body may take the State before the Scatters. The
/// host's copies of the Views are allocated on `space`.
template <ExecutionSpace Space, detail::StepPolicy P, class Body, class... Views>
  requires(sizeof...(Views) > 0)
Step auto scatter_step(const Space& space, std::string_view label, const P& policy,
                       const Body& body, const Views&... views) {
  return detail::scatter_steps(space, "scatter_step", label, policy, body, views...);
}

}  // namespace refrain
