#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include <refrain/core/base/detail/callables.hpp>
#include <refrain/core/base/portability.hpp>

namespace refrain::detail::openmp {

inline constexpr std::size_t line_bytes = 64;

/// The number of parts into which a region's work is cut, and of OpenMP threads, which is no
/// smaller.
struct Split {
  int parts;
  int threads;
  /// Whether steps are timed, so that one thread can do those that are too short to share.
  bool paced = false;
};

/// The parts [first, end) that fall to one thread, of `all`.
struct Parts {
  int first, end, all;

  /// Where `part` begins among `count` indices.
  Index start_of(int part, Index count) const {
    const Index longer = count % all;
    return count / all * part + (part < longer ? part : longer);
  }
};

/// Shares work among the threads of OpenMP.
///
/// Work is cut into a fixed number of parts, which are divided among the threads that are granted.
/// Results depend on the parts alone, so they are deterministic whatever the number of threads.
class alignas(line_bytes) Region : Immovable {
 public:
  /// `value_bytes` is the room that each part has for a result.
  Region(Split split, std::size_t value_bytes);
  ~Region();

  int parts() const { return split_.parts; }
  void* value(int part) const {
    return values_ + static_cast<std::size_t>(part) * lines_each_ * line_bytes;
  }

  /// Names the step that the next calls of `share` belong to; null stands for a costly one, which
  /// is always shared. `width()` gives how many threads it could use this time.
  template <class Width>
  void begin_step(const void* step, const Width& width) {
    if (split_.paced) find_pace(step, width());
  }
  /// Calls `work` on each thread with its parts, waits, and throws again what any of them threw.
  void share(FunctionRef<void(Parts)> work);
  /// Opens a parallel region and calls `lead` on its primary thread. The other threads wait for
  /// work, so that `lead`'s calls of `share` need no fork and join each.
  void stand_by(FunctionRef<void()> lead);

 private:
  struct Line;
  class Threads;
  struct Pace {
    const void* step;
    Index width = 0;
    /// Whether it was short last time, and has not grown much.
    bool short_work = false;
    /// How many more times it runs in parallel regardless, after proving slow on one thread.
    Index parallel_runs_left = 0;
  };

  void find_pace(const void* step, Index width);
  void share_among(int threads, FunctionRef<void(Parts)> work);

  Split split_;
  /// The cache lines of each part, and the first part's value among them.
  std::size_t lines_each_;
  std::unique_ptr<Line[]> lines_;
  std::byte* values_;
  Threads* standing_by_ = nullptr;
  std::vector<Pace> paces_;
  Pace* pace_ = nullptr;
};

}  // namespace refrain::detail::openmp
