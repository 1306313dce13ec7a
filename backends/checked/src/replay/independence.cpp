#include <optional>
#include <string>
#include <vector>

#include <refrain/core/base/detail/owner.hpp>

#include "../fiber.hpp"
#include "replay.hpp"
#include "snapshot.hpp"

namespace refrain::detail::checked {
namespace {

using Jobs = std::vector<Job*>;

class OrderCheck {
 public:
  OrderCheck(const Blocks& blocks, Access& access, const void* state)
      : blocks_(blocks), state_(state), snapshots_(blocks, access, true) {}
  ~OrderCheck() {
    for (Snapshot& snapshot : snapshots_) snapshot.leave_start();
  }

  /// How the jobs' order shows, if it does. Jobs that all use atomics may legitimately show it.
  std::optional<std::string> conflict(const Jobs& jobs, bool scrubbed) {
    snapshots_.restore_start();
    AtomicLog atomics;
    const Snapshot* rewritten = nullptr;
    bool all_atomic = true;
    for (Job* job : jobs) {
      const std::size_t calls = atomics.count();
      if (!runs(*job, scrubbed, atomics)) return std::nullopt;  // which its own run will report
      all_atomic = all_atomic && atomics.count() > calls;
      for (Snapshot& snapshot : snapshots_)
        if (snapshot.note_progress(atomics)) rewritten = &snapshot;
    }
    if (rewritten != nullptr) return "both change an element of " + rewritten->block().name();
    if (all_atomic) return std::nullopt;
    for (Snapshot& snapshot : snapshots_) snapshot.note_result();

    snapshots_.restore_start();
    for (std::size_t k = jobs.size(); k-- > 0;)
      if (!runs(*jobs[k], scrubbed, atomics)) return "in the other order one of them fails";
    for (const Snapshot& snapshot : snapshots_)
      if (!snapshot.shows_result())
        return "what they leave in " + snapshot.block().name() + " depends on their order";
    return std::nullopt;
  }

 private:
  bool runs(Job& job, bool scrubbed, AtomicLog& atomics) {
    const Job::Outline& outline = job.outline;
    TeamScheduler scheduler(granted_lanes(outline.lanes), outline.vector_length,
                            outline.scratch_bytes, {.scrubbed = scrubbed}, blocks_, atomics);
    atomics.follow(scheduler);
    const Observing observing(&atomics);
    Shuffle order(outline.units, false);
    const KernelScope in_kernel(Kernel::checked);
    try {
      catching_faults([&] {
        const Index stretch = scrubbed ? 1 : outline.units;
        for (Index done = 0; done < outline.units; done += stretch) {
          if (scrubbed) scrub_stack();
          job.run(order.take(stretch), scheduler);
        }
      });
    } catch (const Error&) {
      return false;
    }
    for (Snapshot& snapshot : snapshots_)
      if (snapshot.block().holds(state_)) snapshot.restore_start();
    return true;
  }

  const Blocks& blocks_;
  const void* state_;
  Snapshots snapshots_;
};

}  // namespace

void check_independence(std::span<const std::unique_ptr<Job>> jobs, const Blocks& blocks,
                        Access& access, const void* state) {
  Jobs all;
  for (const auto& job : jobs) {
    if (!fits_replay(*job, blocks)) return;
    all.push_back(job.get());
  }
  OrderCheck order_check(blocks, access, state);
  if (!order_check.conflict(all, false)) return;
  // The unset part of a struct holds what was on the stack, so the pairs start on a cleared one.
  if (state == nullptr) {
    if (const auto how = order_check.conflict(all, true))
      fail("run_batch", all[0]->outline.label, "the first problem and the others touch each ",
           "other's data: ", *how, "; give each problem a part of its own");
    return;
  }
  for (std::size_t second = 1; second < all.size(); ++second)
    for (std::size_t first = 0; first < second; ++first)
      if (const auto how = order_check.conflict({all[first], all[second]}, true))
        fail("independent", {}, "steps ", in_quotes(all[first]->outline.label), " and ",
             in_quotes(all[second]->outline.label), " are not independent: ", *how,
             "; run one after the other");
}

}  // namespace refrain::detail::checked
