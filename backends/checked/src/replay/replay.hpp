#pragma once

#include <cstddef>
#include <memory>
#include <numeric>
#include <span>
#include <vector>

#include <refrain/checked/job.hpp>

#include "../blocks.hpp"
#include "../overlaps.hpp"

namespace refrain::detail::checked {

/// The numbers below `count` in strides of about its golden section, or the same order reversed.
class Shuffle {
 public:
  Shuffle(Index count, bool reversed) : count_(count) {
    if (count == 0) return;
    step_ = static_cast<Index>(0.618 * static_cast<double>(count));
    while (std::gcd(step_, count) != 1) ++step_;
    next_ = count / 2;
    if (reversed) {
      step_ = count - step_;
      next_ = (next_ + step_) % count;
    }
  }

  Stretch take(Index length) {
    __extension__ using Wide = __int128;
    const Index first = next_;
    next_ = static_cast<Index>((first + Wide{step_} * length) % count_);
    return {first, length, step_, count_};
  }

 private:
  Index count_, step_ = 0, next_ = 0;
};

/// A team's lanes, rounded up as the CUDA backends round them.
int granted_lanes(int lanes);

/// Whether a job on these blocks is small enough to be run several times.
bool fits_replay(const Job& job, const Blocks& blocks);

/// Runs a job on the `blocks` that its captures name, and throws what it did wrong. With `replay`
/// it runs again from the same start, in other ways that a GPU might, and must end alike. It is
/// given its moment if other work may overlap it.
void run_job(Job& job, const Blocks& blocks, Access& access, bool replay, const Moment* when);

/// Runs the jobs in both orders, and throws if one reads or writes what another writes. It leaves
/// the memory as it was. None sees what another has done to the block that holds `state`.
void check_independence(std::span<const std::unique_ptr<Job>> jobs, const Blocks& blocks,
                        Access& access, const void* state);

}  // namespace refrain::detail::checked
