#pragma once

#include <algorithm>
#include <concepts>
#include <span>
#include <type_traits>

#include <refrain/algorithms/swarm/detail/exchange.hpp>
#include <refrain/algorithms/swarm/detail/kernels.hpp>
#include <refrain/algorithms/swarm/detail/state.hpp>
#include <refrain/algorithms/swarm/objective.hpp>
#include <refrain/core/program/monitor.hpp>
#include <refrain/core/program/program.hpp>

namespace refrain {

/// @cond
template <>
inline constexpr bool detail::is_report<SwarmReport> = true;
/// @endcond

/// A particle swarm optimiser, which minimises a function over a box. The whole run stays on the
/// space. It holds three values for each particle and dimension, and `ask` adds a fourth.
///
/// An objective is copied, and called for many particles at once. A NaN or an infinity from it
/// marks a failed evaluation, which is counted and never wins.
///
/// On a space with several ranks each has a share of the particles, and all get the same result.
template <ExecutionSpace Space, std::floating_point T = double>
class ParticleSwarm {
  static_assert(std::same_as<T, double> || std::same_as<T, float>,
                "a ParticleSwarm works in double or float");
  using Memory = typename Space::Memory;

 public:
  /// The type of a coordinate, and of the objective's value.
  using value_type = T;

  /// Allocates the swarm, and waits. Throws if an option is out of range.
  ParticleSwarm(const Space& space, const SwarmOptions<T>& options)
      : ParticleSwarm(detail::collectively(space, [&] {
          detail::will_wait(space.queue(), detail::swarm::name,
                            "allocates its particles; make it beforehand");
          detail::swarm::check_options(options);
          return ParticleSwarm(space, options, State(agreed(space, options.stop)));
        })) {}

  /// A swarm can be moved but not copied, since copies would share the particles.
  ParticleSwarm(const ParticleSwarm&) = delete;
  ParticleSwarm& operator=(const ParticleSwarm&) = delete;
  ParticleSwarm(ParticleSwarm&&) noexcept = default;
  ParticleSwarm& operator=(ParticleSwarm&&) noexcept = default;
  ~ParticleSwarm() = default;

  /// Minimises the objective from a fresh start, and waits. It allocates no Views.
  template <Objective<T, Space> F>
  SwarmResult<T> minimize(const F& objective, const Monitor<SwarmProgress>& monitor = {}) {
    will_wait("waits in minimize; call enqueue, and result afterwards");
    return together([&, this] { return run_from(first_, record_rounds(objective), monitor); });
  }

  /// Continues the last run under new stopping rules, and waits.
  ///
  /// It goes on as if it had never stopped, unless the objective now gives the best position
  /// another value: then each particle's best is evaluated again first. The new rules' iterations
  /// count from here; so does a stall window that is already full or has a new tolerance. Throws if
  /// there is no run to continue.
  template <Objective<T, Space> F>
  SwarmResult<T> resume(const F& objective, const SwarmStop& stop,
                        const Monitor<SwarmProgress>& monitor = {}) {
    will_wait("waits in resume; call it outside the recording");
    return together([&, this] {
      State s = state_.detail_peek();
      detail::swarm::check_resumable(s);
      s.follow(agreed(space_, stop));
      s.begin_review();
      state_.set(s);
      using Callee = std::decay_t<F>;
      run(space_, state_,
          detail::swarm::review<by_team<Callee>>(
              swarm_, formation(by_team<Callee>),
              detail::swarm::callable<Memory, Callee>(objective)));
      return run_from(state_.detail_peek(), record_rounds(objective), monitor);
    });
  }

  /// Queues a run from the start. It can be recorded, and the recording may outlive the swarm.
  /// If it finds no finite value, the next wait for results throws, unless that is `result` or a
  /// read of the `report`.
  template <Objective<T, Space> F>
  void enqueue(const F& objective) {
    detail::swarm::check_history_fits(first_.iterations_left(), history_.longest_slice());
    unread_.watch(detail::swarm::describe_unread, report_.detail_address());
    const Recording rounds = together([&, this] { return record_rounds(objective); });
    State s = first_;
    s.enqueue();
    state_.set(s);
    rounds.launch();
  }

  /// Waits, and gives the best so far. Throws if nothing has been evaluated.
  SwarmResult<T> result() const {
    will_wait("waits in result; call it afterwards or in a host_task");
    const State s = state_.detail_peek();
    if (s.enqueued() && s.status() == SwarmStatus::no_finite_value) unread_.take();
    return result_at(s);
  }

  /// Waits, and gives the positions to evaluate next, a row for each of this rank's particles. It
  /// goes on from where the swarm is, even past a stopping rule, and gives the same rows until
  /// `tell`. The next round overwrites them.
  View<const T**, Host> ask() {
    will_wait("waits in ask; call it outside the recording, or in a host_task");
    together([&, this] {
      allocate_for_asking();
      State s = state_.detail_peek();
      if (s.round_due()) s = first_;
      if (!s.asked()) {
        history_.keep(s);
        s.ask();
        state_.set(s);
        run(space_, state_,
            sequence(exchange_.exchange_guides(swarm_),
                     for_step("ask", formation(true).teams(swarm_.count),
                              detail::swarm::Ask<Particles, Memory>{swarm_, asked_})));
      }
      deep_copy(space_, asked_on_host_, asked_);
    });
    return asked_on_host_;
  }

  /// Takes the value at each row of the last `ask`, and waits. The status is `running` until a
  /// stopping rule is met. Throws, and changes nothing, unless there is a value for each row.
  SwarmProgress tell(std::span<const T> values) {
    will_wait("waits in tell; call it outside the recording, or in a host_task");
    return together([&, this] {
      detail::swarm::check_told(state_.detail_peek(), swarm_.count, std::ssize(values));
      deep_copy(space_, told_, View<const T*, Host>(values.data(), values.size()));
      run(space_, state_, sequence(detail::swarm::tell(swarm_, told_), publish()));
      return report_.detail_peek().last;
    });
  }

  /// The last progress and the running totals, for kernels or the host to read. `set({})` clears
  /// it. No wait throws for a failure that the host has read here.
  Scalar<SwarmReport, Memory> report() const { return report_; }
  /// Stops waits from throwing for this swarm's failures, as your kernels handle them.
  void tolerate_failures() { unread_.waive(); }
  /// The best position as of the last `report`, for kernels to read.
  View<const T*, Memory> best_position() const { return position_; }

  /// How a run with this objective goes on this space, and why.
  template <Objective<T, Space> F>
  Plan plan(const F& objective) const {
    return refrain::plan(space_, state_, program<std::decay_t<F>>(objective));
  }

 private:
  using State = detail::swarm::State;
  using RankExchange = detail::swarm::RankExchange<Space, T>;
  using Particles = typename RankExchange::Particles;
  template <class F>
  static constexpr bool by_team = detail::TeamObjective<F, T, Space>;

  /// This rank's part of construction.
  ParticleSwarm(const Space& space, const SwarmOptions<T>& options, const State& first)
      : space_(space),
        particles_(options.particles),
        team_size_(options.lanes),
        first_(first),
        history_(space, options.history, options.stop.max_iterations),
        exchange_(space, options),
        swarm_(
            detail::swarm::make_particles(space, options, history_.buffer(), exchange_.others())),
        state_(space, "swarm", first_),
        report_(space, "swarm report"),
        unread_(space, detail::swarm::name),
        position_(space, "swarm best position", swarm_.dimensions) {
    detail::require_same(space, detail::swarm::name, "options", options.lower, options.upper,
                         options.guess, options.particles, options.seed, options.topology,
                         options.history, options.inertia, options.cognitive, options.social,
                         options.max_velocity);
  }

  template <class Work>
  auto together(const Work& work) const {
    return detail::collectively(space_, work);
  }

  void will_wait(std::string_view why) const {
    detail::will_wait(space_.queue(), detail::swarm::name, why);
  }

  /// The stopping rules in the precision of `T`. Throws unless all ranks have the same.
  static SwarmStop agreed(const Space& space, const SwarmStop& stop) {
    detail::require_same(space, detail::swarm::name, "stopping rules", stop.max_iterations,
                         stop.target, stop.stall_window, stop.stall_tolerance);
    return detail::swarm::in_precision<T>(stop);
  }

  /// It depends on the whole swarm's size, not this rank's part, so that a team's sums round alike
  /// on any number of ranks.
  detail::swarm::Formation formation(bool team_objective) const {
    return detail::swarm::choose_formation(detail::capacity_of(space_),
                                           static_cast<int>(particles_), swarm_.dimensions,
                                           team_size_, team_objective);
  }

  auto publish() const {
    return sequence(exchange_.broadcast_leader(swarm_),
                    for_step("publish", swarm_.dimensions,
                             detail::swarm::Publish<Particles, Memory>{
                                 swarm_, position_, report_, unread_.cell(), particles_}));
  }

  template <class F>
  auto program(const F& objective) const {
    return sequence(detail::swarm::rounds<by_team<F>>(swarm_, exchange_.exchange_guides(swarm_),
                                                      formation(by_team<F>),
                                                      detail::swarm::callable<Memory>(objective)),
                    publish());
  }

  template <class F>
  Recording record_rounds(const F& objective) const {
    return detail::record_part(
        space_, "swarm", [&, this] { run(space_, state_, program<std::decay_t<F>>(objective)); });
  }

  SwarmResult<T> run_from(State s, const Recording& rounds, const Monitor<SwarmProgress>& monitor) {
    detail::Watch watch(space_, detail::swarm::name, monitor);
    const auto launch = [&, this] {
      state_.set(s);
      rounds.launch();
      s = state_.detail_peek();
    };
    Index until_look = watch.every();
    do {
      const Index slice = std::min(until_look, history_.longest_slice());
      history_.keep(s);
      s.begin_slice(slice);
      launch();
      until_look -= slice;
      if (until_look > 0 || s.status() != SwarmStatus::running) continue;
      const bool go_on = watch.look(s.progress(particles_));
      detail::swarm::check_undisturbed(s, state_.detail_peek());
      until_look = watch.every();
      if (!go_on) {
        s.cancel();
        launch();
      }
    } while (s.status() == SwarmStatus::running);
    return result_at(s);
  }

  SwarmResult<T> result_at(const State& s) const {
    detail::swarm::check_has_result(s);
    return detail::swarm::result_of(s.progress(particles_), detail::download(space_, position_),
                                    history_.values(s));
  }

  void allocate_for_asking() {
    if (can_ask_) return;
    asked_ = {space_, "swarm asked", swarm_.count, swarm_.dimensions};
    asked_on_host_ = create_mirror_view(asked_);
    told_ = {space_, "swarm told", swarm_.count};
    can_ask_ = true;
  }

  Space space_;
  Index particles_;
  int team_size_;
  State first_;
  detail::swarm::History<T, Space> history_;
  RankExchange exchange_;
  Particles swarm_;
  Scalar<State, Memory> state_;
  Scalar<SwarmReport, Memory> report_;
  detail::UnreadFailure<SwarmProgress, Memory> unread_;
  View<T*, Memory> position_;
  View<T**, Memory, LayoutRight> asked_;
  View<T**, Host> asked_on_host_;
  View<T*, Memory> told_;
  bool can_ask_ = false;
};

}  // namespace refrain
