#pragma once

#include <cstddef>
#include <cstdint>

#include <refrain/core/function_ref.hpp>
#include <refrain/core/portability.hpp>

namespace refrain::detail::openmp {

class Mailboxes;

/// One thread of a parallel region.
///
/// Work is cut into a fixed number of parts, and a thread takes as many as the threads granted make
/// necessary. Results depend on the parts alone, so they repeat however the threads fall.
class Worker {
 public:
  Worker(Mailboxes& mailboxes, int parts, int thread, int threads)
      : mailboxes_(&mailboxes),
        parts_(parts),
        first_part_(parts * thread / threads),
        end_part_(parts * (thread + 1) / threads) {}

  int parts() const { return parts_; }
  /// This thread's parts are [first_part, end_part).
  int first_part() const { return first_part_; }
  int end_part() const { return end_part_; }
  /// Where `part` begins among `count` indices.
  Index start_of(int part, Index count) const {
    const Index longer = count % parts_;
    return count / parts_ * part + (part < longer ? part : longer);
  }

  /// Where to put the value that one of this thread's parts brings to the next barrier.
  void* outbox(int part) const;
  /// Waits for all parts, and sees what they wrote.
  void barrier();
  /// The value that a part brought to the last barrier.
  const void* inbox(int part) const;

 private:
  Mailboxes* mailboxes_;
  int parts_, first_part_, end_part_;
  std::uint64_t round_ = 0;
};

/// How a region's work is cut, and the threads of its team, which are no fewer.
struct Split {
  int parts;
  int threads;
};

/// Runs `work` on each thread of one region, and throws again what any of them threw.
/// `value_bytes` is the most that a part brings to a barrier.
void run_region(Split split, std::size_t value_bytes, FunctionRef<void(Worker&)> work);

}  // namespace refrain::detail::openmp
