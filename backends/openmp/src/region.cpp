#include <omp.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <exception>
#include <utility>

#include <refrain/core/base/detail/owner.hpp>
#include <refrain/openmp/region.hpp>

#include "cores.hpp"

namespace refrain::detail::openmp {
namespace {

using namespace std::chrono_literals;

void relax() {
#if defined(__x86_64__) || defined(__i386__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

}  // namespace

/// A word that one thread sets and others wait on.
class Signal {
 public:
  void set(std::uint32_t value) {
    // A release store and a fence let this cache line's miss overlap with those of the earlier
    // stores. One sequentially consistent store would wait for them first.
    word_.store(value, std::memory_order_release);
    std::atomic_thread_fence(std::memory_order_seq_cst);
    word_.notify_all();
  }

  /// Gives the first value that `wanted` accepts. It spins for `patience`, to save a wake-up, and
  /// then sleeps. Yielding would hand a busy process a whole time slice.
  template <class Wanted>
  std::uint32_t await(const Wanted& wanted, Clock::duration patience = 1ms) const {
    constexpr int spins_between_looks = 64;
    for (Clock::time_point deadline;;) {
      std::uint32_t seen = 0;
      for (int spin = 0; spin < spins_between_looks; ++spin, relax()) {
        seen = word_.load(std::memory_order_acquire);
        if (wanted(seen)) return seen;
      }
      if (deadline == Clock::time_point{}) deadline = Clock::now() + patience;
      if (Clock::now() >= deadline) word_.wait(seen);
    }
  }

 private:
  std::atomic<std::uint32_t> word_ = 0;
};

/// A thread's completion flag and start time, kept with its first part. A small partial result
/// shares the cache line.
struct alignas(line_bytes) Region::Line {
  Signal done;
  Clock::time_point began;
  alignas(32) std::byte value[32];
};

/// The threads of one parallel region. The one that constructs this is the primary thread, number
/// 0.
class Region::Threads {
 public:
  using Work = FunctionRef<void(Parts)>;

  explicit Threads(const Region& region)
      : parts_(region.parts()), lines_each_(region.lines_each_), lines_(region.lines_.get()) {}

  /// Opens a region for one piece of work.
  void fork_and_join(int team, Work work) {
    const Clock::time_point start = Clock::now();
#pragma omp parallel num_threads(team)
    {
      const int thread = omp_get_thread_num(), threads = std::min(omp_get_num_threads(), parts_);
      if (thread < threads) do_share(work, thread, threads);
      if (thread == 0) granted_ = threads, own_end_ = Clock::now();
    }
    end_step(start, granted_);
  }

  /// Opens a region in which `lead` may call `dispatch`.
  void stand_by(int team, FunctionRef<void()> lead) {
    std::exception_ptr thrown;
#pragma omp parallel num_threads(team)
    if (const int thread = omp_get_thread_num(); thread == 0) {
      granted_ = std::min(omp_get_num_threads(), parts_);
      try {
        lead();
      } catch (...) {
        thrown = std::current_exception();
      }
      at_work_.set(dismissed);
      ticket_.set(dismissed);
    } else if (thread < parts_) {
      serve(thread);
    }
    if (thrown) std::rethrow_exception(thrown);
  }

  int granted() const { return granted_; }

  void dispatch(int threads, Work work) {
    const auto count = static_cast<std::uint32_t>(threads);
    if (count != last_ticket_ % next_ticket) {
      for (int thread = 1; thread < threads; ++thread) line_of(thread, threads).done.set(0);
      at_work_.set(count);
    }
    const std::uint32_t ticket = last_ticket_ =
        (last_ticket_ / next_ticket + 1) * next_ticket + count;
    work_ = work;
    ticket_.set(ticket);
    do_share(work, 0, threads);
    own_end_ = Clock::now();
    for (int thread = 1; thread < threads; ++thread)
      line_of(thread, threads).done.await([ticket](std::uint32_t done) { return done == ticket; });
    end_step(lines_[0].began, threads);
  }

 private:
  /// A ticket holds the number of threads that are to work, and in the bits above that a sequence
  /// number.
  static constexpr std::uint32_t next_ticket = 1 << 13, dismissed = next_ticket - 1;

  Parts parts_of(int thread, int threads) const {
    return {parts_ * thread / threads, parts_ * (thread + 1) / threads, parts_};
  }
  Line& line_of(int thread, int threads) const {
    return lines_[lines_each_ * static_cast<std::size_t>(parts_of(thread, threads).first)];
  }

  void serve(int thread) {
    const auto needed = [thread](std::uint32_t threads) { return std::cmp_less(thread, threads); };
    for (std::uint32_t last = 0;;) {
      last = ticket_.await([last](std::uint32_t ticket) { return ticket != last; });
      if (last == dismissed) return;
      if (const auto threads = static_cast<int>(last % next_ticket); thread < threads) {
        do_share(work_, thread, threads);
        line_of(thread, threads).done.set(last);
      } else {
        at_work_.await(needed, 0s);
      }
    }
  }

  void do_share(Work work, int thread, int threads) noexcept {
    const KernelScope scope(Kernel::parallel);
    const Clock::time_point start = Clock::now();
    try {
      work(parts_of(thread, threads));
    } catch (...) {
      if (!failed_.exchange(true)) failure_ = std::current_exception();
    }
    line_of(thread, threads).began = start;
  }

  /// A thread was descheduled if it began late, or perhaps if a short step took a whole time slice.
  /// The delay counts as a loss as far as it exceeds what halving the threads would cost.
  void end_step(Clock::time_point start, int threads) {
    constexpr auto least_loss = 500us;  // less may be the cost of a wake-up
    constexpr auto few_slices = 20ms;
    if (const Clock::duration whole = Clock::now() - start; whole > least_loss) {
      const Clock::duration own = own_end_ - lines_[0].began;
      Clock::duration late = whole < few_slices && whole > 8 * own ? whole : 0s;
      for (int thread = 0; thread < threads; ++thread)
        late = std::max(late, line_of(thread, threads).began - start);
      if (late - own > least_loss) note_loss(late - own, threads);
    }
    if (failed_.load(std::memory_order_relaxed)) {
      failed_ = false;
      std::rethrow_exception(std::exchange(failure_, nullptr));
    }
  }

  static constexpr auto idle = [](Parts) {};

  // What every thread reads.
  int parts_;
  std::size_t lines_each_;
  Line* lines_;
  /// How many threads the current tickets are for. The rest sleep on it.
  Signal at_work_;
  std::atomic<bool> failed_ = false;
  std::exception_ptr failure_;

  // What the primary thread writes for each dispatch.
  alignas(line_bytes) Signal ticket_;
  Work work_ = idle;

  // What only the primary thread touches.
  alignas(line_bytes) int granted_ = 1;
  std::uint32_t last_ticket_ = 0;
  Clock::time_point own_end_;
};

Region::Region(Split split, std::size_t value_bytes)
    : split_(split),
      lines_each_(value_bytes <= sizeof(Line::value) ? 1 : 2 + (value_bytes - 1) / line_bytes),
      lines_(new Line[lines_each_ * static_cast<std::size_t>(split.parts)]),
      values_(lines_each_ == 1 ? lines_[0].value : reinterpret_cast<std::byte*>(&lines_[1])) {}

Region::~Region() = default;

void Region::find_pace(const void* step, Index width) {
  const auto found = std::ranges::find(paces_, step, &Pace::step);
  pace_ = step == nullptr         ? nullptr
          : found != paces_.end() ? &*found
                                  : &paces_.emplace_back(Pace{step});
  if (pace_ == nullptr) return;
  if (width / 2 > pace_->width) pace_->short_work = false;
  pace_->width = width;
}

// A step goes to one thread while that takes no longer than sharing it would. Its parts stay the
// same, and so does its rounding.
void Region::share(FunctionRef<void(Parts)> work) {
  constexpr auto barrier = 2us;  // about what it costs 16 cores to start and synchronise
  const int most = standing_by_ != nullptr ? standing_by_->granted() : split_.threads;
  const bool alone = pace_ != nullptr && pace_->short_work && pace_->parallel_runs_left == 0;
  const int threads = parts() == 1 || alone ? 1 : usable_threads(most);
  if (pace_ == nullptr) return share_among(threads, work);
  share_among(threads, [&](Parts parts) {
    if (parts.first > 0) return work(parts);
    const Clock::time_point start = Clock::now();
    work(parts);
    const Index barriers = (Clock::now() - start) * threads / barrier;
    pace_->short_work = barriers == 0;
    // A wrong guess then costs at most an eighth of what the barriers before the next one do.
    pace_->parallel_runs_left =
        alone ? 8 * barriers : std::max<Index>(pace_->parallel_runs_left - 1, 0);
  });
}

void Region::share_among(int threads, FunctionRef<void(Parts)> work) {
  if (threads == 1) {
    const KernelScope scope(Kernel::parallel);
    work({0, parts(), parts()});
  } else if (standing_by_ != nullptr) {
    standing_by_->dispatch(threads, work);
  } else {
    Threads(*this).fork_and_join(threads, work);
  }
}

// An OpenMP team cannot grow, so on an oversubscribed machine each step opens a region of its own.
void Region::stand_by(FunctionRef<void()> lead) {
  if (standing_by_ != nullptr) return lead();
  const int team = parts() == 1 ? 1 : usable_threads(split_.threads);
  if (team == 1 || oversubscribed()) return lead();
  Threads threads(*this);
  standing_by_ = &threads;
  const Finally afterwards([this] { standing_by_ = nullptr; });
  threads.stand_by(team, lead);
}

}  // namespace refrain::detail::openmp
