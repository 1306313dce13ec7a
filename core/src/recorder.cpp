#include <refrain/core/error.hpp>
#include <refrain/core/recorder.hpp>

namespace refrain::detail {
namespace {

thread_local Recorder* innermost = nullptr;

/// Lets work through to the queues while it lives.
class Suspension {
 public:
  Suspension() : suspended_(std::exchange(innermost, nullptr)), ledger_(Ledger::open(nullptr)) {}
  Suspension(const Suspension&) = delete;
  Suspension& operator=(const Suspension&) = delete;
  ~Suspension() {
    innermost = suspended_;
    Ledger::open(ledger_);
  }

 private:
  Recorder* suspended_;
  Ledger* ledger_;
};

}  // namespace

Recorder::Recorder(const Queue& queue, std::string_view label, Mode mode, Submit submit)
    : queue_(&queue), label_(label), mode_(mode), submit_(std::move(submit)), outer_(innermost) {
  innermost = this;
  if (submit_) outer_ledger_ = Ledger::open(&ledger_);
}

Recorder::~Recorder() {
  innermost = outer_;
  if (submit_) Ledger::open(outer_ledger_);
}

const Recorder* Recorder::current() { return innermost; }

Recorder* Recorder::of(const Queue& queue, std::string_view operation, std::string_view label) {
  if (innermost == nullptr) return nullptr;
  if (innermost->queue_ != &queue) {
    interrupt(operation, label, "uses another queue; give it the same space");
    return nullptr;
  }
  const Mode mode = innermost->mode_;
  return mode == Mode::recording || mode == Mode::deferring ? innermost : nullptr;
}

void Recorder::interrupt(std::string_view operation, std::string_view label, std::string_view why) {
  if (innermost == nullptr) return;
  const Mode mode = innermost->mode_;
  if (mode == Mode::deferring || mode == Mode::bypassed) return innermost->flush();
  fail(operation, label,
       (mode == Mode::native ? "not allowed inside native " : "not allowed while recording ") +
           in_quotes(innermost->label_) + " because it " + std::string(why));
}

void Recorder::bypass(const Queue& queue, std::string_view operation) {
  Recorder* recorder = of(queue, operation, {});
  if (recorder == nullptr) return;
  interrupt(operation, {}, "lets work run at once and unrecorded; use it inside native");
  recorder->mode_ = Mode::bypassed;
}

void Recorder::add(Operation operation) {
  if (mode_ == Mode::deferring && operation.host_driven) {
    flush();
    const Suspension suspension;
    operation.enqueue();
  } else {
    operations_.push_back(std::move(operation));
  }
}

void Recorder::flush() {
  if (!operations_.empty()) {
    ++flushes_;
    const Operations segment = std::exchange(operations_, {});
    const Suspension suspension;
    submit_(segment);
  }
  ledger_.settle();
}

void fence(Queue& queue) {
  Recorder::interrupt("fence", {}, "waits; leave it out, as the work already runs in order");
  queue.wait();
}

}  // namespace refrain::detail
