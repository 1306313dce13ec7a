#pragma once

// What a Kokkos user types where Refrain differs on purpose. None of it can be used: the compiler
// answers each with one sentence that has the right spelling. It is the last part of <refrain.hpp>.

#include <concepts>
#include <string_view>
#include <utility>

#include <refrain/core/base/policies.hpp>
#include <refrain/core/program/steps.hpp>
#include <refrain/core/space.hpp>
#include <refrain/core/view/scalar.hpp>
#include <refrain/core/view/subview.hpp>

namespace refrain {
namespace detail {

/// As it takes a conversion, a real function is always preferred, Kokkos's own included.
struct Anything {
  Anything() = default;
  template <class T>
  REFRAIN_FUNCTION Anything(const T&) {}
};

struct NoSpace {
  template <class T>
    requires(!ExecutionSpace<T>)
  NoSpace(const T&) {}
};

template <class... Types>
concept SomeReducer = (Reducer<Types> || ...);
template <class... Types>
concept SomeFunction = (std::invocable<Types> || ...);
template <class T>
inline constexpr bool is_pair = requires(T pair) { pair.first, pair.second; };

}  // namespace detail

// clang-format off

REFRAIN_DETAIL_INSTEAD("the space comes first: write rf::parallel_for(space, label, n, body)")
void parallel_for(detail::NoSpace, detail::Anything, detail::Anything = {});
REFRAIN_DETAIL_INSTEAD("the space comes first: write rf::parallel_reduce(space, label, n, body, result)")
void parallel_reduce(detail::NoSpace, detail::Anything, detail::Anything, detail::Anything = {}, detail::Anything = {}, detail::Anything = {});
REFRAIN_DETAIL_INSTEAD("the space comes first: write rf::parallel_scan(space, label, n, body, total)")
void parallel_scan(detail::NoSpace, detail::Anything, detail::Anything = {}, detail::Anything = {});
REFRAIN_DETAIL_INSTEAD("the space comes first: write rf::deep_copy(space, to, from)")
void deep_copy(detail::NoSpace, detail::Anything);
REFRAIN_DETAIL_INSTEAD("the space comes first: write rf::sort(space, keys)")
void sort(detail::NoSpace);
REFRAIN_DETAIL_INSTEAD("Refrain needs no starting: leave this out")
void initialize(detail::Anything = {}, detail::Anything = {});
REFRAIN_DETAIL_INSTEAD("Refrain needs no finishing: leave this out")
void finalize();
REFRAIN_DETAIL_INSTEAD("write space.fence()")
void fence(detail::Anything = {});

template <ExecutionSpace Space, Policy P, class Body, class... Rest>
  requires(!Reducer<Body> && detail::SomeReducer<Rest...>)
REFRAIN_DETAIL_INSTEAD("the reducer goes before the body: write rf::parallel_reduce(space, label, n, rf::Max<T>{}, body, result), or rf::Reducers(...) for several")
void parallel_reduce(const Space&, std::string_view, P, const Body&, const Rest&...) {}

template <ExecutionSpace Space, Policy P, detail::IsView V>
  requires(V::rank == 0)
REFRAIN_DETAIL_INSTEAD("a result on the device is a Scalar: write rf::Scalar<T> for rf::View<T>")
void parallel_reduce(const Space&, std::string_view, P, detail::Anything, const V&) {}
template <class T, class Memory>
REFRAIN_DETAIL_INSTEAD("a Scalar copies itself: write value = scalar.get()")
void deep_copy(detail::Anything, T&, const Scalar<T, Memory>&);
template <class T, class Memory>
REFRAIN_DETAIL_INSTEAD("a Scalar copies itself: write scalar.set(value)")
void deep_copy(detail::Anything, const Scalar<T, Memory>&, detail::Anything);
REFRAIN_DETAIL_INSTEAD("a step names its reducer: write rf::reduce_step(label, n, rf::Sum<T>{}, body, update)")
detail::Sequence<> reduce_step(std::string_view, detail::Anything, detail::Anything, detail::Anything);
template <detail::IsView V, std::integral... Extents>
  requires std::is_const_v<V>
REFRAIN_DETAIL_INSTEAD("resize changes the View itself, so do not declare it const")
void resize(detail::Anything, V&, Extents...);
template <detail::IsView V, std::integral... Extents>
  requires std::is_const_v<V>
REFRAIN_DETAIL_INSTEAD("realloc changes the View itself, so do not declare it const")
void realloc(detail::Anything, V&, Extents...);

template <detail::IsView V>
REFRAIN_DETAIL_INSTEAD("it takes the space that copies: write rf::create_mirror_view_and_copy(space, view)")
typename V::HostMirror create_mirror_view_and_copy(Host, const V&);
template <detail::IsView V>
REFRAIN_DETAIL_INSTEAD("a mirror is always on the host: write rf::create_mirror_view(view)")
typename V::HostMirror create_mirror_view(Host, const V&);

REFRAIN_DETAIL_INSTEAD("write rf::whole")
inline constexpr Whole ALL;  // NOLINT(readability-identifier-naming)
REFRAIN_DETAIL_INSTEAD("write rf::auto_size")
inline constexpr AutoSize AUTO;  // NOLINT(readability-identifier-naming)
template <detail::IsView V, class... Selectors>
  requires(detail::is_pair<Selectors> || ...)
REFRAIN_DETAIL_INSTEAD("write rf::Range(begin, end) in place of a pair")
V subview(const V&, Selectors...);

// NOLINTBEGIN(readability-identifier-naming): the names are Kokkos's
template <class...>
struct REFRAIN_DETAIL_INSTEAD("write rf::Range(begin, end)") RangePolicy : Range {
  using Range::Range;
};
template <class...>
struct REFRAIN_DETAIL_INSTEAD("write rf::Teams(count, threads, vector_length), and rf::Team for its member_type") TeamPolicy : Teams {
  using Teams::Teams;
  using member_type = Team;
};
using DefaultExecutionSpace REFRAIN_DETAIL_INSTEAD("write rf::DefaultSpace") = DefaultSpace;
using HostSpace REFRAIN_DETAIL_INSTEAD("write rf::Host") = Host;
using MemoryUnmanaged REFRAIN_DETAIL_INSTEAD("write rf::UnmanagedView<T*>") = DefaultSpace::Memory;
template <class Data, class...>
struct REFRAIN_DETAIL_INSTEAD("keep a View, and its rf::create_mirror_view") DualView {};
template <class Data, class...>
struct REFRAIN_DETAIL_INSTEAD("write rf::scatter_add(space, label, n, body, view)") ScatterView {};
template <int rank>
struct Rank {};
template <class..., int rank>
REFRAIN_DETAIL_INSTEAD("write rf::MDRange({0, 0}, {n, m})")
MDRange<rank> MDRangePolicy(const Index (&)[rank], const Index (&)[rank]);

REFRAIN_DETAIL_INSTEAD("write team.for_each(n, body), team.reduce(n, reducer, body) or team.scan(n, reducer, body)")
REFRAIN_FUNCTION int TeamThreadRange(detail::Anything, detail::Anything, detail::Anything = {});
REFRAIN_DETAIL_INSTEAD("write team.for_each(n, body) inside another of the team's loops")
REFRAIN_FUNCTION int ThreadVectorRange(detail::Anything, detail::Anything, detail::Anything = {});
REFRAIN_DETAIL_INSTEAD("write team.for_each(n, body), over Teams with more threads and no vector length")
REFRAIN_FUNCTION int TeamVectorRange(detail::Anything, detail::Anything, detail::Anything = {});
REFRAIN_DETAIL_INSTEAD("write team.single(body)")
REFRAIN_FUNCTION int PerTeam(detail::Anything);
REFRAIN_DETAIL_INSTEAD("write team.single(body) inside the team's loop")
REFRAIN_FUNCTION int PerThread(detail::Anything);
// NOLINTEND(readability-identifier-naming)

template <class T>
REFRAIN_DETAIL_INSTEAD("write rf::atomic_add(&x, value), which gives the value that it found")
REFRAIN_FUNCTION T atomic_fetch_add(T*, detail::Anything);

template <class Condition, class... Steps>
  requires detail::SomeFunction<Steps...>
REFRAIN_DETAIL_INSTEAD("a function is no step: write rf::record(space, label, function) in its place")
detail::Sequence<> repeat_while(const Condition&, const Steps&...) { return {}; }
template <class Condition, class... Steps>
  requires detail::SomeFunction<Steps...>
REFRAIN_DETAIL_INSTEAD("a function is no step: write rf::record(space, label, function) in its place")
detail::Sequence<> run_if(const Condition&, const Steps&...) { return {}; }

// clang-format on

}  // namespace refrain
