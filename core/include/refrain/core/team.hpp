#pragma once

#include <concepts>
#include <cstddef>
#include <type_traits>

#include <refrain/core/base/detail/callables.hpp>
#include <refrain/core/base/detail/index_types.hpp>
#include <refrain/core/base/detail/kernel_fault.hpp>
#include <refrain/core/base/portability.hpp>
#include <refrain/core/base/reducers.hpp>
#include <refrain/core/view/view.hpp>

namespace refrain::detail {

/// The memory that a team was promised.
struct TeamScratch {
  std::byte* data = nullptr;
  Index bytes = 0;
};

/// What one lane's copies of a Team share. Once the body is inlined, none of it is left.
struct TeamContext {
  TeamScratch scratch = {};
  Alarm alarm = {};
  /// Whether the lane may leave its kernel at a fault, or must go on to meet others.
  bool may_leave = false;
  /// How many of the team's loops and `single`s the lane is inside.
  int depth = 0;

  /// In a reduction: the variable that the body adds to, and what the lane has added to it inside
  /// the team's loops. See LanePartial.
  void *partial = nullptr, *own = nullptr;
  std::size_t partial_bytes = 0;
  /// Whether those have no padding, so that their bytes can be compared.
  bool comparable = false;
  /// Whether the body has asked for these outside the team's loops, since the lanes last joined.
  bool knows_lane = false, knows_size = false;

  /// What the lane has added before now cannot depend on its number.
  REFRAIN_FUNCTION void tell_lane(int lane) {
    if (comparable && !knows_lane && lane != 0) __builtin_memcpy(partial, own, partial_bytes);
    knows_lane = true;
  }
  /// A body that knows both may have shared out a loop by hand, and lost all shares but lane 0's.
  REFRAIN_FUNCTION void check_additions(int lane) const {
    if (!(comparable && knows_lane && knows_size) || lane == 0) return;
    bool added = false;
    for (std::size_t k = 0; k < partial_bytes; ++k)
      added |= static_cast<const std::byte*>(partial)[k] != static_cast<const std::byte*>(own)[k];
    if (added) alarm.raise({KernelFault::Kind::own_share});
  }
  /// For the end of the body, and where the lanes join a value that all may then add.
  REFRAIN_FUNCTION void settle(int lane) {
    check_additions(lane);
    knows_lane = knows_size = false;
  }
};

/// One lane's part of a reduction over teams. Outside the team's loops every lane adds the same, so
/// only lane 0's additions count. Inside them each lane adds its own share, so all do. The other
/// lanes therefore have `own` in the place of `partial` for the length of each loop.
template <class T>
struct LanePartial {
  T partial, own;

  REFRAIN_FUNCTION explicit LanePartial(const T& identity) : partial(identity), own(identity) {}

  REFRAIN_FUNCTION void attach(TeamContext& context) {
    context.partial = &partial;
    context.own = &own;
    context.partial_bytes = sizeof(T);
    context.comparable =
        std::is_arithmetic_v<T> ? sizeof(T) <= 8 : std::has_unique_object_representations_v<T>;
  }
  REFRAIN_FUNCTION T of_lane(int lane) const {
    if (lane == 0) return partial;
    return own;
  }
};

/// The lanes that share a loop, and this one's place among them.
struct Sharers {
  int rank, count;
};

/// A lane's indices in [begin, end), stepped through without passing the end of their type.
template <std::integral I>
struct LaneIndices {
  using Count = std::common_type_t<I, int>;
  using Unsigned = std::make_unsigned_t<Count>;

  REFRAIN_FUNCTION LaneIndices(Count begin, Count end, Sharers sharers)
      : step(static_cast<Count>(sharers.count)),
        first(static_cast<Count>(Unsigned(begin) + Unsigned(sharers.rank))),
        last_from(end < lowest<Count> + step ? lowest<Count> : end - step),
        any(begin < end && Unsigned(sharers.rank) < Unsigned(end) - Unsigned(begin)) {}

  Count step, first;
  /// An index from here on is the lane's last.
  Count last_from;
  bool any;
};

template <class M = Host>
struct OneLane;

/// What a body over Teams is handed, under the name `Space::Team`. Every lane runs the body, and
/// all must reach each `reduce` and `barrier` that is not inside one of its loops.
///
/// The outermost loop is shared among the lanes. Whatever is inside it, or inside a `single`,
/// belongs to the one lane that runs it: there a loop is serial, a `single` runs and a barrier does
/// nothing. So nested code means what it does on a team of one. A backend supplies `Lanes`.
template <class Lanes>
class BasicTeam {
 public:
  REFRAIN_FUNCTION BasicTeam(Index index, Lanes lanes, TeamContext& context)
      : index_(index), lanes_(lanes), context_(&context) {}
  /// For a team that is made in the call of its body, and is in no reduction of several lanes.
  REFRAIN_FUNCTION BasicTeam(Index index, Lanes lanes, TeamContext&& context)
      : index_(index), lanes_(lanes), context_(&context) {}

  /// The index that the lanes share.
  REFRAIN_FUNCTION Index index() const { return index_; }
  /// This lane's number, from 0.
  REFRAIN_FUNCTION int lane() const {
    if (together()) context_->tell_lane(lanes_.lane());
    return lanes_.lane();
  }
  /// How many lanes were granted.
  REFRAIN_FUNCTION int size() const {
    context_->knows_size |= together();
    return lanes_.size();
  }

  /// Shares out `body(k)` for k in [begin, end). No barrier follows.
  template <std::integral I, class Body, std::convertible_to<I> Begin>
  REFRAIN_FUNCTION void for_each(Begin begin, I end, const Body& body) const {
    using Parameter = IndexParameter<Body, TypeList<>, I, TypeList<>>;
    const LaneIndices<I> own = indices<Parameter, I>(begin, end);
    const Nested nested(*this);
    if (!own.any) return;
    if constexpr (alone) {
      loop_alone<Parameter>(own.first, end, body);
    } else {
      for (auto k = own.first;; k += own.step) {
        const auto index = static_cast<Parameter>(k);
        Lanes::call(body, index);
        if (k >= own.last_from) break;
      }
    }
  }
  /// Shares out `body(k)` for k in [0, count).
  template <std::integral I, class Body>
  REFRAIN_FUNCTION void for_each(I count, const Body& body) const {
    for_each<I>(I{0}, count, body);
  }

  /// Shares out `body(k, partial)` for k in [begin, end), and gives every lane the same total.
  REFRAIN_DETAIL_EITHER_SIDE
  template <std::integral I, Reducer R, class Body, std::convertible_to<I> Begin>
  REFRAIN_FUNCTION typename R::value_type reduce(Begin begin, I end, const R& reducer,
                                                 const Body& body) const {
    static_assert(!TakesCopy<Body, 1>, "a team's reduce body takes its total by reference");
    using Parameter = IndexParameter<Body, TypeList<>, I, TypeList<typename R::value_type&>>;
    typename R::value_type partial = reducer.identity();
    if (const LaneIndices<I> own = indices<Parameter, I>(begin, end); own.any) {
      const Nested nested(*this);
      if constexpr (alone) {
        loop_alone<Parameter>(own.first, end, body, partial);
      } else {
        REFRAIN_DETAIL_UNROLL
        for (auto k = own.first;; k += own.step) {
          const auto index = static_cast<Parameter>(k);
          Lanes::call(body, index, partial);
          if (k >= own.last_from) break;
        }
      }
    }
    return detail_joined(*this, reducer, partial);
  }
  /// Reduces over k in [0, count).
  template <std::integral I, Reducer R, class Body>
  REFRAIN_FUNCTION typename R::value_type reduce(I count, const R& reducer,
                                                 const Body& body) const {
    return reduce<I>(I{0}, count, reducer, body);
  }

  /// Runs `body()` once, on lane 0 unless it is nested. No barrier follows.
  template <class Body>
  REFRAIN_FUNCTION void single(const Body& body) const {
    if (detail_sharers(*this).rank != 0) return;
    const Nested nested(*this);
    Lanes::call(body);
  }

  /// Waits for the other lanes, and sees what they wrote.
  REFRAIN_FUNCTION void barrier() const {
    if (together()) lanes_.barrier();
  }

  /// The next unused part of the team's scratch memory, which is not zeroed. To go beyond
  /// `Teams::with_scratch`, or to ask inside a loop or a `single`, is an error, which on a GPU the
  /// next wait throws.
  template <class T, std::integral... Extents>
  REFRAIN_FUNCTION View<typename Starred<T, sizeof...(Extents)>::Data, typename Lanes::Memory>
  scratch(Extents... extents) const {
    static_assert(alignof(T) <= scratch_alignment, "scratch is aligned to at most 16 bytes");
    if (!together()) context_->alarm.raise({KernelFault::Kind::nested_scratch});
    const Index begin = (scratch_used_ + Index{alignof(T)} - 1) & -Index{alignof(T)};
    const Index bytes = (Index{sizeof(T)} * ... * static_cast<Index>(extents));
    scratch_used_ = begin + bytes;
    std::byte* data = scratch_used_ <= context_->scratch.bytes ? context_->scratch.data + begin
                                                               : in_place_of_scratch(bytes);
    return decltype(scratch<T>(extents...))(reinterpret_cast<T*>(data), extents...);
  }

  /// The lanes that would share a loop here.
  REFRAIN_FUNCTION friend Sharers detail_sharers(const BasicTeam& team) {
    return team.together() ? Sharers{team.lanes_.lane(), team.lanes_.size()} : Sharers{0, 1};
  }

  /// Joins those lanes' values, and gives each the same total.
  REFRAIN_DETAIL_EITHER_SIDE
  template <Reducer R>
  REFRAIN_FUNCTION friend typename R::value_type detail_joined(
      const BasicTeam& team, const R& reducer, const typename R::value_type& value) {
    if (!team.together()) return value;
    team.context_->settle(team.lanes_.lane());
    return team.lanes_.join(reducer, value);
  }

  /// The same lanes at another index.
  REFRAIN_FUNCTION friend BasicTeam detail_moved_to(const BasicTeam& team, Index index) {
    return {index, team.lanes_, *team.context_};
  }

 private:
  /// Takes the lane one level deeper while it lives.
  class Nested {
   public:
    REFRAIN_FUNCTION explicit Nested(const BasicTeam& team)
        : context_(*team.context_),
          depth_(context_.depth),
          keeps_own_(context_.partial_bytes > 0 && depth_ == 0 && team.lanes_.lane() != 0) {
      if (depth_ == 0) context_.check_additions(team.lanes_.lane());
      context_.depth = depth_ + 1;
      if (keeps_own_) __builtin_memcpy(context_.partial, context_.own, context_.partial_bytes);
    }
    Nested(const Nested&) = delete;
    Nested& operator=(const Nested&) = delete;
    REFRAIN_FUNCTION ~Nested() {
      if (keeps_own_) __builtin_memcpy(context_.own, context_.partial, context_.partial_bytes);
      context_.depth = depth_;
    }

   private:
    TeamContext& context_;
    int depth_;
    bool keeps_own_;
  };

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

  REFRAIN_FUNCTION bool together() const { return context_->depth == 0; }

  /// A loop whose body or end cannot hold its indices is left out.
  template <class Parameter, class I, class Begin>
  REFRAIN_FUNCTION LaneIndices<I> indices(Begin given, I end) const {
    I begin = static_cast<I>(given);
    if constexpr (std::integral<Begin> && !std::same_as<Begin, I>) {
      if (!fits_in<I>(given)) {
        if (is_negative(given))
          context_->alarm.raise({KernelFault::Kind::narrow_end, static_cast<Index>(given)});
        begin = end;
      }
    }
    LaneIndices<I> own(begin, end, detail_sharers(*this));
    if (const KernelFault fault = narrowing<Parameter>(begin, end);
        fault.kind != KernelFault::Kind::none) {
      context_->alarm.raise(fault);
      own.any = false;
    }
    return own;
  }

  /// Where a lane leaves, the compiler knows that scratch is always shared memory.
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

/// The lanes of a team that is one thread.
template <class M>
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

struct SoloContext {
  mutable TeamContext context;
};

/// A team of the calling thread alone, for a function that has no team to be called without one.
template <class M = Host>
class SoloTeam : SoloContext, public BasicTeam<OneLane<M>> {
 public:
  REFRAIN_FUNCTION explicit SoloTeam(Index index) : BasicTeam<OneLane<M>>(index, {}, context) {}
  SoloTeam(const SoloTeam&) = delete;
  SoloTeam& operator=(const SoloTeam&) = delete;
  ~SoloTeam() = default;
};

}  // namespace refrain::detail
