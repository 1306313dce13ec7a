#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <refrain/algorithms/swarm/minimize.hpp>
#include <refrain/core/base/reducers.hpp>
#include <refrain/core/view/copy.hpp>

namespace refrain::detail::swarm {

/// Stands for every value that is not finite, and loses to every one that is.
inline constexpr double no_value = highest<double>;

/// The best position of one particle, and its value.
struct Best {
  double value = no_value;
  /// Twice the particle's number, plus the slot that holds the position.
  std::uint32_t place = highest<std::uint32_t>;

  REFRAIN_FUNCTION int particle() const { return static_cast<int>(place / 2); }
  REFRAIN_FUNCTION int slot() const { return static_cast<int>(place % 2); }
  bool operator==(const Best&) const = default;
};

/// Ties go to the lowest particle.
REFRAIN_FUNCTION inline Best better(const Best& a, const Best& b) {
  return b.value < a.value || (b.value == a.value && b.place < a.place) ? b : a;
}

/// What a round of evaluations comes to. It is 16 bytes, as every word adds to a GPU's reduction.
struct alignas(16) RoundResult {
  double value;
  std::uint32_t place;
  std::uint32_t failures;
};

/// Finds the leader, and counts the failures.
struct FindLeader {
  using value_type = RoundResult;

  REFRAIN_FUNCTION static RoundResult identity() { return {Best{}.value, Best{}.place, 0}; }
  REFRAIN_FUNCTION static RoundResult join(const RoundResult& a, const RoundResult& b) {
    const Best leader = better({a.value, a.place}, {b.value, b.place});
    return {leader.value, leader.place, a.failures + b.failures};
  }
};

/// Whose best positions are being evaluated again.
enum class Review : std::uint8_t { none, leader, all };

/// The leader and the stopping rules. Round 0 evaluates the scattered swarm, and round k follows
/// its k-th move. A run is one or more slices of rounds, between which the host may look at it.
class State {
 public:
  State() = default;
  /// The start of a run. Throws if a rule is out of range.
  explicit State(const SwarmStop& stop) { follow(stop); }

  /// Takes new rules, whose iterations count from here. So does a stall window that is already
  /// full, or has a new tolerance. Throws if a rule is out of range.
  void follow(const SwarmStop& stop);
  /// Prepares a review, which tests whether the objective still gives the leader the same value.
  void begin_review();
  /// Readies a slice of at most this many iterations.
  void begin_slice(Index most);
  /// Readies the whole run as one slice, for whose end the host does not wait.
  void enqueue();
  /// Readies a slice of one round, whose values the host will tell.
  void ask();
  /// Readies a slice of no rounds, which reports the run as cancelled.
  void cancel() { cancelled_ = true; }

  bool asked() const { return asked_; }
  Index iterations_left() const { return limit_ - moves(); }
  bool operator==(const State&) const = default;

  /// Whether the next round is under way. After a program, that means an objective threw in it.
  REFRAIN_FUNCTION bool round_due() const { return round_due_; }
  /// The number of the next round.
  REFRAIN_FUNCTION Index round() const { return rounds_; }
  REFRAIN_FUNCTION Index iterations() const { return rounds_ - 1; }
  /// The iterations that came before this slice.
  REFRAIN_FUNCTION Index slice_start() const { return slice_start_; }
  REFRAIN_FUNCTION const Best& leader() const { return leader_; }
  REFRAIN_FUNCTION bool enqueued() const { return enqueued_; }
  REFRAIN_FUNCTION bool reviewing() const { return review_ != Review::none; }
  /// Whether the review is of this particle.
  REFRAIN_FUNCTION bool reviews(int particle) const {
    return review_ != Review::leader || particle == leader_.particle();
  }

  /// Ends a round.
  REFRAIN_FUNCTION void count(const RoundResult& outcome) {
    leader_ = {outcome.value, outcome.place};
    failures_ += outcome.failures;
    ++rounds_;
    if (outcome.value < mark_ - stall_tolerance_) {
      mark_ = outcome.value;
      marked_at_ = iterations();
    }
    asked_ = false;
    round_due_ = goes_on();
  }

  /// Ends a review, and if the leader's value has changed, asks for one of all.
  REFRAIN_FUNCTION void end_review(const RoundResult& outcome) {
    if (review_ == Review::all) {
      leader_ = {outcome.value, outcome.place};
      failures_ += outcome.failures;
      ++reviews_;
      mark_ = outcome.value;
      marked_at_ = iterations();
    }
    const bool changed = review_ == Review::leader && outcome.value != leader_.value;
    review_ = changed ? Review::all : Review::none;
    round_due_ = changed;
  }

  REFRAIN_FUNCTION SwarmStatus status() const {
    if (cancelled_) return SwarmStatus::cancelled;
    if (on_target()) return SwarmStatus::target_reached;
    if (!stalled() && iterations() < limit_) return SwarmStatus::running;
    if (leader_.value == no_value) return SwarmStatus::no_finite_value;
    return stalled() ? SwarmStatus::stalled : SwarmStatus::iteration_limit;
  }

  REFRAIN_FUNCTION SwarmProgress progress(Index particles) const {
    return {status(), leader_.value, iterations(), (rounds_ + reviews_) * particles, failures_};
  }

 private:
  Index moves() const { return rounds_ > 0 ? iterations() : 0; }
  REFRAIN_FUNCTION bool goes_on() const {
    return iterations() < slice_end_ && !on_target() && !stalled();
  }
  REFRAIN_FUNCTION bool on_target() const { return leader_.value <= target_; }
  REFRAIN_FUNCTION bool stalled() const { return iterations() - marked_at_ >= stall_window_; }

  Best leader_;
  Index rounds_ = 0, failures_ = 0;
  /// The best value when the stall window last opened, and the iteration then.
  double mark_ = no_value;
  Index marked_at_ = 0;
  double target_ = lowest<double>, stall_tolerance_ = 0;
  Index stall_window_ = highest<Index>, limit_ = 0;
  Index slice_start_ = 0, slice_end_ = 0;
  /// How often all bests were evaluated again.
  int reviews_ = 0;
  Review review_ = Review::none;
  bool round_due_ = false, asked_ = false, cancelled_ = false, enqueued_ = false;
};

/// Rounds the target to `T`, so that a target of 0.1 is met by 0.1f.
template <class T>
SwarmStop in_precision(SwarmStop stop) {
  if (stop.target && std::fabs(*stop.target) <= std::numeric_limits<T>::max())
    stop.target = static_cast<T>(*stop.target);
  return stop;
}

template <class T>
SwarmResult<T> result_of(const SwarmProgress& progress, std::vector<T> position,
                         std::vector<T> history) {
  return {.status = progress.status,
          .value = static_cast<T>(progress.value),
          .position = std::move(position),
          .iterations = progress.iterations,
          .evaluations = progress.evaluations,
          .failed_evaluations = progress.failed_evaluations,
          .history = std::move(history)};
}

/// The best value after each iteration. A slice writes to a buffer in the space's memory, and the
/// host keeps those of earlier slices, so a run's length is not bound by the buffer's.
template <class T, class Space>
class History {
 public:
  using Buffer = View<T*, typename Space::Memory>;

  /// Keeps nothing unless `wanted`. Up to a limit, the buffer holds a run of `iterations`.
  History(const Space& space, bool wanted, Index iterations) : space_(space) {
    if (wanted)
      buffer_ = Buffer(space, "swarm history", std::clamp<Index>(iterations, 1024, 1'000'000) + 1);
  }

  const Buffer& buffer() const { return buffer_; }
  /// The most iterations of one slice.
  Index longest_slice() const { return buffer_.size() > 0 ? buffer_.size() - 1 : highest<Index>; }

  /// Empties the buffer for the slice that follows `s`.
  void keep(const State& s) { extend(earlier_, s); }

  /// All the values up to `s`, which is the State that the last slice left.
  std::vector<T> values(const State& s) const {
    std::vector<T> all = earlier_;
    extend(all, s);
    return all;
  }

 private:
  void extend(std::vector<T>& all, const State& s) const {
    if (buffer_.size() == 0 || s.round() == 0 || s.asked()) return;  // nothing is in the buffer
    const Index count = s.round() - s.slice_start();
    all.resize(s.round());
    deep_copy(space_, View<T*, Host>(all.data() + s.slice_start(), count),
              Buffer(buffer_.data(), count));
  }

  Space space_;
  Buffer buffer_;
  std::vector<T> earlier_;
};

// What a ParticleSwarm refuses. Each of these throws, or does nothing.

inline constexpr std::string_view name = "ParticleSwarm";
/// Both are counted in 32 bits, with room for a team's stride and a particle's three rows.
inline constexpr int most_particles = 2'000'000'000, most_dimensions = 1'000'000'000;

/// Checks all the options but the stopping rules. `T` is double or float.
template <class T>
void check_options(const SwarmOptions<T>& options);

void check_stop(const SwarmStop& stop);
/// An enqueued run is a single slice, so its history must fit the buffer.
void check_history_fits(Index iterations, Index longest_slice);
void check_has_result(const State& s);
void check_resumable(const State& s);
void check_told(const State& s, Index particles, Index values);
/// The monitor must have left the swarm alone.
void check_undisturbed(const State& before, const State& after);

/// The error for an enqueued run that found no finite value, when nobody has asked.
std::string describe_unread(const SwarmProgress& progress);

}  // namespace refrain::detail::swarm
