#include <refrain/core/backend/detail/operation.hpp>
#include <refrain/core/base/error.hpp>
#include <refrain/core/recorder.hpp>

#include "lineage.hpp"
#include "queue_access.hpp"

namespace refrain::detail {

Recorder::Suspension::Suspension()
    : suspended_(std::exchange(innermost_recorder, nullptr)),
      counts_(DeferredCounts::open(nullptr)) {}

Recorder::Suspension::~Suspension() {
  innermost_recorder = suspended_;
  DeferredCounts::open(counts_);
}

REFRAIN_DETAIL_PER_PROCESS std::atomic<std::uint64_t> recorders_made = 0;

Recorder::Recorder(Queue& queue, std::string_view label, Mode mode)
    : queue_(&queue),
      label_(label),
      mode_(mode),
      made_in_kernel_(running_kernel != Kernel::none),
      thread_(pthread_self()),
      number_(recorders_made++),
      outer_(innermost_recorder) {
  QueueAccess& access = queue.access();
  if (mode == Mode::native) {
    access.add(access.natives, 1);
    access.note_progress();
  } else if (mode != Mode::deferring) {
    const std::lock_guard lock(access);
    // A queue that needs no turns may have let two threads come this far.
    if (access.depth == 1 && !made_in_kernel_ && (outer_ == nullptr || outer_->defers()))
      wait_for_other_recorders(access, "record", label, false);
    if (mode == Mode::recording) {
      thread_tripwire = queue.watch_thread();
      stream_tripwire = queue.watch_stream();
      lineage_ = std::make_unique<Lineage>(number_);
    }
    // A recording made by a kernel or a helper thread does not block other threads.
    outer_recording_ = access.recording;
    if (!made_in_kernel_ && (access.recording == nullptr || access.recording->on_this_thread()))
      access.recording = this;
  }
  access.add(access.recorders, 1);
  innermost_recorder = this;
}

Recorder::~Recorder() {
  innermost_recorder = outer_;
  QueueAccess& access = queue_->access();
  if (mode_ == Mode::native) {
    access.add(access.natives, -1);
  } else if (!defers()) {
    const std::lock_guard lock(access);
    stream_tripwire.reset();
    if (access.recording == this) access.recording = outer_recording_;
    access.announce();
  }
  access.add(access.recorders, -1);
}

const Recorder* Recorder::current() { return innermost_recorder; }

std::uint64_t Recorder::count() { return recorders_made; }

void Recorder::as_before(std::uint64_t earlier, FunctionRef<void()> work) {
  const Finally restore([inner = innermost_recorder] { innermost_recorder = inner; });
  for (Recorder*& own = innermost_recorder;
       own && own->number_ >= earlier && own->collects() && !own->defers();)
    own = own->outer_;
  work();
}

bool Recorder::on_this_thread() const { return pthread_equal(thread_, pthread_self()) != 0; }

clockid_t Recorder::thread_clock() const {
  clockid_t clock = CLOCK_MONOTONIC;
  pthread_getcpuclockid(thread_, &clock);
  return clock;
}

void Recorder::bypass(std::string_view operation) {
  interrupt(operation, {}, "lets work run at once and unrecorded; use it inside native");
  mode_ = Mode::bypassed;
}

void Recorder::flush_current() {
  if (innermost_recorder != nullptr) innermost_recorder->flush();
}

void Recorder::interrupt(std::string_view operation, std::string_view label, std::string_view why) {
  if (defers()) return flush();
  fail(operation, label,
       (mode_ == Mode::native ? "not allowed inside native " : "not allowed while recording "),
       in_quotes(label_), " because it ", why);
}

bool Recorder::admit_helper(bool awaited) {
  bool started_here = false;
  for (const Recorder* around = this; around != nullptr; around = around->outer_)
    started_here = started_here || (around->lineage_ && around->lineage_->includes_this_thread());
  if (mode_ != Mode::recording || !started_here) return false;
  has_helpers_ = has_helpers_ || awaited;
  if (has_helpers_) note_disturbance();
  return has_helpers_;
}

Operations Recorder::finish() {
  const std::lock_guard lock(queue_->access());
  if (saw_bare_call()) fail_bare_call();
  mode_ = Mode::assembling;  // it is too late to join
  return std::move(operations_);
}

bool Recorder::saw_bare_call() {
  const bool on_stream = stream_tripwire && std::exchange(stream_tripwire, nullptr)->tripped();
  return on_stream || (on_this_thread() && thread_tripwire && thread_tripwire->tripped());
}

void Recorder::fail_bare_call() const {
  fail(defers() ? "StaticGraph" : "record", label_,
       "the body called CUDA, or a library that does, outside native; that call ",
       (defers() ? "overtook the work that was held back, which has been dropped"
                 : "would be left out of the recording"),
       ". Put calls that queue work inside native, and those that wait, allocate or free in a "
       "host_task or outside the body");
}

namespace {

// Every rank abandons all the collective calls that it has not made, so they stay in step.
void abandon(std::span<const Operation> operations) {
  for (const Operation& operation : operations) {
    if (operation.abandon)
      operation.abandon();
    else if (operation.parts)
      abandon(*operation.parts);
  }
}

}  // namespace

void replay(std::span<const Operation> operations) {
  for (std::size_t k = 0; k < operations.size(); ++k) {
    try {
      operations[k].enqueue();
    } catch (...) {
      abandon(operations.subspan(k + 1));
      throw;
    }
  }
}

}  // namespace refrain::detail
