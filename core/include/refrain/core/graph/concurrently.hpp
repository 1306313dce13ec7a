#pragma once

#include <concepts>

#include <refrain/core/base/detail/callables.hpp>
#include <refrain/core/space.hpp>

namespace refrain {
namespace detail {

void run_concurrently(Queue& queue, Index count, FunctionRef<void(Index)> branch);

}  // namespace detail

/// Marks work as independent branches, which a graph may run side by side. It calls `branch(k)` for
/// k in [0, count), in order and on this thread. No branch's work may touch what another's writes,
/// which the Checked space checks. Later work follows all the branches. Outside a graph, or if a
/// branch needs the host, they run in order.
template <ExecutionSpace Space, std::invocable<Index> Branch>
void concurrently(const Space& space, Index count, Branch&& branch) {
  detail::run_concurrently(space.queue(), count, [&](Index k) { branch(k); });
}

/// Marks work as independent branches, with a function for each branch.
template <ExecutionSpace Space, std::invocable... Branches>
  requires(sizeof...(Branches) > 0)
void concurrently(const Space& space, Branches&&... branches) {
  detail::run_concurrently(space.queue(), sizeof...(Branches), [&](Index wanted) {
    Index k = 0;
    ((k++ == wanted ? static_cast<void>(branches()) : void()), ...);
  });
}

}  // namespace refrain
