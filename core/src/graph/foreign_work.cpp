#include <refrain/core/graph/foreign_work.hpp>
#include <refrain/core/recorder.hpp>

#include "../backend/queue_access.hpp"

namespace refrain::detail {

void submit_native(Queue& queue, std::string_view label, std::function<void()> work,
                   const NativeTraits& traits) {
  Operation operation{.kind = "native",
                      .label = std::string(label),
                      .workspace = traits.workspace,
                      .function = &work.target_type()};
  operation.enqueue = [&queue, name = std::string(label), call = std::move(work),
                       knows_stream = traits.knows_stream] {
    const ProfiledRange range(queue, name);
    const Recorder guard(queue, name, Recorder::Mode::native);
    queue.run_native({name, call, knows_stream});
  };
  const Turn turn(queue, operation.kind, label);
  if (turn.recorder() == nullptr)
    operation.enqueue();
  else if (traits.owns_arguments)
    turn.recorder()->add(std::move(operation));
  else
    turn.recorder()->add_native(std::move(operation));
}

void submit_host_task(Queue& queue, std::string_view label, std::function<void()> task) {
  auto enqueue = [&queue, name = std::string(label), call = std::move(task)] {
    if (Recorder* native = innermost_recorder; native != nullptr && !native->defers())
      native->interrupt("host_task", name, "waits; put it before or after");
    queue.wait();
    const ProfiledRange range(queue, name);
    Turn::run_unlocked(queue, name, call);
  };
  const Turn turn(queue, "host_task", label);
  if (turn.recorder() == nullptr) return enqueue();
  turn.recorder()->add({.kind = "host_task",
                        .label = std::string(label),
                        .enqueue = std::move(enqueue),
                        .host_driven = true});
}

}  // namespace refrain::detail
