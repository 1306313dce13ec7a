#include <refrain/core/error.hpp>
#include <refrain/core/recorder.hpp>

namespace refrain::detail {
namespace {

thread_local Recorder* innermost = nullptr;

}  // namespace

Recorder::Recorder(const Queue& queue, std::string_view label)
    : queue_(&queue), label_(label), outer_(of(queue, "record", label)) {
  innermost = this;
}

Recorder::~Recorder() { innermost = outer_; }

Recorder* Recorder::of(const Queue& queue, std::string_view operation, std::string_view label) {
  if (innermost != nullptr && innermost->queue_ != &queue)
    forbid(operation, label, "uses another queue; give it the space that is being recorded");
  return innermost;
}

void Recorder::forbid(std::string_view operation, std::string_view label, std::string_view why) {
  if (innermost != nullptr)
    fail(operation, label,
         "not allowed while recording " + in_quotes(innermost->label_) + " because it " +
             std::string(why));
}

void fence(Queue& queue) {
  Recorder::forbid("fence", {}, "waits; recorded work already runs in order");
  queue.wait();
}

}  // namespace refrain::detail
