#pragma once

// A domain is a policy once it has been checked, in the form that backends take. Each has a `count`
// of members: the indices of an Extent or a Span, the points of a Box, or teams.

#include <concepts>
#include <cstdint>
#include <string_view>
#include <type_traits>
#include <utility>

#include <refrain/core/base/detail/index_types.hpp>
#include <refrain/core/base/layout.hpp>
#include <refrain/core/base/policies.hpp>

namespace refrain::detail {

struct Extent {
  static constexpr Index first = 0;
  Index count;
};

struct Span {
  Index first, count;
};

/// A length that a device can divide by with a multiplication.
struct Divisor {
  Index value = 0;
  std::uint64_t reciprocal = 0;

  Divisor() = default;
  REFRAIN_FUNCTION constexpr explicit Divisor(Index length)
      : value(length),
        reciprocal(length > 0 ? ~std::uint64_t{0} / static_cast<std::uint64_t>(length) : 0) {}

  /// Leaves the quotient in `k`, and gives the remainder.
  REFRAIN_FUNCTION Index divide(Index& k) const {
    const Index dividend = k;
#ifdef REFRAIN_DETAIL_ON_DEVICE
    k /= value;
#else
    __extension__ using Wide = unsigned __int128;
    k = static_cast<Index>(Wide{static_cast<std::uint64_t>(k)} * reciprocal >> 64);
    k += dividend - k * value >= value ? 1 : 0;  // the product is at most one too low
#endif
    return dividend - k * value;
  }
  /// A much faster form for numbers below 2^31. The quotient is the high word of (k + 1) times the
  /// reciprocal.
  REFRAIN_FUNCTION std::uint32_t divide(std::uint32_t& k) const {
    const std::uint32_t dividend = k;
    const std::uint64_t next = k + 1, low = next * static_cast<std::uint32_t>(reciprocal);
    k = static_cast<std::uint32_t>((next * (reciprocal >> 32) + (low >> 32)) >> 32);
    return dividend - k * static_cast<std::uint32_t>(value);
  }
};

template <int dimensions, class Order>
struct Box {
  static constexpr int rank = dimensions;
  /// The layout whose contiguous index varies fastest, in a space whose own is `Default`.
  template <class Default>
  using Layout = std::conditional_t<std::is_void_v<Order>, Default, Order>;

  Point<rank> first;
  Divisor lengths[rank];
  Index count;

  REFRAIN_FUNCTION constexpr Index length(int d) const { return lengths[d].value; }
  REFRAIN_FUNCTION constexpr Index end(int d) const { return first[d] + length(d); }

  /// The point that is number `k` in that order, if the slowest index goes up by `step`.
  template <class Default>
  REFRAIN_FUNCTION Point<rank> point(Index k, unsigned step = 1) const {
    return (k | count) >> 31 == 0 ? locate<Default>(static_cast<std::uint32_t>(k), step)
                                  : locate<Default>(k, step);
  }

  template <class Default, class Number>
  REFRAIN_FUNCTION Point<rank> locate(Number k, unsigned step) const {
    Point<rank> point = first;
    for (int speed = 0; speed < rank - 1; ++speed) {
      const int d = by_speed<Layout<Default>>(rank, speed);
      point[d] += lengths[d].divide(k);
    }
    point[by_speed<Layout<Default>>(rank, rank - 1)] += Index{k} * step;
    return point;
  }
};

/// Member `k` is the index `first + k`.
template <class D>
concept Linear = std::same_as<D, Extent> || std::same_as<D, Span>;
template <class D>
concept OfPoints = std::same_as<decltype(D::first), Point<D::rank>>;
template <class D>
concept OfTeams = std::same_as<D, Teams> || std::same_as<D, RowTeams>;

/// The lanes of all of a team's threads.
REFRAIN_FUNCTION constexpr int lanes_of(const Teams& teams) {
  return teams.threads * teams.vector_length;
}
REFRAIN_FUNCTION constexpr int lanes_of(RowTeams teams) { return teams.lanes; }
constexpr int vector_length_of(const Teams& teams) { return teams.vector_length; }
constexpr int vector_length_of(RowTeams) { return 1; }
constexpr Index scratch_bytes_of(const Teams& teams) { return teams.scratch_bytes; }
constexpr Index scratch_bytes_of(RowTeams) { return 0; }

/// Throws if a policy makes no sense, and gives its domain.
Extent domain_of(std::string_view operation, std::string_view label, Index count);
Span domain_of(std::string_view operation, std::string_view label, Range range);
Teams domain_of(std::string_view operation, std::string_view label, Teams teams);
RowTeams domain_of(std::string_view operation, std::string_view label, RowTeams teams);

/// Throws unless the ranges are in order and have under 2^63 combinations, and gives that number.
Index count_points(std::string_view operation, std::string_view label, int rank, const Index* begin,
                   const Index* end);

template <int rank, class Order>
Box<rank, Order> domain_of(std::string_view operation, std::string_view label,
                           const MDRange<rank, Order>& range) {
  Box<rank, Order> box{{}, {}, count_points(operation, label, rank, range.begin, range.end)};
  for (int k = 0; k < rank; ++k) {
    box.first[k] = range.begin[k];
    box.lengths[k] = Divisor(range.end[k] - range.begin[k]);
  }
  return box;
}

template <class P>
struct DomainOf {
  using Type = decltype(domain_of({}, {}, std::declval<P>()));
};
template <class P, class Length>
struct DomainOf<UpTo<P, Length>> {
  using Type = UpTo<typename DomainOf<P>::Type, Length>;
};
template <class P>
using Domain = typename DomainOf<P>::Type;
template <class P>
using LoopDomain = Domain<decltype(for_loop(std::declval<P>()))>;

template <class P, class Length>
UpTo<Domain<P>, Length> domain_of(std::string_view operation, std::string_view label,
                                  const UpTo<P, Length>& policy) {
  return {domain_of(operation, label, policy.bound), policy.length};
}

/// A step's domain, or for `up_to` its bound.
template <class D>
REFRAIN_FUNCTION constexpr const auto& bound_of(const D& domain) {
  if constexpr (is_up_to<D>)
    return domain.bound;
  else
    return domain;
}
template <class D>
struct BoundOf {
  using type = D;
};
template <class D, class Length>
struct BoundOf<UpTo<D, Length>> {
  using type = D;
};
template <class D>
using Bound = typename BoundOf<std::remove_cvref_t<D>>::type;

/// What `up_to` may shorten.
template <class D>
REFRAIN_FUNCTION Index length_of(const D& domain) {
  if constexpr (OfPoints<D>)
    return domain.length(0);
  else
    return domain.count;
}

template <class D>
REFRAIN_FUNCTION D shortened(D domain, Index length) {
  domain.count = length;
  if constexpr (OfPoints<D>) {
    domain.lengths[0] = Divisor(length);
    for (int k = 1; k < D::rank; ++k) domain.count *= domain.length(k);
  }
  return domain;
}

/// A step's domain for this State, on the host.
template <class Step, class State>
auto domain_for(const Step& step, const State& state) {
  if constexpr (is_up_to<decltype(step.domain)>) {
    const auto length = static_cast<Index>(step.domain.length(state));
    const Index most = length_of(step.domain.bound);
    if (length < 0 || length > most)
      fail({KernelFault::Kind::length, length, most}, step.label.text());
    return shortened(step.domain.bound, length);
  } else {
    return step.domain;
  }
}

/// How many threads a domain could keep busy.
template <class D>
REFRAIN_FUNCTION constexpr Index width(const D& domain) {
  if constexpr (OfTeams<D>)
    return domain.count * lanes_of(domain);
  else
    return domain.count;
}

/// How many of a body's arguments name its member of the domain.
template <class D>
constexpr std::size_t member_arguments() {
  if constexpr (OfPoints<D>)
    return D::rank;
  else
    return 1;
}

template <class Body, class Places, class... Rest>
inline constexpr bool takes_indices = false;
template <class Body, std::size_t... k, class... Rest>
inline constexpr bool takes_indices<Body, std::index_sequence<k...>, Rest...> =
    std::invocable<const Body&, typename IndexAt<k>::Type..., Rest...>;

/// Whether `body(member, rest...)` is well formed, the member being an index, several or a team.
template <class D, class Team, class Body, class... Rest>
constexpr bool takes_member() {
  if constexpr (OfTeams<D>)
    return std::invocable<const Body&, const Team&, Rest...>;
  else
    return takes_indices<Body, std::make_index_sequence<member_arguments<D>()>, Rest...>;
}

/// Throws unless the body's parameters, which `Rest` follow, can hold the domain's indices.
template <class Body, class... Rest, class D>
void check_indices([[maybe_unused]] std::string_view label, [[maybe_unused]] const D& domain) {
  if constexpr (Linear<D>) {
    check_index<Body, 0, 1, Rest...>(label, domain.first, domain.first + domain.count);
  } else if constexpr (OfPoints<D>) {
    if (domain.count > 0)
      [&]<int... d>(std::integer_sequence<int, d...>) {
        (check_index<Body, d, D::rank, Rest...>(label, domain.first[d], domain.end(d)), ...);
      }(std::make_integer_sequence<int, D::rank>{});
  }
}

template <int... k, class Body, class... Rest>
REFRAIN_DETAIL_CALLS_USER void call_with(std::integer_sequence<int, k...>,
                                         const Point<sizeof...(k)>& at, const Body& body,
                                         Rest&... rest) {
  body(at[k]..., rest...);
}

/// `body(i, j, ..., rest...)`, from a device's kernel.
template <int rank, class Body, class... Rest>
REFRAIN_FUNCTION void call_at(const Point<rank>& at, const Body& body, Rest&... rest) {
  call_with(std::make_integer_sequence<int, rank>{}, at, body, rest...);
}

}  // namespace refrain::detail
