#include <pthread.h>

#include <algorithm>
#include <chrono>
#include <ctime>
#include <map>
#include <string>

#include <refrain/core/backend/detail/queue.hpp>
#include <refrain/core/base/error.hpp>

#include "queue_access.hpp"

namespace refrain::detail {

struct DefaultQueues {
  std::mutex mutex;
  std::map<std::string, std::shared_ptr<Queue>, std::less<>> by_name;
};
REFRAIN_DETAIL_PER_PROCESS thread_local bool made_own_space = false;
REFRAIN_DETAIL_PER_PROCESS thread_local std::uint64_t thread_number = 0;
REFRAIN_DETAIL_PER_PROCESS std::atomic<std::uint64_t> threads_numbered = 0;
/// It changes in the child of each fork, before that has a second thread.
REFRAIN_DETAIL_PER_PROCESS unsigned forks = 0;

namespace {

using namespace std::chrono_literals;

/// How long another thread may block this one before it is taken to be waiting for this one: if it
/// is asleep, and if it is busy, as when it polls or loads a library.
constexpr auto timeout_if_asleep = 2000ms, timeout_if_busy = 10'000ms;
/// How long a recording's thread must sleep before this one joins its recording. Work that the body
/// does not wait for must not be recorded, so this is far longer than a loaded machine deschedules
/// a thread.
constexpr auto delay_before_joining = 1000ms;
constexpr auto tick = 100ms;

/// Unlike a `std::thread::id`, it is never used again.
std::uint64_t this_thread() {
  if (thread_number == 0) thread_number = ++threads_numbered;
  return thread_number;
}

std::chrono::nanoseconds time_on(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

[[maybe_unused]] const int fork_handler = pthread_atfork(nullptr, nullptr, [] { ++forks; });

/// Takes the lock, unless its holder was lost in a fork, or is a `native` function that seems to be
/// waiting for this thread.
void lock_for(QueueAccess& access, std::string_view operation, std::string_view label) {
  if (!access.mutex.try_lock())
    for (std::uint64_t seen = access.progress; !access.mutex.try_lock_for(timeout_if_busy);
         seen = access.progress) {
      if (access.forks_when_locked != forks)
        fail(operation, label,
             "another thread was using this queue when the process forked; in the child, use a "
             "space made with options");
      if (access.natives > 0 && access.progress == seen)
        fail(operation, label,
             "another thread is inside native on this queue, and seems to be waiting for this one; "
             "a native function must queue its work itself");
    }
  access.note_locked();
}

}  // namespace

Recorder* wait_for_other_recorders(QueueAccess& access, std::string_view operation,
                                   std::string_view label, bool may_join) {
  const auto foreign = [](Recorder* recorder) {
    return recorder != nullptr && !recorder->on_this_thread() ? recorder : nullptr;
  };
  may_join = may_join && !(access.is_default && made_own_space);
  for (auto waited = 0ms, asleep = 0ms;;) {
    Recorder* const recording = foreign(access.recording);
    Recorder* const holder = foreign(access.holder);
    if (recording != nullptr) {
      if (may_join && recording->admit_helper(asleep >= delay_before_joining)) return recording;
      if (asleep >= timeout_if_asleep || waited >= timeout_if_busy)
        fail(operation, label, "another thread is recording ", in_quotes(recording->label()),
             " on this queue, and seems to be waiting for this one; to be recorded, work must "
             "come while the body sleeps, from a thread that the body has started and handed the "
             "space, and to run apart, from a space made with options");
    } else if (holder == nullptr || holder->flush_for_another_thread()) {
      return nullptr;
    } else if (waited >= timeout_if_busy) {
      fail(operation, label, "another thread's StaticGraph ", in_quotes(holder->label()),
           " is capturing native work from this queue, and seems to be waiting for this "
           "thread; call fence before that wait");
    }
    const std::uint64_t seen = access.progress;
    const clockid_t clock = (recording != nullptr ? recording : holder)->thread_clock();
    const auto used = time_on(clock);
    ++access.waiters;
    const bool woken = access.changed.wait_for(access, tick) == std::cv_status::no_timeout;
    --access.waiters;
    waited = woken ? 0ms : waited + tick;
    const bool busy = woken || access.progress != seen || time_on(clock) - used > tick / 4;
    asleep = busy ? 0ms : asleep + tick;
  }
}

void QueueAccess::lock() {
  mutex.lock();
  note_locked();
}

void QueueAccess::note_locked() {
  ++depth;
  forks_when_locked.store(forks, std::memory_order_relaxed);
}

void QueueAccess::unlock() {
  --depth;
  mutex.unlock();
}

void QueueAccess::note_user() {
  if (std::ranges::count(users, this_thread()) == 0) users.push_back(this_thread());
}

void Queue::end_wait(const std::exception_ptr& fault) {
  const std::lock_guard lock(*access_);
  auto& unseen = access_->unseen_faults;
  if (fault) {
    unseen.try_emplace(this_thread(), fault);
    for (const std::uint64_t user : access_->users) unseen.try_emplace(user, fault);
  }
  access_->users.clear();
  if (const auto own = unseen.extract(this_thread())) std::rethrow_exception(own.mapped());
}

Queue::Queue(Sharing sharing) : access_(std::make_unique<QueueAccess>(sharing)) {}
Queue::~Queue() = default;

bool Queue::was_used() const { return access_->used; }

void Turn::Unlock::operator()(QueueAccess* access) const noexcept {
  if (queued) access->note_user();
  access->unlock();
}

Recorder* Turn::take(Queue& queue, std::string_view operation, std::string_view label,
                     std::string_view why_not_another_queue) {
  const bool in_kernel = running_kernel != Kernel::none;
  if (in_kernel && !queue.open_to_kernels())
    fail(operation, label, "a kernel cannot queue work or wait for it");
  Recorder* own = innermost_recorder;
  if (own != nullptr && in_kernel && !own->made_in_kernel()) own = nullptr;
  if (own != nullptr && &own->queue() != &queue)
    std::exchange(own, nullptr)->interrupt(operation, label, why_not_another_queue);

  QueueAccess& access = queue.access();
  if (!access.used.load(std::memory_order_relaxed)) access.used = true;
  const bool in_turns = access.sharing == Queue::Sharing::in_turns;
  if (!in_turns && access.recorders == 0) return nullptr;
  lock_for(access, operation, label);
  lock_.reset(&access);
  // A kernel or a native function is part of a call that is under way, as is a nested turn. A
  // recording of this thread's began when the way was clear.
  const bool under_way = in_kernel || access.depth > 1 || (own != nullptr && !own->defers());
  if (!under_way)
    if (Recorder* joined = wait_for_other_recorders(access, operation, label, own == nullptr))
      own = joined;
  if (own != nullptr && own->collects()) access.note_progress();
  if (!in_turns && (own == nullptr || !own->collects())) lock_.reset();
  return own;
}

Turn::Turn(Queue& queue, std::string_view operation, std::string_view label) {
  Recorder* recorder = take(queue, operation, label, "uses another queue; give it the same space");
  if (recorder != nullptr && recorder->collects()) recorder_ = recorder;
  lock_.get_deleter().queued = recorder_ == nullptr || recorder_->defers();
}

Turn::Turn(Queue& queue, std::string_view operation, std::string_view label, std::string_view why) {
  if (Recorder* recorder = take(queue, operation, label, why))
    recorder->interrupt(operation, label, why);
}

void Turn::run_unlocked(Queue& queue, std::string_view label, FunctionRef<void()> task) {
  QueueAccess& access = queue.access();
  int held = 0;
  if (const std::unique_lock probe(access.mutex, std::try_to_lock); probe) held = access.depth;
  if (held == 0) return task();

  const auto relock = [&](int times) {
    while (times-- > 0) access.lock();
  };
  for (int k = 0; k < held; ++k) access.unlock();
  int taken = 0;
  try {
    task();
    relock(taken = 1);
    wait_for_other_recorders(access, "host_task", label, false);
  } catch (...) {
    relock(held - taken);
    throw;
  }
  relock(held - taken);
}

std::shared_ptr<Queue> default_queue(std::string_view name, std::shared_ptr<Queue> (*make)()) {
  auto& queues = the<DefaultQueues>();
  made_own_space = made_own_space || running_kernel == Kernel::none;
  const std::lock_guard lock(queues.mutex);
  const auto found = queues.by_name.find(name);
  if (found != queues.by_name.end() && !found->second->lost()) return found->second;
  const std::shared_ptr<Queue> queue = make();
  queue->access().is_default = true;
  return queues.by_name[std::string(name)] = queue;
}

void fence(Queue& queue) {
  const Turn turn(queue, "fence", {}, "waits; leave it out, as the work already runs in order");
  run_wait_checks(queue);
  queue.wait();
}

}  // namespace refrain::detail
