#pragma once

#include <concepts>
#include <cstddef>
#include <type_traits>

#include <refrain/core/portability.hpp>
#include <refrain/core/reducers.hpp>
#include <refrain/core/signature.hpp>
#include <refrain/core/view.hpp>

namespace refrain::detail {

/// The memory that a team was promised.
struct TeamScratch {
  std::byte* data = nullptr;
  Index bytes = 0;
};

/// Throws because a team has used up its scratch.
[[noreturn]] void fail_scratch(Index wanted, Index reserved);

/// What a body over Teams is handed, under the name `Space::Team`. Every lane runs the body, and
/// all must reach each `reduce` and `barrier`. A backend supplies `Lanes`.
template <class Lanes>
class BasicTeam {
 public:
  REFRAIN_FUNCTION BasicTeam(Index index, Lanes lanes, TeamScratch scratch = {})
      : index_(index), lanes_(lanes), scratch_(scratch) {}

  /// The index that the lanes share.
  REFRAIN_FUNCTION Index index() const { return index_; }
  /// This lane's number, from 0.
  REFRAIN_FUNCTION int lane() const { return lanes_.lane(); }
  /// How many lanes were granted.
  REFRAIN_FUNCTION int size() const { return lanes_.size(); }

  /// Shares out `body(k)` for k in [begin, end). No barrier follows.
  template <std::integral I, class Body>
  REFRAIN_FUNCTION void for_each(std::type_identity_t<I> begin, I end, const Body& body) const {
    for (Count<I> k = begin + static_cast<Count<I>>(lane()); k < end;
         k += static_cast<Count<I>>(size())) {
      const auto index = static_cast<I>(k);
      Lanes::call(body, index);
    }
  }
  /// Shares out `body(k)` for k in [0, count).
  template <std::integral I, class Body>
  REFRAIN_FUNCTION void for_each(I count, const Body& body) const {
    for_each<I>(0, count, body);
  }

  /// Shares out `body(k, partial)` for k in [begin, end), and gives every lane the same total.
  REFRAIN_DETAIL_EITHER_SIDE
  template <std::integral I, Reducer R, class Body>
  REFRAIN_FUNCTION typename R::value_type reduce(std::type_identity_t<I> begin, I end,
                                                 const R& reducer, const Body& body) const {
    static_assert(!TakesCopy<Body, 1>, "a team's reduce body takes its total by reference");
    typename R::value_type partial = reducer.identity();
    REFRAIN_DETAIL_UNROLL
    for (Count<I> k = begin + static_cast<Count<I>>(lane()); k < end;
         k += static_cast<Count<I>>(size())) {
      const auto index = static_cast<I>(k);
      Lanes::call(body, index, partial);
    }
    return lanes_.join(reducer, partial);
  }
  /// Reduces over k in [0, count).
  template <std::integral I, Reducer R, class Body>
  REFRAIN_FUNCTION typename R::value_type reduce(I count, const R& reducer,
                                                 const Body& body) const {
    return reduce<I>(0, count, reducer, body);
  }

  /// Runs `body()` on lane 0 alone. No barrier follows.
  template <class Body>
  REFRAIN_FUNCTION void single(const Body& body) const {
    if (lane() == 0) Lanes::call(body);
  }

  /// Waits for the other lanes, and sees what they wrote.
  REFRAIN_FUNCTION void barrier() const { lanes_.barrier(); }

  /// The next unused part of the team's scratch memory, which is not zeroed. Every lane makes the
  /// same calls. To go beyond `Teams::with_scratch` throws, or on a GPU ends the kernel in an
  /// error.
  template <class T, std::integral... Extents>
  REFRAIN_FUNCTION View<typename Starred<T, sizeof...(Extents)>::Data, typename Lanes::Memory>
  scratch(Extents... extents) const {
    static_assert(alignof(T) <= scratch_alignment, "scratch is aligned to at most 16 bytes");
    const Index begin = (scratch_used_ + Index{alignof(T)} - 1) & -Index{alignof(T)};
    scratch_used_ = begin + (Index{sizeof(T)} * ... * static_cast<Index>(extents));
    if (scratch_used_ > scratch_.bytes) {
#if defined(__CUDA_ARCH__)
      __trap();
#elif defined(REFRAIN_DETAIL_ON_DEVICE)
      __builtin_trap();
#else
      fail_scratch(scratch_used_, scratch_.bytes);
#endif
    }
    return decltype(scratch<T>(extents...))(reinterpret_cast<T*>(scratch_.data + begin),
                                            extents...);
  }

  /// Joins the lanes' values, and gives every lane the same total.
  REFRAIN_DETAIL_EITHER_SIDE
  template <Reducer R>
  REFRAIN_FUNCTION friend typename R::value_type detail_joined(
      const BasicTeam& team, const R& reducer, const typename R::value_type& value) {
    return team.lanes_.join(reducer, value);
  }

  /// The same lanes at another index.
  REFRAIN_FUNCTION friend BasicTeam detail_moved_to(const BasicTeam& team, Index index) {
    return {index, team.lanes_, team.scratch_};
  }

 private:
  /// A narrower type would wrap round as the lanes step past the end.
  template <class I>
  using Count = std::common_type_t<I, int>;

  Index index_;
  Lanes lanes_;
  TeamScratch scratch_;
  mutable Index scratch_used_ = 0;
};

/// The lanes of a team that is one thread.
template <class M = Host>
struct OneLane {
  using Memory = M;

  REFRAIN_FUNCTION static int lane() { return 0; }
  REFRAIN_FUNCTION static int size() { return 1; }
  REFRAIN_FUNCTION static void barrier() {}
  REFRAIN_DETAIL_EITHER_SIDE
  template <class Body, class... Arguments>
  REFRAIN_FUNCTION static void call(const Body& body, Arguments&... arguments) {
    body(arguments...);
  }
  template <class R, class T>
  REFRAIN_FUNCTION static T join(const R&, const T& value) {
    return value;
  }
};

}  // namespace refrain::detail
