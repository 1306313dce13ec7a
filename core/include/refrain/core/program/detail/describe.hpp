#pragma once

// A program's steps as a tree of Operations, for what need not know their types.

#include <memory>
#include <string>
#include <utility>

#include <refrain/core/backend/detail/operation.hpp>
#include <refrain/core/program/detail/step_types.hpp>

namespace refrain::detail {

template <class... Steps>
std::shared_ptr<const Operations> describe_all(const Sequence<Steps...>& steps);

template <class P, class Body>
Operation describe(const ForStep<P, Body>& step) {
  return {"for_step", std::string(step.label.text())};
}
template <class P, class R, class Body, class Update>
Operation describe(const ReduceStep<P, R, Body, Update>& step) {
  return {"reduce_step", std::string(step.label.text())};
}
template <class P, class R, class Body, class Update>
Operation describe(const ScanStep<P, R, Body, Update>& step) {
  return {"scan_step", std::string(step.label.text())};
}
template <class... Steps>
Operation describe(const Independent<Steps...>& group) {
  return {.kind = "independent",
          .flow = Operation::Flow::side_by_side,
          .parts = describe_all(group.members)};
}
template <class Update>
Operation describe(const UpdateStep<Update>& step) {
  return {"update_step", std::string(step.label.text())};
}
inline Operation describe(const RecordingStep& step) {
  return step.recording.detail_recorded().as_operation();
}
template <class Condition, class Body>
Operation describe(const Loop<Condition, Body>& loop) {
  return {.kind = "while", .flow = Operation::Flow::repeated, .parts = describe_all(loop.body)};
}
template <class Condition, class Body>
Operation describe(const Branch<Condition, Body>& branch) {
  return {.kind = "if", .flow = Operation::Flow::conditional, .parts = describe_all(branch.body)};
}

template <class... Steps>
void describe_into(Operations& described, const Sequence<Steps...>& steps) {
  if constexpr (sizeof...(Steps) > 0) {
    described.push_back(describe(steps.first));
    describe_into(described, steps.rest);
  }
}

template <class... Steps>
std::shared_ptr<const Operations> describe_all(const Sequence<Steps...>& steps) {
  Operations described;
  describe_into(described, steps);
  return std::make_shared<const Operations>(std::move(described));
}

}  // namespace refrain::detail
