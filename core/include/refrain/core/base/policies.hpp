#pragma once

#include <concepts>
#include <type_traits>

#include <refrain/core/base/layout.hpp>
#include <refrain/core/base/portability.hpp>

namespace refrain {

/// The indices from `begin` to `end - 1`, as a policy or as a part of a View.
struct Range {
  REFRAIN_FUNCTION constexpr Range(Index first, Index past_last) : begin(first), end(past_last) {}

  Index begin, end;
};

namespace detail {

template <class T>
concept ExtentOrRange = std::integral<T> || std::derived_from<T, Range>;

constexpr Range as_range(Index extent) { return {0, extent}; }
constexpr Range as_range(Range range) { return range; }

inline constexpr Index scratch_alignment = 16;

/// The lanes that a GPU grants within a warp, as a power of two.
REFRAIN_FUNCTION constexpr int lanes_log2(int lanes) {
  return (lanes > 1) + (lanes > 2) + (lanes > 4) + (lanes > 8) + (lanes > 16);
}

}  // namespace detail

/// Every combination of 2 to 6 indices, for `body(i, j, ...)`. They are visited in the order that
/// suits the space's default layout, or else `Order`, which is LayoutLeft or LayoutRight.
template <int rank, class Order = void>
struct MDRange {
  static_assert(2 <= rank && rank <= 6, "an MDRange has 2 to 6 dimensions");
  static_assert(std::is_void_v<Order> || detail::DenseLayout<Order>,
                "an MDRange's order is LayoutLeft or LayoutRight");

  /// An extent or a Range for each dimension.
  template <detail::ExtentOrRange... Dimensions>
    requires(sizeof...(Dimensions) == rank)
  constexpr explicit MDRange(Dimensions... dimensions)
      : begin{detail::as_range(dimensions).begin...}, end{detail::as_range(dimensions).end...} {}

  /// The first corner, and the one past the last: `MDRange({1, 1}, {n - 1, m - 1})`.
  constexpr MDRange(const Index (&first)[rank], const Index (&past_last)[rank]) {
    for (int k = 0; k < rank; ++k) {
      begin[k] = first[k];
      end[k] = past_last[k];
    }
  }

  /// The two corners.
  Index begin[rank] = {}, end[rank] = {};
};

/// The template arguments follow from the constructor's.
template <detail::ExtentOrRange... Dimensions>
MDRange(Dimensions...) -> MDRange<sizeof...(Dimensions)>;

/// The type of `auto_size`.
struct AutoSize {};
/// Leaves the size of a team to Refrain.
inline constexpr AutoSize auto_size;

/// Runs a body once per team, the threads of a team sharing one index: a row, a particle, a tile.
/// Each thread has `vector_length` lanes.
struct Teams {
  /// The sizes are requests. OpenMP grants 1 for each. CUDA rounds the lanes of a thread up to a
  /// power of two, at most 32, and those of a team to a power of two or a multiple of 32. It grants
  /// as many threads as a block of the kernel can hold.
  REFRAIN_FUNCTION constexpr Teams(Index team_count, int team_size, int lanes_each = 1)
      : count(team_count), threads(team_size), vector_length(lanes_each) {}

  /// A team has 128 lanes in all, or 256 if that many teams would leave a GPU half idle.
  REFRAIN_FUNCTION constexpr Teams(Index team_count, AutoSize, int lanes_each = 1)
      : Teams(team_count, (team_count < 1024 ? 256 : 128) >> detail::lanes_log2(lanes_each),
              lanes_each) {}

  /// The same with room for `elements` more values in each team's scratch memory.
  template <class T>
  [[nodiscard]] constexpr Teams with_scratch(Index elements) const {
    constexpr Index unit = detail::scratch_alignment, absurd = Index{1} << 40;
    const Index bytes = (elements < absurd ? elements : absurd) * Index{sizeof(T)};
    Teams teams = *this;
    if (scratch_bytes >= 0)  // a negative amount is kept, for the launch to refuse
      teams.scratch_bytes = bytes < 0 ? bytes : scratch_bytes + (bytes + unit - 1) / unit * unit;
    return teams;
  }

  /// The number of teams, and what each asks for.
  Index count;
  int threads, vector_length;
  Index scratch_bytes = 0;
};

/// Teams of at most 32 threads, with no vector level or scratch. A `parallel_for` or a `for_step`
/// over them holds no code for larger ones, which leaves a fused kernel more registers.
struct SmallTeams : Teams {
  /// More than 32 threads count as 32.
  REFRAIN_FUNCTION constexpr SmallTeams(Index team_count, int team_size)
      : Teams(team_count, team_size < 32 ? team_size : 32) {}
};

namespace detail {

/// What a backend gets for SmallTeams. A reduction over these, as over an operator's rows, counts
/// only what lane 0 adds.
struct RowTeams {
  Index count;
  int lanes;
};

template <class P>
inline constexpr bool is_md_range = false;
template <int rank, class Order>
inline constexpr bool is_md_range<MDRange<rank, Order>> = true;

}  // namespace detail

/// What a kernel runs over: an extent `n`, meaning the indices 0 to n - 1, a Range, an MDRange or
/// Teams.
template <class P>
concept Policy = detail::ExtentOrRange<P> || detail::is_md_range<P> ||
                 std::derived_from<P, Teams> || std::same_as<P, detail::RowTeams>;

namespace detail {

template <class P, class Length>
struct UpTo {
  P bound;
  Length length;
};

template <class P>
inline constexpr bool is_up_to = false;
template <class P, class Length>
inline constexpr bool is_up_to<UpTo<P, Length>> = true;

/// The policy of a loop that reduces nothing.
template <class P>
auto for_loop(const P& policy) {
  if constexpr (std::same_as<P, SmallTeams>)
    return RowTeams{policy.count, policy.threads};
  else if constexpr (is_up_to<P>)
    return UpTo<decltype(for_loop(policy.bound)), decltype(P::length)>{for_loop(policy.bound),
                                                                       policy.length};
  else
    return policy;
}

}  // namespace detail

/// For a step: the first `length(state)` of the indices or teams of `bound`, or of an MDRange's
/// first dimension. A length below 0 or beyond the bound is an error, which on a GPU the next wait
/// throws.
template <Policy P, class Length>
detail::UpTo<P, Length> up_to(P bound, const Length& length) {
  return {bound, length};
}

namespace detail {

/// What a step runs over: a Policy, or what `up_to` makes of one.
template <class P>
concept StepPolicy = Policy<P> || detail::is_up_to<P>;

}  // namespace detail
}  // namespace refrain
