#include <algorithm>
#include <optional>

#include <refrain/core/base/error.hpp>
#include <refrain/core/graph/recording.hpp>

#include "swaps.hpp"

namespace refrain {
namespace detail {

Recorded::Recorded(Queue& queue, std::string_view label, Author author, Compile compile,
                   FunctionRef<void()> body)
    : label_(label),
      author_(author),
      queue_(queue.shared_from_this()),
      compile_(std::move(compile)) {
  std::optional<Recorder> recorder;
  {
    const Turn turn(queue, "record", label);
    recorder.emplace(
        queue, label,
        author == Author::library ? Recorder::Mode::assembling : Recorder::Mode::recording);
  }
  SwapLog log(label, author == Author::user);
  body();
  operations_ = recorder->finish();
  swaps_ = log.finish();
}

void Recorded::note_launch() const {
  if (swaps_) SwapLog::note_launch(*swaps_);
}

void Recorded::require_repeatable(std::span<const Recorded* const> steps) {
  SwapLog log({}, true);
  for (int pass = 0; pass < 2; ++pass)
    for (const Recorded* step : steps) step->note_launch();
}

bool Recorded::host_driven() const {
  return std::ranges::any_of(operations_, &Operation::host_driven);
}

Plan Recorded::plan() const {
  if (!compile_) return {"replay", "this backend makes the calls one by one", host_driven()};
  if (refused_)
    return {"replay",
            "its native work waits, uses the default stream or copies unpinned memory, or another "
            "thread spoilt its capture"};
  const auto first = std::ranges::find_if(operations_, &Operation::host_driven);
  if (first == operations_.end()) return {"graph", "one launch", false};
  return {"graph", "several launches, as " + std::string(first->kind) + " " +
                       in_quotes(first->label) + " needs the host"};
}

void Recorded::prepare_if_outermost() const {
  const Turn turn(*queue_, "record", label());
  if (turn.recorder() == nullptr && Recorder::current() == nullptr) prepare();
}

void Recorded::prepare() const {
  if (!compile_ || stages_) return;
  std::vector<std::function<void()>> stages;
  for (auto next = operations_.begin(); next != operations_.end();) {
    const auto end = std::ranges::find_if(next, operations_.end(), &Operation::host_driven);
    if (const std::span<const Operation> run(next, end); !run.empty()) {
      std::function<void()> graph = compile_(label(), run);
      refused_ = refused_ || !graph;
      stages.push_back(graph ? std::move(graph) : [run] { replay(run); });
    }
    if (end == operations_.end()) break;
    stages.emplace_back(std::cref(end->enqueue));
    next = end + 1;
  }
  stages_ = std::move(stages);
}

void Recorded::launch() const {
  const ProfiledRange range(*queue_, label());
  // A graph with a loop cannot be a node of another, which therefore takes the operations.
  if (!compile_ || queue_->capturing()) return replay(operations_);
  prepare();
  if (stages_)
    for (const std::function<void()>& stage : *stages_) stage();
}

Operation Recorded::as_operation() const {
  return {.kind = "record",
          .label = std::string(label()),
          .enqueue = [self = shared_from_this()] { self->launch(); },
          .host_driven = host_driven(),
          .parts = {shared_from_this(), &operations_}};
}

}  // namespace detail

void Recording::launch() const {
  const std::shared_ptr recorded = recorded_;  // a host task may drop this handle
  const detail::Turn turn(recorded->queue(), "launch", label());
  recorded->note_launch();
  if (detail::Recorder* outer = turn.recorder())
    outer->add(recorded->as_operation());
  else
    recorded->launch();
}

}  // namespace refrain
