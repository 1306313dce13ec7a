#include "cores.hpp"

#include <omp.h>
#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <fstream>
#include <mutex>

#if __has_include(<sys/single_threaded.h>)
#include <sys/single_threaded.h>
#endif

namespace refrain::detail::openmp {
namespace {

std::mutex throttle_mutex;
Throttle throttle;
/// Whether the throttle has a limit. It is read without the lock.
std::atomic<bool> throttled = false;

/// The child of a fork has none of its parent's other threads, and libgomp would wait for them.
bool lost_its_threads = false;

void after_fork() {
#if __has_include(<sys/single_threaded.h>)
  if (__libc_single_threaded != 0) return;
#endif
  lost_its_threads = true;
}

/// A thread may also be late because the system put two on one core, or had to wake an idle one.
/// That passes by itself, while fewer threads would leave cores idle.
bool more_runnable_than(int cores) {
  std::ifstream load("/proc/loadavg");
  double average = 0;
  int runnable = 0;
  return !(load >> average >> average >> average >> runnable) || runnable > cores;
}

int own_cores() {
  thread_local const int cores = omp_get_num_procs();  // which follows the caller's affinity
  return cores;
}

[[maybe_unused]] const int fork_handler = pthread_atfork(nullptr, nullptr, after_fork);

}  // namespace

int usable_threads(int wanted) {
  if (wanted == 1 || lost_its_threads) return 1;
  const int cores = own_cores();
  if (!oversubscribed()) return std::min(wanted, cores);
  const std::lock_guard lock(throttle_mutex);
  throttle.relax(Clock::now(), cores);
  throttled = throttle.limit() != Throttle::unlimited;
  return std::min({wanted, cores, throttle.limit()});
}

bool oversubscribed() { return throttled.load(std::memory_order_relaxed); }

void note_loss(Clock::duration loss, int threads) {
  if (!more_runnable_than(own_cores())) return;
  const std::lock_guard lock(throttle_mutex);
  throttle.note_loss(Clock::now(), loss, threads);
  throttled = throttle.limit() != Throttle::unlimited;
}

using namespace std::chrono_literals;

void Throttle::note_loss(Clock::time_point now, Clock::duration loss, int threads) {
  constexpr auto tolerated = 6ms;  // about two of Linux's time slices
  constexpr int repayment = 8;     // so a ninth of the time may be lost for good
  constexpr Clock::duration shortest_pause = 25ms, longest_pause = 1s;

  const Clock::duration undisturbed = std::max<Clock::duration>(now - loss - last_loss_, 0s);
  debt_ = std::max<Clock::duration>(debt_ - undisturbed / repayment, 0s) + loss;
  last_loss_ = now;
  if (debt_ <= tolerated) return;

  // Doubling too soon costs a few time slices, so each failure lengthens the pause before the next
  // try.
  const bool again = now - last_cut_ < 2 * pause_ + 4 * shortest_pause;
  pause_ = again ? std::clamp(2 * pause_, shortest_pause, longest_pause) : shortest_pause;
  limit_ = std::min(limit_, (threads + 1) / 2);
  debt_ = {};
  last_cut_ = now;
  expiry_ = now + pause_;
}

void Throttle::relax(Clock::time_point now, int cores) {
  constexpr auto trial = 25ms;
  if (limit_ != unlimited && now >= expiry_) {
    limit_ = 2 * limit_ < cores ? 2 * limit_ : unlimited;
    expiry_ = now + trial;
  }
}

}  // namespace refrain::detail::openmp
