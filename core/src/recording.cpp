#include <algorithm>

#include <refrain/core/recording.hpp>

namespace refrain {
namespace detail {

void Recorded::replay() const {
  for (const Operation& operation : operations) operation.enqueue();
}

void Recorded::launch() const {
  if (compiled)
    compiled();
  else
    replay();
}

bool Recorded::host_driven() const {
  return std::ranges::any_of(operations, &Operation::host_driven);
}

}  // namespace detail

void Recording::launch() const {
  // A device graph with a loop cannot be a node of another, so the outer recording takes the
  // operations themselves.
  if (detail::Recorder* outer = detail::Recorder::of(*recorded_->queue, "launch", label()))
    outer->add(
        {recorded_->label, [inner = recorded_] { inner->replay(); }, recorded_->host_driven()});
  else
    recorded_->launch();
}

}  // namespace refrain
