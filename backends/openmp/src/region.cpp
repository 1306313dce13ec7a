#include <omp.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <thread>
#include <vector>

#include <refrain/core/owner.hpp>
#include <refrain/openmp/region.hpp>

namespace refrain::detail::openmp {
namespace {

/// Unwinds a thread that waits for one that has thrown.
struct Abandoned {};

void relax() {
#if defined(__x86_64__) || defined(__i386__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

}  // namespace

/// Two mailboxes for each part, used in turn: a fast thread may fill the next while a slow one
/// still reads the last. A small value shares a cache line with the round that announces it.
class Mailboxes {
 public:
  Mailboxes(int parts, std::size_t value_bytes)
      : value_offset_(value_bytes < sizeof(Line) / 2 ? sizeof(Line) / 4 : sizeof(Line)),
        lines_each_((value_offset_ + value_bytes + sizeof(Line) - 1) / sizeof(Line)),
        lines_(2 * lines_each_ * static_cast<std::size_t>(parts)) {}

  void* value(int part, std::uint64_t round) {
    return reinterpret_cast<std::byte*>(&first_line(part, round)) + value_offset_;
  }

  void announce(int part, std::uint64_t round) {
    std::atomic_ref(first_line(part, round).round).store(round, std::memory_order_release);
  }

  /// Spins briefly, then yields: the thread awaited may need this core.
  void await(int part, std::uint64_t round) {
    constexpr int spins_before_yielding = 256;
    const std::atomic_ref announced(first_line(part, round).round);
    for (int spins = 0; announced.load(std::memory_order_acquire) != round;) {
      if (spins < spins_before_yielding) {
        ++spins;
        relax();
      } else {
        if (abandoned_.load(std::memory_order_relaxed)) throw Abandoned{};
        std::this_thread::yield();
      }
    }
  }

  /// Releases the waiting threads. True for the first caller.
  bool abandon() { return !abandoned_.exchange(true); }

 private:
  struct alignas(64) Line {
    std::uint64_t round = 0;
  };

  Line& first_line(int part, std::uint64_t round) {
    return lines_[(2 * static_cast<std::size_t>(part) + round % 2) * lines_each_];
  }

  std::size_t value_offset_, lines_each_;
  std::vector<Line> lines_;
  std::atomic<bool> abandoned_ = false;
};

void* Worker::outbox(int part) const { return mailboxes_->value(part, round_ + 1); }

const void* Worker::inbox(int part) const { return mailboxes_->value(part, round_); }

void Worker::barrier() {
  ++round_;
  for (int part = first_part_; part < end_part_; ++part) mailboxes_->announce(part, round_);
  for (int part = 0; part < parts_; ++part) mailboxes_->await(part, round_);
}

void run_region(Split split, std::size_t value_bytes, FunctionRef<void(Worker&)> work) {
  thread_local const int cores = omp_get_num_procs();  // which follows the caller's affinity
  const int parts = split.parts;
  Mailboxes mailboxes(parts, value_bytes);
  std::exception_ptr first_error;
  const auto run_thread = [&](int thread, int threads) {
    const KernelScope scope(Kernel::parallel);
    try {
      Worker worker(mailboxes, parts, thread, threads);
      work(worker);
    } catch (...) {
      if (mailboxes.abandon()) first_error = std::current_exception();
    }
  };
  if (std::min(parts, cores) == 1) {
    run_thread(0, 1);
  } else {
#pragma omp parallel num_threads(std::min(split.threads, cores))
    if (omp_get_thread_num() < parts)
      run_thread(omp_get_thread_num(), std::min(omp_get_num_threads(), parts));
  }
  if (first_error) std::rethrow_exception(first_error);
}

}  // namespace refrain::detail::openmp
