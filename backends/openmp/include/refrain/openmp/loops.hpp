#pragma once

// Each pattern, shared among the threads of a Region.

#include <concepts>
#include <cstddef>
#include <memory>
#include <new>
#include <type_traits>

#include <refrain/core/base/layout.hpp>
#include <refrain/core/host_loops.hpp>
#include <refrain/core/program/detail/step_bodies.hpp>
#include <refrain/core/team.hpp>
#include <refrain/openmp/region.hpp>

namespace refrain {

/// The memory of the OpenMP space, which host code may index directly.
struct OpenMPMemory {
  /// The default layout of its Views: row-major.
  using Layout = LayoutRight;
  /// Host code may index its Views.
  static constexpr bool host_accessible = true;
};

}  // namespace refrain

namespace refrain::detail::openmp {

using Team = BasicTeam<OneLane<OpenMPMemory>>;

/// Calls `body(team, rest...)` for the teams [begin, end), which reuse one scratch buffer. They
/// reuse one context too, as filling it would cost a short body more than its work.
template <OfTeams D, class Body, class... Rest>
void for_teams(const D& teams, Index begin, Index end, const Body& body, Rest&... rest) {
  std::unique_ptr<std::byte[]> memory;
  const Index bytes = scratch_bytes_of(teams);
  if (bytes > 0 && begin < end) memory.reset(new std::byte[static_cast<std::size_t>(bytes)]);
  TeamContext context{.scratch = {memory.get(), bytes}};
  for (Index i = begin; i < end; ++i) {
    context.level = Level::team;  // it is already, but the next body need not wait to learn that
    body(Team(i, {}, context), rest...);
  }
}

// Each thread gives the body its own copy of a small `extra`, which the body's stores cannot alias.
// `work` is aligned to a cache line, to avoid false sharing with the rest of the caller's stack.

template <class T>
struct Carried {
  OwnOrShared<T> value;
};

/// What a thread does for its parts of a domain. It refers to the body.
template <class D, class Body, class... Extra>
auto for_work(const D& domain, const Body& body, const Extra&... extra) {
  return [&body, domain, ... carried = Carried<Extra>{extra}](Parts parts) {
    const Index begin = parts.start_of(parts.first, domain.count);
    const Index end = parts.start_of(parts.end, domain.count);
    [&](OwnOrShared<Extra>... own) {
      if constexpr (OfTeams<D>)
        for_teams(domain, begin, end, body, own...);
      else
        for_members<OpenMPMemory::Layout>(domain, begin, end, body, own...);
    }(carried.value...);
  };
}

template <class D, class Body, class... Extra>
void for_each(Region& region, const D& domain, const Body& body, const Extra&... extra) {
  alignas(line_bytes) const auto work = for_work(domain, body, extra...);
  region.share(work);
}

template <class D, class R, class Body, class... Extra>
typename R::value_type reduce_part(const D& domain, Index begin, Index end, const R& reducer,
                                   const Body& body, OwnOrShared<Extra>... extra) {
  if constexpr (OfTeams<D>) {
    typename R::value_type total = reducer.identity();
    for_teams(domain, begin, end, body, extra..., total);
    return total;
  } else {
    return reduce_members<OpenMPMemory::Layout>(domain, begin, end, reducer, body, extra...);
  }
}

/// Joins the values of the first `parts` parts.
template <class R>
typename R::value_type join_parts(const Region& region, int parts, const R& reducer) {
  using Value = typename R::value_type;
  Value total = reducer.identity();
  for (int part = 0; part < parts; ++part)
    total = reducer.join(total, *std::launder(static_cast<const Value*>(region.value(part))));
  return total;
}

template <class D, class R, class Body, class... Extra>
typename R::value_type reduce(Region& region, const D& domain, const R& reducer, const Body& body,
                              const Extra&... extra) {
  alignas(line_bytes) const auto work = [&region, &reducer, &body, domain,
                                         ... carried = Carried<Extra>{extra}](Parts parts) {
    for (int part = parts.first; part < parts.end; ++part)
      new (region.value(part)) typename R::value_type(reduce_part<D, R, Body, Extra...>(
          domain, parts.start_of(part, domain.count), parts.start_of(part + 1, domain.count),
          reducer, body, carried.value...));
  };
  region.share(work);
  return join_parts(region, region.parts(), reducer);
}

/// Whether a reducer's operands may be taken in any order, which lets a loop vectorise.
template <class R, class T = typename R::value_type>
concept PlainSum = std::is_arithmetic_v<T> && std::same_as<R, Sum<T>>;

/// Totals each part but the last, and then scans each part from its prefix.
template <Linear D, class R, class Body>
typename R::value_type scan(Region& region, const D& domain, const R& reducer, const Body& body) {
  using Value = typename R::value_type;
  const auto start_of = [&](Parts parts, int part) {
    return domain.first + parts.start_of(part, domain.count);
  };
  const auto pass = [&](Parts parts, int part, Value partial, bool final) {
    for (Index i = start_of(parts, part), end = start_of(parts, part + 1); i < end; ++i)
      body(i, partial, final);
    return partial;
  };
  const auto total_of = [&](Parts parts, int part) {
    if constexpr (PlainSum<R>)
      return reduce_row(start_of(parts, part), start_of(parts, part + 1), reducer,
                        [&](Index i, Value& partial) { body(i, partial, false); });
    else
      return pass(parts, part, reducer.identity(), false);
  };
  Value total = reducer.identity();
  region.stand_by([&] {
    region.share([&](Parts parts) {
      for (int part = parts.first; part < parts.end && part + 1 < parts.all; ++part)
        new (region.value(part)) Value(total_of(parts, part));
    });
    region.share([&](Parts parts) {
      for (int part = parts.first; part < parts.end; ++part) {
        const Value through = pass(parts, part, join_parts(region, part, reducer), true);
        if (part + 1 == parts.all) total = through;
      }
    });
  });
  return total;
}

}  // namespace refrain::detail::openmp
