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
/// Spares an idle machine the lock.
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
  if (!crowded()) return std::min(wanted, cores);
  const std::lock_guard lock(throttle_mutex);
  throttle.relax(Clock::now(), cores);
  throttled = throttle.limit() != Throttle::unlimited;
  return std::min({wanted, cores, throttle.limit()});
}

bool crowded() { return throttled.load(std::memory_order_relaxed); }

void note_loss(Clock::duration loss, int threads) {
  if (!more_runnable_than(own_cores())) return;
  const std::lock_guard lock(throttle_mutex);
  throttle.note_loss(Clock::now(), loss, threads);
  throttled = throttle.limit() != Throttle::unlimited;
}

}  // namespace refrain::detail::openmp
