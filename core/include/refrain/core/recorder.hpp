#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <refrain/core/queue.hpp>

namespace refrain::detail {

/// One recorded call.
struct Operation {
  std::string label;
  /// Queues the work. It owns copies of all that it needs.
  std::function<void()> enqueue;
  /// Whether `enqueue` may wait for the device, which no device graph can hold.
  bool host_driven = false;
};

/// While one of these lives, work that this thread gives to `queue` is collected instead of run.
class Recorder {
 public:
  Recorder(const Queue& queue, std::string_view label);
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;
  ~Recorder();

  /// This thread's recorder, or null. Throws if it records another queue.
  static Recorder* of(const Queue& queue, std::string_view operation, std::string_view label);
  /// Throws if this thread is recording. `why` says what the operation does, and the remedy.
  static void forbid(std::string_view operation, std::string_view label, std::string_view why);

  void add(Operation operation) { operations_.push_back(std::move(operation)); }
  std::vector<Operation> take() { return std::move(operations_); }

 private:
  const Queue* queue_;
  std::string_view label_;
  Recorder* outer_;
  std::vector<Operation> operations_;
};

/// Calls `enqueue(label, arguments...)` now, or records the call with copies of the arguments.
template <class Enqueue, class... Arguments>
void submit(const Queue& queue, std::string_view operation, std::string_view label,
            const Enqueue& enqueue, const Arguments&... arguments) {
  if (Recorder* recorder = Recorder::of(queue, operation, label)) {
    recorder->add({std::string(label), [=, name = std::string(label)] {
                     enqueue(std::string_view(name), arguments...);
                   }});
  } else {
    enqueue(label, arguments...);
  }
}

/// What `Space::fence` does: waits for the queue, or throws while recording.
void fence(Queue& queue);

}  // namespace refrain::detail
