#pragma once

// Kokkos is given a modest number of workers, each a thread or a team, and each worker takes a
// share of the domain. So extents past 2^31 work on every version of Kokkos, and on a host the
// loops stay plain ones.

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <exception>

#include <refrain/core/base/detail/owner.hpp>
#include <refrain/core/base/portability.hpp>
#include <refrain/core/host_loops.hpp>
#include <refrain/core/team.hpp>
#include <refrain/kokkos/runtime.hpp>

namespace refrain::detail::kokkos {

/// The first exception of a kernel on the host. One that left a thread of Kokkos's would end the
/// program.
struct HostFailure {
  std::atomic<bool> happened = false;
  std::exception_ptr thrown;
};

/// Does a worker's part of a kernel, unless a part has failed. A device ignores `failure`.
template <class Work>
REFRAIN_FUNCTION void in_kernel([[maybe_unused]] HostFailure* failure, const Work& work) {
#ifdef REFRAIN_DETAIL_ON_DEVICE
  work();
#else
  if (failure->happened) return;
  const KernelScope scope(Kernel::parallel);
  try {
    work();
  } catch (...) {
    if (!failure->happened.exchange(true)) failure->thrown = std::current_exception();
  }
#endif
}

using TheirTeams = ::Kokkos::TeamPolicy<Execution>;
using Member = TheirTeams::member_type;

/// The threads of one of Kokkos's teams, a power of two of them; or by default one thread alone.
/// Each has one lane.
class Lanes {
 public:
  using Memory = KokkosMemory;
  /// The scratch memory that each lane has, to pass a value to another.
  static constexpr std::size_t exchange_bytes = 16;

  Lanes() = default;
  REFRAIN_FUNCTION Lanes(const Member& member, std::byte* exchange)
      : member_(&member),
        exchange_(exchange),
        lane_(member.team_rank()),
        size_(member.team_size()) {}

  REFRAIN_FUNCTION int lane() const { return lane_; }
  REFRAIN_FUNCTION int size() const { return size_; }
  REFRAIN_FUNCTION static Lanes of_thread(int /*vector_bits*/) { return {}; }
  REFRAIN_FUNCTION void barrier() const {
    if (size_ > 1) member_->team_barrier();
  }

  template <class Body, class... Arguments>
  REFRAIN_FUNCTION static void call(const Body& body, Arguments&... arguments) {
    call_user(body, arguments...);
  }

  /// Pairs of lanes swap their values and join them in the same order, so all end with the same
  /// bits.
  template <class R, class T>
  REFRAIN_FUNCTION T join(const R& reducer, T value) const {
    for (int distance = 1; distance < size_; distance *= 2) {
      const T other = from_lane(lane_ ^ distance, value);
      value = (lane_ & distance) == 0 ? reducer.join(value, other) : reducer.join(other, value);
    }
    return value;
  }

  template <class R, class T>
  REFRAIN_FUNCTION Prefix<T> scan(const R& reducer, const T& value) const {
    Prefix<T> prefix{reducer.identity(), value};
    for (int distance = 1; distance < size_; distance *= 2)
      prefix.widen(reducer, from_lane(lane_ ^ distance, prefix.total), (lane_ & distance) != 0);
    return prefix;
  }

 private:
  template <class T>
  REFRAIN_FUNCTION T from_lane(int source, T value) const {
    for (std::size_t done = 0; done < sizeof(T); done += exchange_bytes) {
      std::byte* piece = reinterpret_cast<std::byte*>(&value) + done;
      const std::size_t bytes =
          sizeof(T) - done < exchange_bytes ? sizeof(T) - done : exchange_bytes;
      memcpy(exchange_ + lane_ * exchange_bytes, piece, bytes);
      barrier();
      memcpy(piece, exchange_ + source * exchange_bytes, bytes);
      barrier();
    }
    return value;
  }

  const Member* member_ = nullptr;
  std::byte* exchange_ = nullptr;
  int lane_ = 0, size_ = 1;
};

using Team = BasicTeam<Lanes>;

/// The members `begin`, `begin + step` and so on, below `end`.
struct Partition {
  Index begin, end, step;
};

struct Workers {
  Index members, count;
  Alarm alarm;
  HostFailure* failure;
  /// Kokkos's level for a team's scratch.
  int scratch_level = 0;

  REFRAIN_FUNCTION Partition run(Index worker) const {
    if (count == members) return {worker, worker + 1, 1};
    const Index each = members / count, longer = members % count;
    const Index begin = worker * each + (worker < longer ? worker : longer);
    return {begin, begin + each + (worker < longer ? 1 : 0), 1};
  }
  /// A contiguous range suits a host's caches, and a strided one coalesces on a device.
  REFRAIN_FUNCTION Partition share(Index worker) const {
    return on_host ? run(worker) : Partition{worker, members, count};
  }
};

template <class State>
struct Carried {
  State state;
};

/// A body with the State, if any, that it is given after the member.
template <class Body, class... Extra>
struct WithState : Carried<Extra>... {
  Body body;

  template <class... Member>
  REFRAIN_FUNCTION void visit(const Member&... member) const {
    call_user(body, member..., Carried<Extra>::state...);
  }
  template <class T, class... Member>
  REFRAIN_FUNCTION void add(T& partial, const Member&... member) const {
    call_user(body, member..., Carried<Extra>::state..., partial);
  }
};

/// Calls `call(member...)` for a thread's share. One of RowTeams is granted one lane.
template <class D, class Call>
REFRAIN_FUNCTION void work_through(const D& domain, const Workers& workers, Index worker,
                                   TeamContext& context, const Call& call) {
  context.alarm = workers.alarm;
  const Partition share = workers.share(worker);
#ifndef REFRAIN_DETAIL_ON_DEVICE
  if constexpr (OfPoints<D>) {
    for_each_row<KokkosMemory::Layout>(domain, share.begin, share.end, call,
                                       [](Index first, Index last, const auto& row) {
                                         for (Index i = first; i < last; ++i) row(i);
                                       });
    return;
  }
#endif
  for (Index k = share.begin; k < share.end; k += share.step) {
    if constexpr (Linear<D>)
      call(domain.first + k);
    else if constexpr (OfTeams<D>)
      call(Team(k, {}, context));
    else
      call_at(domain.template point<KokkosMemory::Layout>(k), call);
  }
}

/// What one of Kokkos's teams needs for ours: room to align, the exchange, and the user's scratch.
constexpr Index team_bytes(const Teams& teams, int lanes) {
  return scratch_alignment + lanes * Index{Lanes::exchange_bytes} + teams.scratch_bytes;
}

/// Calls `call(team)` for the share of one of Kokkos's teams.
template <class Call>
REFRAIN_FUNCTION void work_through(const Teams& teams, const Workers& workers, const Member& member,
                                   TeamContext& context, const Call& call) {
  auto* memory = static_cast<std::byte*>(
      member.team_scratch(workers.scratch_level).get_shmem(team_bytes(teams, member.team_size())));
  memory += -reinterpret_cast<std::uintptr_t>(memory) % scratch_alignment;
  const Lanes lanes(member, memory + teams.scratch_bytes);
  const Partition share = workers.share(member.league_rank());
  context.scratch = {memory, teams.scratch_bytes};
  context.alarm = workers.alarm;
  for (Index k = share.begin; k < share.end; k += share.step) {
    call(Team(k, lanes, context));
    context.settle(lanes.lane());
    if (teams.scratch_bytes > 0) lanes.barrier();  // the next team takes over the scratch
  }
}

}  // namespace refrain::detail::kokkos
