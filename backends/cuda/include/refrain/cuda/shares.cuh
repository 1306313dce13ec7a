#pragma once

// A thread's share of each domain.

#include <concepts>
#include <cstddef>
#include <cstdint>

#include <refrain/core/domains.hpp>
#include <refrain/cuda/block.cuh>
#include <refrain/cuda/geometry.hpp>
#include <refrain/cuda/lanes.hpp>

namespace refrain::detail::cuda {

/// Whether a block was sized for this domain, or serves a whole program.
enum class Blocks : std::uint8_t { fitted, shared };

/// Calls `body(member, rest...)` for this thread's share of the domain. A team's context starts as
/// `context`.
template <Blocks, Linear D, class Body, class... Rest>
__device__ void for_share(D domain, TeamContext, const Body& body, Rest&... rest) {
#pragma unroll 1
  for (Index k = thread_in_grid(); k < domain.count; k += threads_in_grid())
    body(domain.first + k, rest...);
}

template <Blocks, OfPoints D, class Body, class... Rest>
__device__ void for_share(const D& box, TeamContext, const Body& body, Rest&... rest) {
  constexpr int along = Runs<D>::along;
  const int length = Runs<D>::length(box);
  if (box.count == 0) return;
#pragma unroll 1
  for (Index thread = thread_in_grid();; thread += threads_in_grid()) {
    Point<D::rank> point = box.template point<CudaMemory::Layout>(thread, length);
    const Index left = box.end(along) - point[along];
    if (left <= 0) return;
    int run = left < length ? static_cast<int>(left) : length;
#pragma unroll 1
    do {
      call_at(point, body, rest...);
      ++point[along];
    } while (--run > 0);
  }
}

template <Blocks blocks, class Body, class... Rest>
__device__ void for_share(SmallTeams teams, TeamContext context, const Body& body, Rest&... rest) {
  context.may_leave = blocks == Blocks::fitted;
  const auto run_teams = [&](int bits) {
    const Lanes lanes(thread_in_block() & ((1 << bits) - 1), 1 << bits);
#pragma unroll 1
    for (Index i = thread_in_grid() >> bits; i < teams.count; i += threads_in_grid() >> bits)
      body(Team(i, lanes, context), rest...);
  };
  // With the constant, the body's loops over lanes compile to plain ones.
  if (teams.lanes == 1)
    run_teams(0);
  else
    run_teams(lanes_log2(teams.lanes));
}

__device__ inline int dynamic_shared_bytes() {
  int bytes = 0;
  asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(bytes));
  return bytes;
}

/// A thread's place among Teams: its team's slot in the block, its lane, and the team's indices.
struct Seat {
  int slot, lane;
  Index first, stride;
};

/// A thread with no team gets no index. Teams that need no shared memory are seated without
/// division, which on an H100 saves a fused step 0.3 us.
__device__ inline Seat seat_in(const Teams& teams, const TeamRoom& room) {
  if (room.bytes == 0) {
    const int bits = __ffs(room.lanes) - 1;
    return {0, thread_in_block() & (room.lanes - 1), thread_in_grid() >> bits,
            threads_in_grid() >> bits};
  }
  const int per_block = room.per_block(threads_in_block(), dynamic_shared_bytes());
  const int slot = thread_in_block() / room.lanes;
  return {slot, thread_in_block() - slot * room.lanes,
          slot < per_block ? Index{blockIdx.x} * per_block + slot : teams.count,
          Index{gridDim.x} * per_block};
}

template <Blocks blocks, class Body, class... Rest>
__device__ void for_share(const Teams& teams, TeamContext context, const Body& body,
                          Rest&... rest) {
  extern __shared__ __align__(scratch_alignment) std::byte refrain_team_memory[];
  const TeamRoom room(teams, threads_in_block());
  const Seat seat = seat_in(teams, room);
  std::byte* memory = refrain_team_memory + seat.slot * room.bytes;
  const Lanes lanes(
      seat.lane, room.lanes,
      {room.wide(), blocks == Blocks::shared ? seat.slot + 1 : 0, memory + teams.scratch_bytes});
  context.scratch = {memory, teams.scratch_bytes};
  context.may_leave = blocks == Blocks::fitted;
#pragma unroll 1
  for (Index i = seat.first; i < teams.count; i += seat.stride) {
    body(Team(i, lanes, context), rest...);
    context.settle(seat.lane);
    if (teams.scratch_bytes > 0) lanes.barrier();  // the next team takes over the scratch
  }
}

/// The partial result of this thread's warp, which is in its lane 0.
template <Blocks blocks, class D, class R, class Body, class... Extra>
__device__ typename R::value_type reduce_share(const D& domain, TeamContext context,
                                               const R& reducer, const Body& body,
                                               const Extra&... extra) {
  if constexpr (std::same_as<D, Teams>) {
    LanePartial<typename R::value_type> lane(reducer.identity());
    lane.attach(context);
    for_share<blocks>(domain, context, body, extra..., lane.partial);
    return join_warp(reducer,
                     lane.of_lane(seat_in(domain, TeamRoom(domain, threads_in_block())).lane));
  } else {
    typename R::value_type partial = reducer.identity();
    for_share<blocks>(domain, context, body, extra..., partial);
    if constexpr (std::same_as<D, SmallTeams>)
      if (domain.lanes > 1) return join_warp(reducer, partial, 1 << lanes_log2(domain.lanes));
    return join_warp(reducer, partial);
  }
}

/// A step's domain of `length`. One out of range is cut to fit, and left for the next wait to
/// throw.
template <class D>
__device__ D cut_to(const D& bound, Index length, const Alarm& alarm) {
  const Index most = length_of(bound);
  const Index allowed = length < 0 ? 0 : length > most ? most : length;
  if (allowed != length && thread_in_grid() == 0)
    alarm.raise({KernelFault::Kind::length, length, most});
  return shortened(bound, allowed);
}

}  // namespace refrain::detail::cuda
