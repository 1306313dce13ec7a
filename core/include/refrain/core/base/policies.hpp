#pragma once

#include <concepts>
#include <type_traits>

#include <refrain/core/base/layout.hpp>
#include <refrain/core/base/portability.hpp>

namespace refrain {

/// The half-open range of indices [begin, end). It is a policy, like Kokkos's `RangePolicy`, and a
/// selector for `subview`.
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

/// The base-2 logarithm of a vector length, once that is rounded up to a power of two of at most
/// 32.
REFRAIN_FUNCTION constexpr int lanes_log2(int lanes) {
  return (lanes > 1) + (lanes > 2) + (lanes > 4) + (lanes > 8) + (lanes > 16);
}

}  // namespace detail

/// The policy for a loop nest of rank 2 to 6, whose body takes `(i, j, ...)`. It is Kokkos's
/// `MDRangePolicy`. The iteration order suits the space's default layout, unless `Order` is
/// LayoutLeft or LayoutRight.
template <int rank, class Order = void>
struct MDRange {
  static_assert(2 <= rank && rank <= 6, "an MDRange has 2 to 6 dimensions");
  static_assert(std::is_void_v<Order> || detail::DenseLayout<Order>,
                "an MDRange's order is LayoutLeft or LayoutRight");

  /// Takes an extent or a Range for each dimension: `MDRange(n, Range(1, m))`.
  template <detail::ExtentOrRange... Dimensions>
    requires(sizeof...(Dimensions) == rank)
  constexpr explicit MDRange(Dimensions... dimensions)
      : begin{detail::as_range(dimensions).begin...}, end{detail::as_range(dimensions).end...} {}

  /// Takes the lower bounds and the exclusive upper bounds: `MDRange({1, 1}, {n - 1, m - 1})`.
  constexpr MDRange(const Index (&first)[rank], const Index (&past_last)[rank]) {
    for (int k = 0; k < rank; ++k) {
      begin[k] = first[k];
      end[k] = past_last[k];
    }
  }

  /// The first index in each dimension.
  Index begin[rank] = {};
  /// One past the last index in each dimension.
  Index end[rank] = {};
};

/// Deduces the rank from the number of arguments.
template <detail::ExtentOrRange... Dimensions>
MDRange(Dimensions...) -> MDRange<sizeof...(Dimensions)>;

/// The type of `auto_size`.
struct AutoSize {};
/// Leaves the size of a team to Refrain, as `Kokkos::AUTO` does.
inline constexpr AutoSize auto_size;

/// The policy for hierarchical parallelism, like Kokkos's `TeamPolicy`. The body takes a `const
/// Space::Team&` and runs once per team. The threads of a team share one index, such as a row or a
/// tile, and each thread has `vector_length` vector lanes.
struct Teams {
  /// Requests `team_count` teams of `team_size` threads, with `lanes_each` vector lanes a thread.
  /// The body must work with whatever is granted. OpenMP grants 1 thread of 1 lane. CUDA rounds the
  /// vector length up to a power of two, at most 32, and threads times vector length up to a power
  /// of two or a multiple of 32, as far as a block of the kernel can hold.
  REFRAIN_FUNCTION constexpr Teams(Index team_count, int team_size, int lanes_each = 1)
      : count(team_count), threads(team_size), vector_length(lanes_each) {}

  /// Leaves the team size to Refrain. Threads times vector length is 128, or 256 if there are under
  /// 1,024 teams, which would leave a GPU half idle.
  REFRAIN_FUNCTION constexpr Teams(Index team_count, AutoSize, int lanes_each = 1)
      : Teams(team_count, (team_count < 1024 ? 256 : 128) >> detail::lanes_log2(lanes_each),
              lanes_each) {}

  /// Returns this policy with room for `elements` more values of `T` in each team's scratch memory.
  /// Call it once for each `team.scratch<T>(...)` in the body.
  template <class T>
  [[nodiscard]] constexpr Teams with_scratch(Index elements) const {
    constexpr Index unit = detail::scratch_alignment, absurd = Index{1} << 40;
    const Index bytes = (elements < absurd ? elements : absurd) * Index{sizeof(T)};
    Teams teams = *this;
    if (scratch_bytes >= 0)  // a negative amount is kept, for the launch to refuse
      teams.scratch_bytes = bytes < 0 ? bytes : scratch_bytes + (bytes + unit - 1) / unit * unit;
    return teams;
  }

  /// The number of teams, which is Kokkos's league size.
  Index count;
  /// The threads requested for each team.
  int threads;
  /// The vector lanes requested for each thread.
  int vector_length;
  /// The scratch memory of each team, as `with_scratch` has reserved it.
  Index scratch_bytes = 0;
};

/// Teams of at most 32 threads, with no vector lanes and no scratch memory. A `parallel_for` or a
/// `for_step` over them compiles no code for larger teams, which leaves a fused kernel more
/// registers.
struct SmallTeams : Teams {
  /// More than 32 threads count as 32.
  REFRAIN_FUNCTION constexpr SmallTeams(Index team_count, int team_size)
      : Teams(team_count, team_size < 32 ? team_size : 32) {}
};

namespace detail {

/// The domain that a backend gets for SmallTeams. A reduction over it, as over an operator's rows,
/// counts only what thread 0 adds.
struct RowTeams {
  Index count;
  int lanes;
};

template <class P>
inline constexpr bool is_md_range = false;
template <int rank, class Order>
inline constexpr bool is_md_range<MDRange<rank, Order>> = true;

}  // namespace detail

/// An execution policy, which says what a kernel runs over. It is an extent `n`, meaning the
/// indices 0 to n - 1, a Range, an MDRange or Teams.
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

/// The policy as a loop with no reduction uses it: SmallTeams become RowTeams.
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

/// Makes a step's policy whose length depends on the State. The step runs over the first
/// `length(state)` indices or teams of `bound`, or of an MDRange's first dimension. A length below
/// 0 or beyond the bound is an error, which on a GPU the next wait throws.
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
