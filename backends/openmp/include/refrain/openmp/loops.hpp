#pragma once

// A thread's share of each pattern.

#include <concepts>
#include <cstddef>
#include <memory>
#include <new>
#include <type_traits>

#include <refrain/core/host_loops.hpp>
#include <refrain/core/team.hpp>
#include <refrain/openmp/openmp_memory.hpp>
#include <refrain/openmp/region.hpp>

namespace refrain::detail::openmp {

using Team = BasicTeam<OneLane<OpenMPMemory>>;

/// Calls `body(team, rest...)` for the teams [begin, end), which take turns with one scratch.
template <OfTeams D, class Body, class... Rest>
void for_teams(const D& teams, Index begin, Index end, const Body& body, Rest&... rest) {
  std::unique_ptr<std::byte[]> memory;
  const Index bytes = scratch_bytes_of(teams);
  if (bytes > 0 && begin < end) memory.reset(new std::byte[static_cast<std::size_t>(bytes)]);
  for (Index i = begin; i < end; ++i) body(Team(i, {}, {memory.get(), bytes}), rest...);
}

/// Runs the body on this thread's share of the domain.
template <class D, class Body, class... Extra>
void for_share(const Worker& worker, const D& domain, const Body& body, const Extra&... extra) {
  const Index begin = worker.start_of(worker.first_part(), domain.count);
  const Index end = worker.start_of(worker.end_part(), domain.count);
  if constexpr (OfTeams<D>)
    for_teams(domain, begin, end, body, extra...);
  else
    for_members<OpenMPMemory::Layout>(domain, begin, end, body, extra...);
}

/// Reduces one part of the domain.
template <class D, class R, class Body, class... Extra>
typename R::value_type reduce_part(const Worker& worker, int part, const D& domain,
                                   const R& reducer, const Body& body, const Extra&... extra) {
  const Index begin = worker.start_of(part, domain.count);
  const Index end = worker.start_of(part + 1, domain.count);
  if constexpr (OfTeams<D>) {
    typename R::value_type total = reducer.identity();
    for_teams(domain, begin, end, body, extra..., total);
    return total;
  } else {
    return reduce_members<OpenMPMemory::Layout>(domain, begin, end, reducer, body, extra...);
  }
}

/// Joins what the first `parts` parts brought to the last barrier.
template <class R>
typename R::value_type join_parts(const Worker& worker, int parts, const R& reducer) {
  using Value = typename R::value_type;
  Value total = reducer.identity();
  for (int part = 0; part < parts; ++part)
    total = reducer.join(total, *std::launder(static_cast<const Value*>(worker.inbox(part))));
  return total;
}

/// Reduces this thread's share of the domain, meets the others, and gives all the same total.
template <class D, class R, class Body, class... Extra>
typename R::value_type reduce_shares(Worker& worker, const D& domain, const R& reducer,
                                     const Body& body, const Extra&... extra) {
  using Value = typename R::value_type;
  for (int part = worker.first_part(); part < worker.end_part(); ++part)
    new (worker.outbox(part)) Value(reduce_part(worker, part, domain, reducer, body, extra...));
  worker.barrier();
  return join_parts(worker, worker.parts(), reducer);
}

/// Whether a reducer's operands may be taken in any order, which lets a loop vectorise.
template <class R, class T = typename R::value_type>
concept PlainSum = std::is_arithmetic_v<T> && std::same_as<R, Sum<T>>;

/// Totals each part but the last, meets the others, and then scans each part from its prefix.
template <Linear D, class R, class Body>
void scan_shares(Worker& worker, const D& domain, const R& reducer, const Body& body,
                 typename R::value_type* total) {
  using Value = typename R::value_type;
  const auto start_of = [&](int part) {
    return domain.first + worker.start_of(part, domain.count);
  };
  const auto pass = [&](int part, Value partial, bool final) {
    for (Index i = start_of(part), end = start_of(part + 1); i < end; ++i) body(i, partial, final);
    return partial;
  };
  const auto total_of = [&](int part) {
    if constexpr (PlainSum<R>)
      return reduce_row(start_of(part), start_of(part + 1), reducer,
                        [&](Index i, Value& partial) { body(i, partial, false); });
    else
      return pass(part, reducer.identity(), false);
  };
  for (int part = worker.first_part(); part < worker.end_part(); ++part)
    if (part + 1 < worker.parts()) new (worker.outbox(part)) Value(total_of(part));
  worker.barrier();
  Value through = reducer.identity();
  for (int part = worker.first_part(); part < worker.end_part(); ++part)
    through = pass(part, join_parts(worker, part, reducer), true);
  if (total == nullptr) return;
  worker.barrier();  // the body may read the old total
  if (worker.first_part() < worker.end_part() && worker.end_part() == worker.parts())
    *total = through;
}

}  // namespace refrain::detail::openmp
