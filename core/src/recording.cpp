#include <algorithm>

#include <refrain/core/error.hpp>
#include <refrain/core/recording.hpp>

namespace refrain {
namespace detail {

Recorded::Recorded(Queue& queue, std::string_view label, Compile compile, FunctionRef<void()> body)
    : label_(label), queue_(queue.shared_from_this()), compile_(std::move(compile)) {
  Recorder::of(queue, "record", label);
  Recorder recorder(queue, label, Recorder::Mode::recording);
  body();
  operations_ = std::move(recorder.operations());
}

bool Recorded::host_driven() const {
  return std::ranges::any_of(operations_, &Operation::host_driven);
}

Plan Recorded::plan() const {
  if (!compile_) return {"replay", "this backend makes the calls one by one", host_driven()};
  const auto first = std::ranges::find_if(operations_, &Operation::host_driven);
  if (first == operations_.end()) return {"graph", "one launch", false};
  return {"graph", "several launches, as " + std::string(first->kind) + " " +
                       in_quotes(first->label) + " needs the host"};
}

void Recorded::prepare() const {
  if (!compile_ || stages_) return;
  std::vector<std::function<void()>> stages;
  for (auto next = operations_.begin(); next != operations_.end();) {
    const auto end = std::ranges::find_if(next, operations_.end(), &Operation::host_driven);
    if (end != next) stages.push_back(compile_(label_, {next, end}));
    if (end == operations_.end()) break;
    stages.emplace_back(std::cref(end->enqueue));
    next = end + 1;
  }
  stages_ = std::move(stages);
}

void Recorded::launch() const {
  const ProfiledRange range(*queue_, label_);
  // A graph with a loop cannot be a node of another, which therefore takes the operations.
  if (!compile_ || queue_->capturing()) return replay(operations_);
  prepare();
  if (stages_)
    for (const std::function<void()>& stage : *stages_) stage();
}

Operation Recorded::as_operation() const {
  return {.kind = "record",
          .label = label_,
          .enqueue = [self = shared_from_this()] { self->launch(); },
          .host_driven = host_driven(),
          .parts = {shared_from_this(), &operations_}};
}

}  // namespace detail

void Recording::launch() const {
  if (detail::Recorder* outer = detail::Recorder::of(recorded_->queue(), "launch", label()))
    outer->add(recorded_->as_operation());
  else  // a host task may drop this handle
    std::shared_ptr(recorded_)->launch();
}

}  // namespace refrain
