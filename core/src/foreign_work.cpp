#include <refrain/core/foreign_work.hpp>
#include <refrain/core/recorder.hpp>

namespace refrain::detail {
namespace {

void add_or_enqueue(const Queue& queue, Operation operation) {
  if (Recorder* recorder = Recorder::of(queue, operation.kind, operation.label))
    recorder->add(std::move(operation));
  else
    operation.enqueue();
}

}  // namespace

void submit_native(Queue& queue, std::string_view label, std::function<void()> work,
                   const void* workspace) {
  auto enqueue = [&queue, name = std::string(label), call = std::move(work)] {
    const ProfiledRange range(queue, name);
    const Recorder guard(queue, name, Recorder::Mode::native);
    queue.run_native(name, call);
  };
  add_or_enqueue(queue, {.kind = "native",
                         .label = std::string(label),
                         .enqueue = std::move(enqueue),
                         .workspace = workspace});
}

void submit_host_task(Queue& queue, std::string_view label, std::function<void()> task) {
  auto enqueue = [&queue, name = std::string(label), call = std::move(task)] {
    Recorder::interrupt("host_task", name, "waits; put it before or after");
    queue.wait();
    const ProfiledRange range(queue, name);
    call();
  };
  add_or_enqueue(queue, {.kind = "host_task",
                         .label = std::string(label),
                         .enqueue = std::move(enqueue),
                         .host_driven = true});
}

}  // namespace refrain::detail
