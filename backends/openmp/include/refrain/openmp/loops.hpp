#pragma once

#include <concepts>
#include <new>

#include <refrain/core/policies.hpp>
#include <refrain/core/team.hpp>
#include <refrain/openmp/region.hpp>

// Tells the vectoriser what every kernel promises: no index reads what another writes.
#if defined(__GNUC__) && !defined(__clang__) && !defined(__CUDA_ARCH__)
#define REFRAIN_DETAIL_INDEPENDENT _Pragma("GCC ivdep")
#else
#define REFRAIN_DETAIL_INDEPENDENT
#endif

namespace refrain::detail::openmp {

using Team = BasicTeam<OneLane>;

inline Index member(Extent, Index i) { return i; }
inline Team member(Teams, Index i) { return {i, {}}; }

/// Runs the body on this thread's share of the policy.
template <class P, class Body, class... Extra>
void for_share(const Worker& worker, P policy, const Body& body, const Extra&... extra) {
  const Index begin = worker.start_of(worker.first_part(), policy.count);
  const Index end = worker.start_of(worker.end_part(), policy.count);
  REFRAIN_DETAIL_INDEPENDENT
  for (Index i = begin; i < end; ++i) body(member(policy, i), extra...);
}

/// Reduces the indices [begin, end).
template <class P, class R, class Body, class... Extra>
typename R::value_type reduce_part(P policy, Index begin, Index end, const R& reducer,
                                   const Body& body, const Extra&... extra) {
  using Value = typename R::value_type;
  Value total = reducer.identity();
  Index i = begin;
  // One running total makes each index wait for the last. A row of them lets the loop vectorise,
  // provided the row is too long for g++ to unroll it first, which it does up to 16.
  if constexpr (std::same_as<P, Extent> && std::default_initializable<Value> &&
                sizeof(Value) <= 32) {
    constexpr int ways = 32;
    if (end - begin >= 2 * ways) {
      Value partials[ways];
      for (Value& partial : partials) partial = reducer.identity();
      for (; i + ways <= end; i += ways) {
        REFRAIN_DETAIL_INDEPENDENT
        for (int way = 0; way < ways; ++way) body(i + way, extra..., partials[way]);
      }
      for (const Value& partial : partials) total = reducer.join(total, partial);
    }
  }
  for (; i < end; ++i) body(member(policy, i), extra..., total);
  return total;
}

/// Reduces this thread's share of the policy, meets the others, and gives all the same total.
template <class P, class R, class Body, class... Extra>
typename R::value_type reduce_shares(Worker& worker, P policy, const R& reducer, const Body& body,
                                     const Extra&... extra) {
  using Value = typename R::value_type;
  for (int part = worker.first_part(); part < worker.end_part(); ++part)
    new (worker.outbox(part))
        Value(reduce_part(policy, worker.start_of(part, policy.count),
                          worker.start_of(part + 1, policy.count), reducer, body, extra...));
  worker.barrier();
  Value total = reducer.identity();
  for (int part = 0; part < worker.parts(); ++part)
    total = reducer.join(total, *std::launder(static_cast<const Value*>(worker.inbox(part))));
  return total;
}

}  // namespace refrain::detail::openmp
