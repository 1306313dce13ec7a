#pragma once

// How each domain is partitioned among the threads of a grid.

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <refrain/core/backend/detail/domains.hpp>
#include <refrain/core/program/detail/step_bodies.hpp>
#include <refrain/cuda/block.cuh>
#include <refrain/cuda/geometry.hpp>
#include <refrain/cuda/lanes.hpp>

namespace refrain::detail::cuda {

/// Whether a block was sized for this domain, or serves a whole program, or one of a batch.
enum class Blocks : std::uint8_t { fitted, shared, batched };

enum class Tiling : bool { never, if_it_suits };

/// `for_share` for a Box.
template <Tiling tiling, OfPoints D, class Body, class... Rest>
__device__ void for_points(const D& box, Index thread, const Body& body, Rest&... rest) {
  using Cut = Tiles<D>;
  constexpr int along = Runs<D>::along;
  const bool tiled = tiling == Tiling::if_it_suits && Cut::suit(box);
  const Index threads = tiled ? Index{Cut::count(box)} * Cut::threads : box.count;
  const int length = Runs<D>::length(box);
#pragma unroll 1
  for (; thread < threads; thread += threads_in_grid()) {
    Point<D::rank> point;
    int run = 0;
    if (tiled) {
      auto tile = static_cast<unsigned>(thread) / Cut::threads;
      for (int speed = 0; speed < D::rank - 1; ++speed) {
        point[Cut::dimension(speed)] = tile % Cut::across(box, speed);
        tile /= Cut::across(box, speed);
      }
      point[Cut::dimension(D::rank - 1)] = tile;
      run = static_cast<int>(Cut::enter(box, point, static_cast<unsigned>(thread) % Cut::threads));
      if (run == 0) continue;
    } else {
      point = box.template point<CudaMemory::Layout>(thread, length);
      const Index left = box.end(along) - point[along];
      if (left <= 0) return;
      run = left < length ? static_cast<int>(left) : length;
    }
#pragma unroll 1
    do {
      call_at(point, body, rest...);
      point[Cut::along] += tiled ? 1 : 0;
      point[along] += tiled ? 0 : 1;
    } while (--run > 0);
  }
}

/// The same in a grid with a block for each tile.
template <class D, class Body, class... Rest>
__device__ void tile_share(const Tiles<D>& cut, const Body& body, Rest&... rest) {
  Point<D::rank> point = cut.tiles.template locate<CudaMemory::Layout>(blockIdx.x, 1);
#pragma unroll 1
  for (unsigned run = Tiles<D>::enter(cut.box, point, threadIdx.x); run > 0; --run) {
    call_at(point, body, rest...);
    ++point[Tiles<D>::along];
  }
}

/// Calls `body(member, rest...)` for the share of the domain that falls to `thread`, which numbers
/// the grid's warps in any order. A team's context starts as `context`.
template <Blocks, Linear D, class Body, class... Rest>
__device__ void for_share(D domain, Index thread, TeamContext, const Body& body, Rest&... rest) {
#pragma unroll 1
  for (Index k = thread; k < domain.count; k += threads_in_grid()) body(domain.first + k, rest...);
}

template <Blocks, OfPoints D, class Body, class... Rest>
__device__ void for_share(const D& box, Index thread, TeamContext, const Body& body,
                          Rest&... rest) {
  for_points<Tiling::never>(box, thread, body, rest...);
}

template <Blocks blocks, class Body, class... Rest>
__device__ void for_share(RowTeams teams, Index thread, TeamContext context, const Body& body,
                          Rest&... rest) {
  context.may_leave = blocks == Blocks::fitted;
  const auto run_teams = [&](int bits) {
    const Lanes lanes(thread_in_block() & ((1 << bits) - 1), 1 << bits);
#pragma unroll 1
    for (Index i = thread >> bits; i < teams.count; i += threads_in_grid() >> bits)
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

template <Blocks blocks>
__device__ bool has_global_scratch(const Teams& teams) {
  return blocks == Blocks::fitted && teams.scratch_bytes > dynamic_shared_bytes();
}

/// A thread's place among Teams: its team's slot in the block, its lane, and the team's indices.
struct TeamPlacement {
  int slot, lane;
  Index first, stride;
};

/// A thread with no team gets no index. Teams that need no shared memory are placed without
/// division, which on an H100 saves a fused step 0.3 us.
template <Blocks blocks>
__device__ TeamPlacement placement_of(const Teams& teams, const TeamLayout& layout, Index thread) {
  if (blocks == Blocks::fitted && layout.wide())
    return {0, thread_in_block(), blockIdx.x, gridDim.x};
  if (layout.bytes == 0) {
    const int bits = __ffs(layout.lanes) - 1;
    return {0, thread_in_block() & (layout.lanes - 1), thread >> bits, threads_in_grid() >> bits};
  }
  const int per_block = layout.per_block(threads_in_block(), dynamic_shared_bytes());
  const int slot = thread_in_block() / layout.lanes;
  return {slot, thread_in_block() - slot * layout.lanes,
          slot < per_block ? Index{blockIdx.x} * per_block + slot : teams.count,
          Index{gridDim.x} * per_block};
}

/// The counters of the barriers of a fused block's wide teams, which start at 0.
__device__ inline unsigned* team_arrivals() {
  __shared__ unsigned arrivals[max_block_threads / warp_size];
  return arrivals;
}

/// The body is compiled for each kind of scratch memory, so that its loads know which it is.
template <Blocks blocks, class Body, class... Rest>
__device__ void for_share(const Teams& teams, Index thread, TeamContext context, const Body& body,
                          Rest&... rest) {
  extern __shared__ __align__(scratch_alignment) std::byte refrain_team_memory[];
  context.may_leave = blocks == Blocks::fitted;
  context.vector_bits = __ffs(teams.vector_length) - 1;
  const auto run_teams = [&](const TeamPlacement& placement, const Lanes& lanes,
                             std::byte* scratch) {
    context.scratch = {scratch, teams.scratch_bytes};
#pragma unroll 1
    for (Index i = placement.first; i < teams.count; i += placement.stride) {
      body(Team(i, lanes, context), rest...);
      context.settle(placement.lane);
      if (teams.scratch_bytes > 0) lanes.barrier();  // the next team takes over the scratch
    }
  };
  const TeamLayout layout(teams, threads_in_block());
  if (has_global_scratch<blocks>(teams)) {
    const TeamPlacement placement{0, thread_in_block(),
                                  thread_in_block() < layout.lanes ? blockIdx.x : teams.count,
                                  gridDim.x};
    return run_teams(placement,
                     Lanes(placement.lane, layout.lanes, {layout.wide(), refrain_team_memory}),
                     context.alarm.spare + blockIdx.x * teams.scratch_bytes);
  }
  const TeamPlacement placement = placement_of<blocks>(teams, layout, thread);
  std::byte* memory = refrain_team_memory + placement.slot * layout.bytes;
  TeamSync sync{layout.wide(), memory + teams.scratch_bytes};
  if constexpr (blocks != Blocks::fitted) {
    sync.barrier = placement.slot + 1;
    if (context.alarm.expects_checks) sync.arrivals = team_arrivals() + placement.slot;
  }
  run_teams(placement, Lanes(placement.lane, layout.lanes, sync), memory);
}

/// The partial result of this thread's warp, which is in its lane 0.
template <Blocks blocks, class D, class R, class Body, class... Extra>
__device__ typename R::value_type reduce_share(const D& domain, Index thread, TeamContext context,
                                               const R& reducer, const Body& body,
                                               const Extra&... extra) {
  if constexpr (std::same_as<D, Teams>) {
    LanePartial<typename R::value_type> lane(reducer.identity());
    context.of_kernel = lane;
    for_share<blocks>(domain, thread, context, body, extra..., lane.partial);
    const TeamLayout layout(domain, threads_in_block());
    return join_warp(reducer, lane.of_lane(layout.wide() ? thread_in_block() % layout.lanes
                                                         : thread_in_block() & (layout.lanes - 1)));
  } else {
    typename R::value_type partial = reducer.identity();
    for_share<blocks>(domain, thread, context, body, extra..., partial);
    if constexpr (std::same_as<D, RowTeams>)
      if (domain.lanes > 1) return join_warp(reducer, partial, 1 << lanes_log2(domain.lanes));
    // A batch keeps a multiprocessor so busy that the number of shuffles counts, and not their
    // time.
    if constexpr (blocks == Blocks::batched && ArrayOfSums<typename R::value_type>)
      return join_array(partial);
    else
      return join_warp(reducer, partial);
  }
}

// A thread's share of each kind of step, in a kernel of its own and in a fused one alike.

/// The State as a step's thread has it. A copy costs only the fields that are used, unless the body
/// indexes an array in it: the whole then goes to the thread's stack. Light bodies gain most from
/// a copy, as their stores would otherwise make them load the State again.
template <class State, class Step>
using Seen = std::conditional_t<(sizeof(State) > (Step::outline.cost == Cost::light ? 1024 : 256)),
                                const State&, const State>;

template <Blocks blocks, class P, class Body, class State>
__device__ void step_share(const ForStep<P, Body>& step, const Bound<P>& domain, Index thread,
                           const Alarm& alarm, [[maybe_unused]] const State& state) {
  const auto share = [&](const auto&... seen) {
    if constexpr (OfPoints<Bound<P>> && blocks != Blocks::fitted)
      for_points<Tiling::if_it_suits>(domain, thread, step.body, seen...);
    else
      for_share<blocks>(domain, thread, {.alarm = alarm}, step.body, seen...);
  };
  if constexpr (takes_state<Team, ForStep<P, Body>, State>)
    share(state);
  else
    share();
}

/// It gives the partial result of this thread's warp, which is in its lane 0.
template <Blocks blocks, class P, class R, class Body, class Update, class State>
__device__ typename R::value_type step_share(const ReduceStep<P, R, Body, Update>& step,
                                             const Bound<P>& domain, Index thread,
                                             const Alarm& alarm,
                                             [[maybe_unused]] const State& state) {
  if constexpr (takes_state<Team, ReduceStep<P, R, Body, Update>, State>)
    return reduce_share<blocks>(domain, thread, {.alarm = alarm}, step.reducer, step.body, state);
  else
    return reduce_share<blocks>(domain, thread, {.alarm = alarm}, step.reducer, step.body);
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
