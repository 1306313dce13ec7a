#pragma once

#include <cstddef>
#include <string_view>
#include <type_traits>
#include <utility>

#include <refrain/core/base/totals.hpp>
#include <refrain/core/patterns/patterns.hpp>

namespace refrain {
namespace detail {

/// What a reduction gives to a host variable or to a Scalar.
template <class Result>
struct ResultTraits {
  using Type = Result;
  static constexpr bool on_host = true;
  static void give(Result& result, const Type& total) { result = total; }
};
template <class T, class Memory>
struct ResultTraits<Scalar<T, Memory>> {
  using Type = T;
  static constexpr bool on_host = false;
  static void give(const Scalar<T, Memory>& result, const T& total) { result.set(total); }
};
template <class Result>
using ResultOf = ResultTraits<std::remove_cvref_t<Result>>;

/// Copies each total to its own Scalar.
template <class Memory, class... Values>
struct CopyToScalars {
  Scalar<Totals<Values...>, Memory> totals;
  Totals<Scalar<Values, Memory>...> results;

  REFRAIN_FUNCTION void operator()(Index) const { copy(std::index_sequence_for<Values...>{}); }
  template <std::size_t... k>
  REFRAIN_FUNCTION void copy(std::index_sequence<k...>) const {
    ((results.template get<k>()() = totals().template get<k>()), ...);
  }
};

}  // namespace detail

/// Runs a parallel reduction to several results, each a host variable or a Scalar. The body takes a
/// partial result for each. It waits, unless all are Scalars; it can then be recorded.
template <ExecutionSpace Space, Policy P, class... Rs, class Body, class... Results>
  requires(sizeof...(Results) > 1)
void parallel_reduce(const Space& space, std::string_view label, P policy,
                     const Reducers<Rs...>& reducers, const Body& body, Results&&... results) {
  using All = typename Reducers<Rs...>::value_type;
  using Memory = typename Space::Memory;
  constexpr bool matching = std::same_as<All, Totals<typename detail::ResultOf<Results>::Type...>>;
  static_assert(matching,
                "parallel_reduce takes a result for each reducer, of that reducer's type");
  static_assert(((!detail::ResultOf<Results>::on_host ||
                  std::same_as<Results, std::remove_cvref_t<Results>&>) &&
                 ...),
                "a result of parallel_reduce is a Scalar, or a variable that it can change");
  const detail::Spread<Body> spread{body};
  if constexpr (matching && (detail::ResultOf<Results>::on_host || ...)) {
    All totals = reducers.identity();
    parallel_reduce(space, label, policy, reducers, spread, totals);
    [&]<std::size_t... k>(std::index_sequence<k...>) {
      (detail::ResultOf<Results>::give(results, totals.template get<k>()), ...);
    }(std::index_sequence_for<Results...>{});
  } else if constexpr (matching) {
    detail::before_collective(
        space, [&] { (detail::check_same_queue(space.queue(), "parallel_reduce", results), ...); });
    const Scalar<All, Memory> totals(space, label);
    parallel_reduce(space, label, policy, reducers, spread, totals);
    parallel_for(space, label, 1,
                 detail::CopyToScalars<Memory, typename Rs::value_type...>{
                     totals, detail::make_totals(results...)});
  }
}

/// Sums into each of several results, as with the reducer Sum for each.
template <ExecutionSpace Space, Policy P, class Body, class... Results>
  requires(sizeof...(Results) > 1 && !Reducer<Body> &&
           !(Reducer<std::remove_cvref_t<Results>> || ...))
void parallel_reduce(const Space& space, std::string_view label, P policy, const Body& body,
                     Results&&... results) {
  parallel_reduce(space, label, policy,
                  Reducers(Sum<typename detail::ResultOf<Results>::Type>{}...), body,
                  std::forward<Results>(results)...);
}

}  // namespace refrain
