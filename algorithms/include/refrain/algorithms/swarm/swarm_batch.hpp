#pragma once

#include <algorithm>
#include <concepts>
#include <type_traits>
#include <vector>

#include <refrain/algorithms/swarm/detail/batch_kernels.hpp>
#include <refrain/algorithms/swarm/particle_swarm.hpp>

namespace refrain {

/// An Objective, or one that takes its problem's number last: `f(x, k)` or `f(team, x, k)`.
template <class F, class T, class Space>
concept BatchObjective = Objective<F, T, Space> || detail::swarm::NumberedObjective<F, T, Space>;

/// A batch of independent particle swarms with the same options, each of which stops by itself.
/// Swarm k has the random draws of a ParticleSwarm with the seed `options.seed + k`.
template <ExecutionSpace Space, std::floating_point T = double>
class SwarmBatch {
  static_assert(std::same_as<T, double> || std::same_as<T, float>,
                "a SwarmBatch works in double or float");
  static_assert(!detail::Distributed<Space>,
                "a batch of swarms belongs to one rank: make it on space.local()");
  using Memory = typename Space::Memory;

 public:
  /// The type of a coordinate, and of the objective's value.
  using value_type = T;

  /// Allocates the swarms, and waits. Throws if an option is out of range.
  SwarmBatch(const Space& space, Index count, const SwarmOptions<T>& options)
      : space_(space),
        team_size_(options.lanes),
        first_(first_state(space, count, options)),
        swarms_(space, count, options),
        states_(space, without_zeroing, "swarms", count),
        positions_(space, "swarms' best positions", count, std::ssize(options.lower)) {}

  /// A batch can be moved but not copied, since copies would share the particles.
  SwarmBatch(const SwarmBatch&) = delete;
  SwarmBatch& operator=(const SwarmBatch&) = delete;
  SwarmBatch(SwarmBatch&&) noexcept = default;
  SwarmBatch& operator=(SwarmBatch&&) noexcept = default;
  ~SwarmBatch() = default;

  /// Runs each swarm from a fresh start, waits, and gives their results in order.
  template <BatchObjective<T, Space> F>
  std::vector<SwarmResult<T>> minimize(const F& objective) {
    detail::will_wait(space_.queue(), name, "waits in minimize; call it outside the recording");
    deep_copy(space_, states_, first_);
    run_batch(space_, states_, program<std::decay_t<F>>(objective));
    parallel_for(space_, "publish", MDRange<2, LayoutRight>(states_.size(), positions_.extent(1)),
                 detail::swarm::PublishBest<T, Memory>{swarms_, states_, positions_});
    return results();
  }

  /// How they are run with this objective on this space, and why.
  template <BatchObjective<T, Space> F>
  Plan plan(const F& objective) const {
    return refrain::plan(space_, states_, program<std::decay_t<F>>(objective));
  }

 private:
  using State = detail::swarm::BatchState;
  static constexpr std::string_view name = "SwarmBatch";

  static State first_state(const Space& space, Index count, const SwarmOptions<T>& options) {
    detail::will_wait(space.queue(), name, "allocates its particles; make it beforehand");
    detail::swarm::check_options(options);
    detail::in_range(name, {}, "the number of swarms of this size", count, 0,
                     detail::swarm::most_particles / options.particles);
    State first{detail::swarm::State(detail::swarm::in_precision<T>(options.stop)), {}};
    first.begin_slice(first.iterations_left());
    return first;
  }

  template <class F>
  auto program(const F& objective) const {
    namespace swarm = detail::swarm;
    using Round = swarm::RoundOfProblem<T, Space, F>;
    const int particles = swarms_.first.count;
    const swarm::Formation formation =
        swarm::choose_batch_formation(detail::capacity_of(space_), states_.size(), particles,
                                      swarms_.first.dimensions, team_size_, Round::by_team);
    return repeat_while(
        swarm::RoundDue{},
        reduce_step("move and evaluate", formation.teams(particles), swarm::FindLeader{},
                    Round{swarms_, swarm::callable<Memory>(objective), formation.group},
                    swarm::EndRound{}));
  }

  std::vector<SwarmResult<T>> results() const {
    const std::vector<State> states = detail::download(space_, states_);
    const auto positions = create_mirror_view_and_copy(space_, positions_);
    const auto histories = create_mirror_view_and_copy(space_, swarms_.histories);
    std::vector<SwarmResult<T>> all;
    all.reserve(states.size());
    for (const State& s : states) {
      const auto row = [&](const auto& table, Index length) {
        const T* const start = table.data() + s.problem * table.extent(1);
        return std::vector<T>(start, start + std::min(length, table.extent(1)));
      };
      all.push_back(detail::swarm::result_of(s.progress(swarms_.first.count),
                                             row(positions, positions.extent(1)),
                                             row(histories, s.round())));
    }
    return all;
  }

  Space space_;
  int team_size_;
  State first_;
  detail::swarm::Swarms<T, Memory> swarms_;
  View<State*, Memory> states_;
  View<T**, Memory, LayoutRight> positions_;
};

}  // namespace refrain
