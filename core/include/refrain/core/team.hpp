#pragma once

#include <concepts>
#include <cstddef>
#include <type_traits>

#include <refrain/core/base/detail/callables.hpp>
#include <refrain/core/base/detail/index_types.hpp>
#include <refrain/core/base/portability.hpp>
#include <refrain/core/base/reducers.hpp>
#include <refrain/core/base/totals.hpp>
#include <refrain/core/patterns/detail/team_context.hpp>
#include <refrain/core/view/view.hpp>

namespace refrain {

// The API reference leaves out `detail`, but must show these members.
#ifndef REFRAIN_DETAIL_DOXYGEN
namespace detail {
#endif

/// The team handle that a body over Teams takes, under the name `Space::Team`. It is Kokkos's
/// `member_type`. Every vector lane of every thread runs the body, and all must reach each
/// `reduce`, `scan` and `barrier` that is not inside a loop.
///
/// The outermost loop is shared among the team's threads, like a `TeamThreadRange`. A loop inside
/// that one is shared among the thread's vector lanes, like a `ThreadVectorRange`, and the lanes
/// synchronise before and after it. Anything deeper, or inside a `single` or a `scan`, runs on one
/// lane: there a loop is serial and a `single` just runs. So nested code means what it does on a
/// team of one thread.
template <class Lanes>
class BasicTeam {
 public:
  /// For a backend, which supplies `Lanes` with the members of OneLane.
  REFRAIN_FUNCTION BasicTeam(Index index, Lanes lanes, TeamContext& context)
      : index_(index), lanes_(lanes), context_(&context) {}
  /// For a backend that makes the team in the call of its body, outside a reduction of several
  /// lanes.
  REFRAIN_FUNCTION BasicTeam(Index index, Lanes lanes, TeamContext&& context)
      : index_(index), lanes_(lanes), context_(&context) {}

  /// This team's number, from 0, like Kokkos's `league_rank()`.
  REFRAIN_FUNCTION Index index() const { return index_; }
  /// This thread's number in the team, from 0, like Kokkos's `team_rank()`. After asking for it, a
  /// reduction's body adds to its total only in the team's loops, in `single`, or on thread 0.
  REFRAIN_FUNCTION int lane() const {
    note_asked();
    if (level() == Level::team) context_->tell_lane(lanes_.lane());
    return threads().rank;
  }
  /// The number of threads that the team was granted, like Kokkos's `team_size()`.
  REFRAIN_FUNCTION int size() const {
    note_asked();
    return threads().count;
  }

  /// Calls `body(k)` in parallel for k in [begin, end). No team barrier follows.
  template <std::integral I, class Body, std::convertible_to<I> Begin>
  REFRAIN_FUNCTION void for_each(Begin begin, I end, const Body& body) const {
    using Parameter = IndexParameter<Body, TypeList<>, I, TypeList<>>;
    const LaneIndices<I> own = indices<Parameter, I>(begin, end, sharers());
    const Level outer = descend(below(level()));
    if constexpr (alone) {
      if (own.any) loop_alone<Parameter>(own.first, end, body);
    } else if (own.any) {
      for (auto k = own.first;; k += own.step) {
        const auto index = static_cast<Parameter>(k);
        Lanes::call(body, index);
        if (k >= own.last_from) break;
      }
    }
    ascend(outer);
  }
  /// Calls `body(k)` in parallel for k in [0, count). No team barrier follows.
  template <std::integral I, class Body>
  REFRAIN_FUNCTION void for_each(I count, const Body& body) const {
    for_each<I>(I{0}, count, body);
  }

  /// Reduces `body(k, partial)` in parallel over k in [begin, end). Every caller gets the same
  /// total.
  REFRAIN_DETAIL_EITHER_SIDE
  template <std::integral I, Reducer R, class Body, std::convertible_to<I> Begin>
  REFRAIN_FUNCTION typename R::value_type reduce(Begin begin, I end, const R& reducer,
                                                 const Body& given) const {
    using Value = typename R::value_type;
    static_assert(!TakesCopyOfTotal<Body, 1, Value>,
                  "a team's reduce body takes its total by reference, and changes it in place");
    const SpreadFor<Value, const Body&> body{given};
    using Parameter =
        IndexParameter<std::remove_cvref_t<decltype(body)>, TypeList<>, I, TypeList<Value&>>;
    const LaneIndices<I> own = indices<Parameter, I>(begin, end, sharers());
    LanePartial<Value> total(reducer.identity());
    const Level outer = descend(below(level()));
    if (!alone && outer == Level::team) context_->of_team = total;
    if constexpr (alone) {
      if (own.any) loop_alone<Parameter>(own.first, end, body, total.partial);
    } else if (own.any) {
      REFRAIN_DETAIL_UNROLL
      for (auto k = own.first;; k += own.step) {
        const auto index = static_cast<Parameter>(k);
        Lanes::call(body, index, total.partial);
        if (k >= own.last_from) break;
      }
    }
    if (splits_thread(outer)) total.partial = thread().join(reducer, total.partial);
    ascend(outer);
    if (alone || outer != Level::team) return total.partial;
    context_->of_team = {};
    return detail_joined(*this, reducer, total.of_lane(thread().lane()));
  }
  /// Reduces `body(k, partial)` in parallel over k in [0, count).
  template <std::integral I, Reducer R, class Body>
  REFRAIN_FUNCTION typename R::value_type reduce(I count, const R& reducer,
                                                 const Body& body) const {
    return reduce<I>(I{0}, count, reducer, body);
  }

  /// Reduces one value from each thread, as after a loop that was divided by `lane` and `size`.
  /// Every thread gets the same total. Inside a team's loop it returns `value`.
  REFRAIN_DETAIL_EITHER_SIDE
  template <Reducer R>
  REFRAIN_FUNCTION typename R::value_type reduce(const R& reducer,
                                                 const typename R::value_type& value) const {
    if (level() != Level::team) return value;
    return detail_joined(*this, reducer, thread().lane() == 0 ? value : reducer.identity());
  }

  /// Scans k in [begin, end) in parallel, with a body as for `parallel_scan`. Every caller gets the
  /// same total. No team barrier follows.
  REFRAIN_DETAIL_EITHER_SIDE
  template <std::integral I, Reducer R, class Body, std::convertible_to<I> Begin>
  REFRAIN_FUNCTION typename R::value_type scan(Begin begin, I end, const R& reducer,
                                               const Body& body) const {
    using Value = typename R::value_type;
    if constexpr (requires { Body::prefix_has_own; })  // from `inclusive` or `exclusive`
      static_assert(!TakesCopy<decltype(Body::add), 1>,
                    "a team's scan add takes its total by reference, and changes it in place");
    else
      static_assert(!TakesCopy<Body, 1>,
                    "a team's scan body takes its total by reference, and changes it in place");
    using Parameter = IndexParameter<Body, TypeList<>, I, TypeList<Value&, bool>>;
    const Lanes lanes = together();
    const LaneIndices<I> rounds = indices<Parameter, I>(begin, end, {0, lanes.size()});
    Value total = reducer.identity();
    const auto pass = [&](const LaneIndices<I>& own, Value& partial, const bool final) {
      const auto index = static_cast<Parameter>(own.first);
      if (own.any) Lanes::call(body, index, partial, final);
    };
    const Level outer = descend(Level::lane);
    if (rounds.any) {
      for (auto first = rounds.first;; first += rounds.step) {
        const LaneIndices<I> own(first, end, {lanes.lane(), lanes.size()});
        if (lanes.size() == 1) {
          pass(own, total, true);
        } else {
          Value partial = reducer.identity();
          pass(own, partial, false);
          const Prefix<Value> prefix = lanes.scan(reducer, partial);
          partial = reducer.join(total, prefix.before);
          pass(own, partial, true);
          total = reducer.join(total, prefix.total);
        }
        if (first >= rounds.last_from) break;
      }
    }
    ascend(outer);
    return total;
  }
  /// Scans k in [0, count) in parallel.
  template <std::integral I, Reducer R, class Body>
  REFRAIN_FUNCTION typename R::value_type scan(I count, const R& reducer, const Body& body) const {
    return scan<I>(I{0}, count, reducer, body);
  }

  /// Runs `body()` once for the team, or inside its loop once for the thread. No barrier of the
  /// team follows.
  template <class Body>
  REFRAIN_FUNCTION void single(const Body& body) const {
    const bool first = leads(together());
    const Level outer = descend(Level::lane);
    if (first) Lanes::call(body);
    ascend(outer);
  }
  /// Runs `body(value)` once, and broadcasts what it leaves in `value`, a local variable. Every
  /// thread, or inside a loop every vector lane of the thread, must reach it.
  template <class Body, class T>
    requires std::is_trivially_copyable_v<T>
  REFRAIN_FUNCTION void single(const Body& body, T& value) const {
    static_assert(!TakesCopy<Body, 0>,
                  "a single's body takes its value by reference, and changes it in place");
    const Lanes lanes = together();
    const Level outer = descend(Level::lane);
    if (lanes.lane() == 0) Lanes::call(body, value);
    const T found = lanes.size() > 1 ? lanes.join(KeepFirst<T>{value}, value) : value;
    ascend(outer);
    value = found;  // only now, so that a partial result counts once
    if (outer == Level::team) context_->watch_additions(lanes_.lane());
  }

  /// Waits for the team's other threads, and makes their writes visible. Inside a loop it does
  /// nothing.
  REFRAIN_FUNCTION void barrier() const {
    if (level() == Level::team) lanes_.barrier();
  }

  /// Returns a View of the next unused part of the team's scratch memory, which is not zeroed. It
  /// is an error to ask for more than `Teams::with_scratch` reserved, or to ask inside a loop or a
  /// `single`; on a GPU the next wait throws it.
  template <class T, std::integral... Extents>
  REFRAIN_FUNCTION View<typename Starred<T, sizeof...(Extents)>::Data, typename Lanes::Memory>
  scratch(Extents... extents) const {
    static_assert(alignof(T) <= scratch_alignment, "scratch is aligned to at most 16 bytes");
    if (level() != Level::team) context_->alarm.raise({KernelFault::Kind::nested_scratch});
    const Index begin = (scratch_used_ + Index{alignof(T)} - 1) & -Index{alignof(T)};
    const Index bytes = (Index{sizeof(T)} * ... * static_cast<Index>(extents));
    scratch_used_ = begin + bytes;
    std::byte* data = scratch_used_ <= context_->scratch.bytes ? context_->scratch.data + begin
                                                               : in_place_of_scratch(bytes);
    return decltype(scratch<T>(extents...))(reinterpret_cast<T*>(data), extents...);
  }

#ifndef REFRAIN_DETAIL_DOXYGEN
  // Kokkos's forms.
  template <class Body, class T>
    requires(!Reducer<Body>)
  REFRAIN_DETAIL_INSTEAD("write total = team.reduce(n, rf::Sum<T>{}, body)")
  REFRAIN_FUNCTION void reduce(Index, const Body&, T&) const {}
  REFRAIN_DETAIL_INSTEAD("capture the number of teams") REFRAIN_FUNCTION int league_size() const;
  REFRAIN_DETAIL_INSTEAD("write team.scratch<T>(n), over Teams(...).with_scratch<T>(n)")
  REFRAIN_FUNCTION int team_shmem() const;
  REFRAIN_DETAIL_INSTEAD("write team.scratch<T>(n), over Teams(...).with_scratch<T>(n)")
  REFRAIN_FUNCTION int team_scratch(int) const;
  REFRAIN_DETAIL_INSTEAD("write team.index()") REFRAIN_FUNCTION int league_rank() const;
  REFRAIN_DETAIL_INSTEAD("write team.lane()") REFRAIN_FUNCTION int team_rank() const;
  REFRAIN_DETAIL_INSTEAD("write team.size()") REFRAIN_FUNCTION int team_size() const;
  REFRAIN_DETAIL_INSTEAD("write team.barrier()") REFRAIN_FUNCTION void team_barrier() const;

  /// This lane's rank among those that run this code together, for an innermost loop that is
  /// divided by hand.
  REFRAIN_FUNCTION friend Sharers detail_sharers(const BasicTeam& team) {
    team.note_asked();
    return team.lanes_here();
  }

  /// Reduces a value from each lane that runs this code, and returns the same total to each.
  REFRAIN_DETAIL_EITHER_SIDE
  template <Reducer R>
  REFRAIN_FUNCTION friend typename R::value_type detail_joined(
      const BasicTeam& team, const R& reducer, const typename R::value_type& value) {
    if (team.level() == Level::team) return team.lanes_.join(reducer, value);
    if (!team.splits_thread(team.level())) return value;
    const Level outer = team.descend(Level::lane);
    const typename R::value_type total = team.thread().join(reducer, value);
    team.ascend(outer);
    return total;
  }

  /// The same team with another index.
  REFRAIN_FUNCTION friend BasicTeam detail_moved_to(const BasicTeam& team, Index index) {
    return {index, team.lanes_, *team.context_};
  }
#endif

 private:
  /// Enters a nested level, and returns the level that it left.
  REFRAIN_FUNCTION Level descend(Level inner) const {
    const Level outer = level();
    if (outer == Level::team) context_->check_additions(lanes_.lane());
    move_to(inner);
    if (splits_thread(outer)) thread().barrier();
    if (starts_to_count(outer)) context_->of_kernel.take_own();
    if (outer == Level::thread && thread().lane() != 0) context_->of_team.take_own();
    return outer;
  }
  REFRAIN_FUNCTION void ascend(Level outer) const {
    if (outer == Level::thread && thread().lane() != 0) context_->of_team.keep_own();
    if (starts_to_count(outer)) context_->of_kernel.keep_own();
    if (outer == Level::team) context_->watch_additions(lanes_.lane());
    if (splits_thread(outer)) thread().barrier();
    move_to(outer);
  }
  REFRAIN_FUNCTION void move_to(Level next) const {
    if constexpr (requires { lanes_.note_move(next); }) lanes_.note_move(next);
    context_->level = next;
  }

  /// Tells Checked that the body may depend on the team's size.
  REFRAIN_FUNCTION void note_asked() const {
    if constexpr (requires { lanes_.note_asked(); }) lanes_.note_asked();
  }
  REFRAIN_FUNCTION static bool leads(const Lanes& lanes) {
    if constexpr (requires { lanes.leads(); })
      return lanes.leads();
    else
      return lanes.lane() == 0;
  }

  REFRAIN_FUNCTION static Level below(Level outer) {
    return outer == Level::team ? Level::thread : Level::lane;
  }
  /// Whether a loop at this level is divided among a thread's vector lanes.
  REFRAIN_FUNCTION bool splits_thread(Level outer) const {
    return outer == Level::thread && vector_bits() > 0;
  }
  /// Whether the lane's additions to the kernel's total count here, but did not at `outer`.
  REFRAIN_FUNCTION bool starts_to_count(Level outer) const {
    if (thread().lane() != 0) return outer != Level::lane && level() == Level::lane;
    return outer == Level::team && lanes_.lane() != 0;
  }

  static constexpr bool alone = std::same_as<Lanes, OneLane<typename Lanes::Memory>>;

  /// Steps of 1 cannot overflow, and g++ makes faster code of the plain loop.
  template <class Parameter, class Count, class Body, class... Total>
  REFRAIN_FUNCTION static void loop_alone(Count begin, std::type_identity_t<Count> end,
                                          const Body& body, Total&... total) {
    for (Count k = begin; k < end; ++k) {
      const auto index = static_cast<Parameter>(k);
      Lanes::call(body, index, total...);
    }
  }

  REFRAIN_FUNCTION Level level() const { return context_->level; }
  REFRAIN_FUNCTION int vector_bits() const { return alone ? 0 : context_->vector_bits; }
  REFRAIN_FUNCTION Lanes thread() const { return lanes_.of_thread(vector_bits()); }
  REFRAIN_FUNCTION Sharers threads() const {
    return {lanes_.lane() >> vector_bits(), lanes_.size() >> vector_bits()};
  }
  /// The lanes that are running the code at hand.
  REFRAIN_FUNCTION Lanes together() const {
    if (level() == Level::team) return lanes_;
    return lanes_.of_thread(level() == Level::thread ? vector_bits() : 0);
  }
  /// The threads or the lanes that would share a loop here.
  REFRAIN_FUNCTION Sharers sharers() const {
    return level() == Level::team ? threads() : lanes_here();
  }
  REFRAIN_FUNCTION Sharers lanes_here() const {
    const Lanes lanes = together();
    return {lanes.lane(), lanes.size()};
  }

  /// A loop whose body or end cannot hold its indices is left out.
  template <class Parameter, class I, class Begin>
  REFRAIN_FUNCTION LaneIndices<I> indices(Begin given, I end, Sharers among) const {
    I begin = static_cast<I>(given);
    if constexpr (std::integral<Begin> && !std::same_as<Begin, I>) {
      if (!fits_in<I>(given)) {
        if (is_negative(given))
          context_->alarm.raise({KernelFault::Kind::narrow_end, static_cast<Index>(given)});
        begin = end;
      }
    }
    LaneIndices<I> own(begin, end, among);
    if (const KernelFault fault = narrowing<Parameter>(begin, end);
        fault.kind != KernelFault::Kind::none) {
      context_->alarm.raise(fault);
      own.any = false;
    }
    return own;
  }

  /// Reports scratch that was not reserved, and exits the thread or returns spare memory. Where the
  /// thread exits, the compiler can still tell whether scratch is shared or global memory.
  REFRAIN_FUNCTION std::byte* in_place_of_scratch(Index bytes) const {
    const Alarm& alarm = context_->alarm;
    alarm.raise({KernelFault::Kind::scratch, scratch_used_, context_->scratch.bytes});
#ifdef __CUDA_ARCH__
    if (context_->may_leave) {
      *alarm.halted = 1;
      asm volatile("exit;" ::: "memory");
      __builtin_unreachable();
    }
#endif
    if (bytes > Alarm::spare_bytes) Alarm::end_context();
    return alarm.spare;
  }

  Index index_;
  Lanes lanes_;
  TeamContext* context_;
  mutable Index scratch_used_ = 0;
};

#ifndef REFRAIN_DETAIL_DOXYGEN
}  // namespace detail
#endif

namespace detail {

struct SoloContext {
  mutable TeamContext context;
};

/// A team of the calling thread alone, with which serial code can call a function that takes a
/// team.
template <class M = Host>
class SoloTeam : SoloContext, public BasicTeam<OneLane<M>> {
 public:
  REFRAIN_FUNCTION explicit SoloTeam(Index index) : BasicTeam<OneLane<M>>(index, {}, context) {}
  SoloTeam(const SoloTeam&) = delete;
  SoloTeam& operator=(const SoloTeam&) = delete;
  ~SoloTeam() = default;
};

}  // namespace detail
}  // namespace refrain
