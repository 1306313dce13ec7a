#pragma once

#include <concepts>

#include <refrain/core/base/detail/callables.hpp>
#include <refrain/core/space.hpp>

namespace refrain {
namespace detail {

void run_concurrently(Queue& queue, Index count, FunctionRef<void(Index)> branch);

}  // namespace detail

/// Calls `branch(k)` for k from 0 to `count - 1`, in order and on this thread. The caller promises
/// that no branch's work touches what another's writes. In a graph the branches then run side by
/// side, and later work follows them all. Elsewhere, or if one needs the host, they run in order.
template <ExecutionSpace Space, std::invocable<Index> Branch>
void concurrently(const Space& space, Index count, Branch&& branch) {
  detail::run_concurrently(space.queue(), count, [&](Index k) { branch(k); });
}

/// The same, with a function for each branch.
template <ExecutionSpace Space, std::invocable... Branches>
  requires(sizeof...(Branches) > 0)
void concurrently(const Space& space, Branches&&... branches) {
  detail::run_concurrently(space.queue(), sizeof...(Branches), [&](Index wanted) {
    Index k = 0;
    ((k++ == wanted ? static_cast<void>(branches()) : void()), ...);
  });
}

}  // namespace refrain
