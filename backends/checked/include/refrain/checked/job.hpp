#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <refrain/checked/reducer_probe.hpp>
#include <refrain/checked/team_scheduler.hpp>
#include <refrain/core/backend/detail/queue.hpp>

namespace refrain::detail::checked {

/// A stretch of a shuffled order of the numbers below `modulus`.
struct Stretch {
  Index first, count, step, modulus;

  template <class Visit>
  void for_each(TeamScheduler& scheduler, const Visit& visit) const {
    const Stretch own = *this;
    for (Index k = 0, at = own.first; k < own.count; ++k) {
      scheduler.begin_unit(at);
      visit(at);
      at -= at < own.modulus - own.step ? -own.step : own.modulus - own.step;
    }
  }
};

/// A type-erased kernel that is waiting to run. It is cut into units, which a correct one can run
/// in any order, and more than once.
class Job : Immovable {
 public:
  struct Outline {
    std::string label;
    Index units = 0;
    /// The lanes that a team asks for in all, or 0 without teams; and those of each thread.
    int lanes = 0, vector_length = 1;
    Index scratch_bytes = 0;
    /// Where its total goes in the space's memory, or null.
    void* result = nullptr;
    ElementType total_type = {};
    /// Whether its body can be checked against its reducer, and in how many of the first units.
    bool can_probe = false;
    Index probed_units = 0;
    /// Whether a host address among its captures is the user's own: a lambda of nvcc's holds one.
    bool plain_captures = true;
  };

  /// What a run is for: the only one, the first of several, a replay, or a probe of the reducer.
  /// All but `only` keep `digest`.
  enum class Purpose : std::uint8_t { only, first, again, probe };

  explicit Job(Outline what) : outline(std::move(what)) {}
  virtual ~Job() = default;

  /// All that the user's code was given.
  virtual std::span<std::byte> captures() = 0;
  /// The allocations and labels that those keep alive.
  std::vector<const Resource*> resources() const {
    DeferredCounts counts;
    DeferredCounts* const outer = DeferredCounts::open(&counts);
    copy_captures();
    DeferredCounts::open(outer);
    return counts.known();
  }

  /// Begins a run.
  virtual void start(Purpose) {}
  virtual void run(const Stretch& stretch, TeamScheduler& scheduler) = 0;
  virtual std::span<const std::byte> total() const { return {}; }
  /// A hash of what the units gave to the total, which their order does not change.
  virtual std::uint64_t digest() const { return 0; }

  Outline outline;
  /// What the last probe found.
  Disagreements disagreements;

 private:
  /// Copies the captures, and drops the copy.
  virtual void copy_captures() const = 0;
};

std::uint64_t hash_value(Index unit, std::span<const std::byte> value, ValueBits bits);

/// Queues a job on a Checked space's queue.
void enqueue(Queue& queue, std::unique_ptr<Job> job);
/// Queues the check that these jobs are independent, which leaves no trace of them. They may
/// share their program's `state`, as every backend then runs them in order.
/// Without a `state` they are the two parts of a batch.
void enqueue_independence_check(Queue& queue, std::vector<std::unique_ptr<Job>> jobs,
                                const void* state);

}  // namespace refrain::detail::checked
