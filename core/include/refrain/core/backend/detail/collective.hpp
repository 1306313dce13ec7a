#pragma once

// What an algorithm asks of a space that may span several processes, its ranks. Every rank makes
// the same calls, in the same order. On a space of one process they cost nothing.

#include <concepts>
#include <functional>
#include <string_view>
#include <type_traits>

#include <refrain/core/base/portability.hpp>
#include <refrain/core/base/reducers.hpp>

namespace refrain::detail {

/// A space over several processes, whose `local()` is this one's part.
template <class Space>
concept Distributed = requires(const Space space) {
  space.local();
  space.detail_ranks();
};

/// The space without the other ranks.
template <class Space>
const auto& local_of(const Space& space) {
  if constexpr (Distributed<Space>)
    return space.local();
  else
    return space;
}

/// Gives `work()`. If that throws on one rank, this throws on all.
template <class Space, std::invocable Work>
std::invoke_result_t<const Work&> collectively(const Space& space, const Work& work) {
  if constexpr (Distributed<Space>)
    return space.collectively(work);
  else
    return work();
}

/// Runs the checks that precede a collective call. It sends no message: if they throw, the other
/// ranks learn of it in that call.
template <class Space, std::invocable Checks>
std::invoke_result_t<const Checks&> before_collective(const Space& space, const Checks& checks) {
  if constexpr (Distributed<Space>)
    return space.detail_before_collective(checks);
  else
    return checks();
}

/// The `Operation::abandon` of a collective call on a space, whatever follows it.
template <class Space, class... Rest>
std::function<void()> abandon_handler(const Space& space, const Rest&...) {
  if constexpr (Distributed<Space>)
    return [ranks = space.detail_shared_ranks()] { ranks->abandon(); };
  else
    return {};
}

/// An all-reduce: the join of each rank's value.
template <class Space, Reducer R>
typename R::value_type over_ranks(const Space& space, const R& reducer,
                                  const typename R::value_type& value) {
  if constexpr (Distributed<Space>)
    return space.detail_ranks().join(reducer, value);
  else
    return value;
}

/// Where this rank's `count` indices start, if the ranks' are numbered in turn.
template <class Space>
Index first_of(const Space& space, Index count) {
  if constexpr (Distributed<Space>)
    return space.detail_ranks().join(Sum<Index>{}, count, space.rank());
  else
    return 0;
}

/// This rank's part of a partition: the indices [first, first + count).
struct Share {
  Index first;
  Index count;
};

/// This rank's share of `count` indices.
template <class Space>
Share share_of(const Space& space, Index count) {
  if constexpr (Distributed<Space>)
    return space.detail_ranks().share(count);
  else
    return {0, count};
}

/// Throws, in the name of `operation`, unless every rank has the same `values`, which are `what`.
/// Each is a number, or an optional or a vector of them.
template <class Space, class... Values>
void require_same(const Space& space, std::string_view operation, std::string_view what,
                  const Values&... values) {
  if constexpr (Distributed<Space>) space.detail_ranks().require_same(operation, what, values...);
}

}  // namespace refrain::detail
