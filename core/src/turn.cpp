#include <algorithm>
#include <chrono>
#include <map>
#include <string>

#include <refrain/core/error.hpp>
#include <refrain/core/turn.hpp>

#include "queue_access.hpp"

namespace refrain::detail {

struct DefaultQueues {
  std::mutex mutex;
  std::map<std::string, std::shared_ptr<Queue>, std::less<>> by_name;
};
REFRAIN_DETAIL_PER_PROCESS thread_local bool made_own_space = false;

namespace {

using namespace std::chrono_literals;

/// For how long another thread must stand still: for this one to join its recording, for this one
/// to give up on that recording, and to give up on a `native`, which may be loading a library.
constexpr auto time_to_join = 100ms, time_to_give_up = 2000ms, time_for_native = 10'000ms;

/// Takes the lock, unless a `native` function that holds it seems to be waiting for this thread.
void lock_for(QueueAccess& access, std::string_view operation, std::string_view label) {
  if (!access.mutex.try_lock())
    for (std::uint64_t seen = access.progress; !access.mutex.try_lock_for(time_for_native);
         seen = access.progress)
      if (access.natives > 0 && access.progress == seen)
        fail(operation, label,
             "another thread is inside native on this queue, and seems to be waiting for this one; "
             "a native function must queue its work itself");
  ++access.depth;
}

}  // namespace

Recorder* make_way(QueueAccess& access, std::string_view operation, std::string_view label,
                   bool may_join) {
  const auto foreign = [](Recorder* recorder) {
    return recorder != nullptr && !recorder->on_this_thread() ? recorder : nullptr;
  };
  may_join = may_join && !(access.is_default && made_own_space);
  for (auto still = 0ms;;) {
    Recorder* const recording = foreign(access.recording);
    Recorder* const holder = foreign(access.holder);
    if (recording != nullptr) {
      if (may_join && recording->admit_helper(still >= time_to_join)) return recording;
      if (still >= time_to_give_up)
        fail(operation, label,
             "another thread is recording " + in_quotes(recording->label()) +
                 " on this queue, and seems to be waiting for this one; to be recorded, work must "
                 "come from a thread that is handed the space and makes none itself, and to run "
                 "apart, from a space made with options");
    } else if (holder == nullptr) {
      return nullptr;
    } else if (holder->flush_for_another_thread()) {
      return nullptr;
    } else if (still >= time_for_native) {
      fail(operation, label,
           "another thread's StaticGraph " + in_quotes(holder->label()) +
               " is capturing native work from this queue, and seems to be waiting for this "
               "thread; call fence before that wait");
    }
    const std::uint64_t seen = access.progress;
    ++access.waiters;
    const bool woken = access.changed.wait_for(access, time_to_join) == std::cv_status::no_timeout;
    --access.waiters;
    still = woken || access.progress != seen ? 0ms : still + time_to_join;
  }
}

void QueueAccess::lock() {
  mutex.lock();
  ++depth;
}

void QueueAccess::unlock() {
  --depth;
  mutex.unlock();
}

Queue::Queue(Sharing sharing) : access_(std::make_unique<QueueAccess>(sharing)) {}
Queue::~Queue() = default;

void Turn::Unlock::operator()(QueueAccess* access) const noexcept { access->unlock(); }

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
  const bool in_turns = access.sharing == Queue::Sharing::in_turns;
  if (!in_turns && access.recorders == 0) return nullptr;
  lock_for(access, operation, label);
  lock_.reset(&access);
  // A kernel or a native function is part of a call that is under way, as is a nested turn. A
  // recording of this thread's began when the way was clear.
  const bool under_way = in_kernel || access.depth > 1 || (own != nullptr && !own->defers());
  if (!under_way)
    if (Recorder* joined = make_way(access, operation, label, own == nullptr)) own = joined;
  if (own != nullptr && own->collects()) access.note_progress();
  if (!in_turns && (own == nullptr || !own->collects())) lock_.reset();
  return own;
}

Turn::Turn(Queue& queue, std::string_view operation, std::string_view label) {
  Recorder* recorder = take(queue, operation, label, "uses another queue; give it the same space");
  if (recorder != nullptr && recorder->collects()) recorder_ = recorder;
}

Turn::Turn(Queue& queue, std::string_view operation, std::string_view label, std::string_view why) {
  if (Recorder* recorder = take(queue, operation, label, why))
    recorder->interrupt(operation, label, why);
}

void Turn::set_aside(Queue& queue, std::string_view label, FunctionRef<void()> task) {
  QueueAccess& access = queue.access();
  int held = 0;
  if (const std::unique_lock probe(access.mutex, std::try_to_lock); probe) held = access.depth;
  if (held == 0) return task();

  const auto take_back = [&](int times) {
    while (times-- > 0) access.lock();
  };
  for (int k = 0; k < held; ++k) access.unlock();
  int taken = 0;
  try {
    task();
    take_back(taken = 1);
    make_way(access, "host_task", label, false);
  } catch (...) {
    take_back(held - taken);
    throw;
  }
  take_back(held - taken);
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
  queue.wait();
}

}  // namespace refrain::detail
