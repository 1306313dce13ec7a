#include <algorithm>
#include <deque>
#include <exception>
#include <limits>
#include <optional>
#include <vector>

#include <refrain/checked/job.hpp>
#include <refrain/checked/team_scheduler.hpp>

#include "faults.hpp"
#include "fiber.hpp"
#include "replay/lane_watches.hpp"

namespace refrain::detail::checked {
namespace {

/// Unwinds a lane that waits for one that has failed.
struct Abandoned {};

/// Scratch up to this size is watched in every team, and other memory in the first few.
constexpr Index most_watched_scratch = Index{1} << 18;

}  // namespace

class TeamScheduler::Turns {
 public:
  Turns(TeamScheduler& scheduler, int vector_length, Index scratch_bytes, Schedule schedule,
        std::span<const std::shared_ptr<Block>> blocks, const AtomicLog& atomics)
      : scratch(static_cast<std::size_t>(scratch_bytes)),
        here_(scheduler.here_),
        schedule_(schedule),
        vector_length_(vector_length) {
    const int size = scheduler.size();
    if (schedule.detects_races && size > 1) {
      watch(scratch, nullptr, atomics, size, scratch_bytes <= most_watched_scratch);
      for (const auto& block : blocks) watch(block->bytes(), block.get(), atomics, size, false);
      repeats_.emplace(scheduler, vector_length, atomics);
    }
    for (int lane = 0; size > 1 && lane < size; ++lane)
      lanes_.emplace_back([this, lane] { serve(lane); });
  }

  void run(FunctionRef<void(int)> work) {
    std::ranges::fill(scratch, schedule_.other_poison ? std::byte{0xF5} : poison);
    if (lanes_.empty()) return work(0);
    work_ = &work;
    if (repeats_) repeats_->start_team();
    try {
      do take_a_turn_each();
      while (complete_collective(0, lanes_.size()));
    } catch (...) {
      failure_ = std::current_exception();
    }
    if (failure_) abandon();
  }

  void synchronise(int number, const Collective& collective) {
    Lane& lane = lanes_[number];
    lane.collective = &collective;
    across_stacks([&] { lane.fiber.yield(); });
    lane.collective = nullptr;
    if (failure_) throw Abandoned{};
  }

  std::vector<std::byte> scratch;

 private:
  struct Lane {
    explicit Lane(std::function<void()> body) : fiber(std::move(body)) {}
    Fiber fiber;
    /// The collective that it waits at, or null when it is between teams.
    const Collective* collective = nullptr;
    Level level = Level::team;
  };

  [[noreturn]] void serve(int lane) {
    for (;; lanes_[lane].fiber.yield()) {
      try {
        if (schedule_.scrubbed) scrub_stack();
        catching_faults([&] { (*work_)(lane); });
      } catch (...) {
        if (!failure_) failure_ = std::current_exception();
      }
    }
  }

  void watch(Bytes memory, const Block* block, const AtomicLog& atomics, int size,
             bool throughout) {
    constexpr Index bytes_to_compare = 1 << 21;
    const Index turns =
        std::clamp<Index>(bytes_to_compare / (std::ssize(memory) + 1), 8, Index{16} * size);
    of_threads_.emplace_back(memory, block, true, atomics,
                             throughout ? std::numeric_limits<Index>::max() : turns);
    if (vector_length_ > 1)
      of_lanes_.emplace_back(memory, block, false, atomics,
                             turns * static_cast<Index>(vector_length_));
  }

  /// Number `k` of `count`, in the order of this run.
  std::size_t in_order(std::size_t k, std::size_t count) const {
    return schedule_.lanes_ascending ? k : count - 1 - k;
  }

  /// Each thread runs until it reaches a collective of the whole team.
  void take_a_turn_each() {
    const std::size_t threads = lanes_.size() / vector_length_;
    for (LaneWatch& watch : of_threads_) watch.start_phase();
    if (repeats_) repeats_->start_phase(true);
    for (std::size_t k = 0; k < threads; ++k) {
      const std::size_t first = in_order(k, threads) * vector_length_;
      const auto in_thread_collective = [](const Lane& lane) {
        return lane.collective != nullptr && lane.collective->of_thread;
      };
      do run_lanes(first);
      while (std::any_of(lanes_.begin() + std::ptrdiff_t(first),
                         lanes_.begin() + std::ptrdiff_t(first + vector_length_),
                         in_thread_collective) &&
             complete_collective(first, vector_length_));
      for (LaneWatch& watch : of_threads_) watch.end_turn();
    }
  }

  void run_lanes(std::size_t first) {
    for (LaneWatch& watch : of_lanes_) watch.start_phase();
    if (repeats_) repeats_->start_phase(false);
    for (std::size_t k = 0; k < vector_length_; ++k) {
      const auto number = static_cast<int>(first + in_order(k, vector_length_));
      if (repeats_) repeats_->start_turn(number);
      resume(number);
      if (failure_) std::rethrow_exception(failure_);
      for (LaneWatch& watch : of_lanes_) watch.end_turn();
      if (repeats_) repeats_->end_turn(number);
    }
  }

  void resume(int number) {
    Lane& lane = lanes_[number];
    here_.lane = number;
    here_.level = lane.level;
    across_stacks([&] { lane.fiber.resume(); });
    lane.level = here_.level;
  }

  /// Completes the collective that these lanes wait at. False if they have all finished instead.
  bool complete_collective(std::size_t begin, std::size_t count) {
    const Collective* first = lanes_[begin].collective;
    values_.clear();
    for (std::size_t k = 0; k < count; ++k) {
      const Collective* own = lanes_[begin + k].collective;
      if (first == nullptr
              ? own != nullptr
              : own == nullptr || own->join != first->join || own->of_thread != first->of_thread)
        throw Error(
            k < vector_length_
                ? words("lanes 0 and ", k,
                        " of a thread did not reach the same loop, as every lane must")
                : words(
                      "threads 0 and ", k / vector_length_,
                      " of a team did not reach the same barrier or reduce, as every thread must"));
      values_.push_back(own != nullptr ? own->value : nullptr);
    }
    if (first == nullptr) return false;
    if (first->join != nullptr) first->join(first->reducer, values_);
    return true;
  }

  [[noreturn]] void abandon() {
    for (Lane& lane : lanes_)
      while (lane.collective != nullptr) across_stacks([&] { lane.fiber.resume(); });
    std::rethrow_exception(std::exchange(failure_, nullptr));
  }

  Position& here_;
  Schedule schedule_;
  std::size_t vector_length_;
  std::vector<LaneWatch> of_threads_, of_lanes_;
  std::optional<RepeatWatch> repeats_;
  std::deque<Lane> lanes_;
  const FunctionRef<void(int)>* work_ = nullptr;
  std::exception_ptr failure_;
  std::vector<void*> values_;
};

TeamScheduler::TeamScheduler(int size, int vector_length, Index scratch_bytes, Schedule schedule,
                             std::span<const std::shared_ptr<Block>> blocks,
                             const AtomicLog& atomics)
    : size_(size), last_leads_(schedule.last_leads) {
  if (size == 1 && scratch_bytes == 0) return;
  turns_ = std::make_unique<Turns>(*this, vector_length, scratch_bytes, schedule, blocks, atomics);
  context_.scratch = {turns_->scratch.data(), scratch_bytes};
  context_.vector_bits = lanes_log2(vector_length);
}

TeamScheduler::~TeamScheduler() = default;

void TeamScheduler::take_turns(FunctionRef<void(int)> work) { turns_->run(work); }

// In a thread with several lanes, its share is with whichever ran the `single` that added it.
void TeamScheduler::note_contribution(double share, bool of_thread, bool to_sum) {
  constexpr std::size_t sums_kept = 16;
  if (of_thread || context_.vector_bits == 0)
    facts_.contributions_digest +=
        hash_value(here_.unit * size_ + here_.lane, std::as_bytes(std::span(&share, 1)), {});
  if (to_sum && !of_thread && facts_.summands.size() < sums_kept * size_)
    facts_.summands.push_back(share);
}

void TeamScheduler::synchronise(int lane, const Collective& collective) {
  turns_->synchronise(lane, collective);
}

}  // namespace refrain::detail::checked
