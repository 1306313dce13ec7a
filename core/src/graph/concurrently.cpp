#include <algorithm>
#include <iterator>
#include <map>

#include <refrain/core/base/error.hpp>
#include <refrain/core/graph/concurrently.hpp>
#include <refrain/core/recorder.hpp>

namespace refrain::detail {
namespace {

/// Which branch uses each workspace.
using Claims = std::map<const void*, std::size_t>;

/// Claims the operation's workspaces for a branch. False if another branch has one of them.
bool claim(Claims& claims, const Operation& operation, std::size_t branch) {
  if (operation.workspace != nullptr &&
      claims.try_emplace(operation.workspace, branch).first->second != branch)
    return false;
  return !operation.parts || std::ranges::all_of(*operation.parts, [&](const Operation& part) {
    return claim(claims, part, branch);
  });
}

/// Whether the branches can run side by side. Branch k is `all[bounds[k]]` up to the next bound.
bool independent(const Operations& all, const std::vector<std::size_t>& bounds) {
  Claims claims;
  for (std::size_t k = 0; k + 1 < bounds.size(); ++k)
    for (std::size_t i = bounds[k]; i < bounds[k + 1]; ++i)
      if (all[i].host_driven || !claim(claims, all[i], k)) return false;
  return true;
}

/// Moves the branches out of `all`, into one operation.
Operation gather(Queue& queue, Operations& all, const std::vector<std::size_t>& bounds) {
  const auto at = [&](std::size_t bound) {
    return std::make_move_iterator(all.begin() + static_cast<std::ptrdiff_t>(bound));
  };
  const auto branches = std::make_shared<Operations>();
  for (std::size_t k = 0; k + 1 < bounds.size(); ++k)
    branches->push_back(
        {.kind = {}, .parts = std::make_shared<Operations>(at(bounds[k]), at(bounds[k + 1]))});
  all.resize(bounds.front());
  const auto enqueue = [&queue, branches] {
    queue.run_branches(branches->size(), [&](std::size_t k) { replay(*(*branches)[k].parts); });
  };
  return {.kind = "concurrently",
          .enqueue = enqueue,
          .flow = Operation::Flow::side_by_side,
          .parts = branches};
}

}  // namespace

void run_concurrently(Queue& queue, Index count, FunctionRef<void(Index)> branch) {
  in_range("concurrently", {}, "the count", count, 0);
  const auto in_turn = [&](const auto& work) {
    const Turn turn(queue, "concurrently", {});
    if (turn.recorder() != nullptr && turn.recorder()->on_this_thread()) work(*turn.recorder());
  };
  Recorder* recorder = nullptr;
  std::size_t disturbances = 0;
  std::vector<std::size_t> bounds;
  in_turn([&](Recorder& found) {
    recorder = &found;
    disturbances = found.disturbances();
    bounds.push_back(found.operations().size());
  });
  if (recorder == nullptr) return queue.call_branches(count, branch);

  // The branches are collected as plain work, which is what they stay if one throws or waits.
  ++recorder->branching;
  const Finally afterwards([recorder] { --recorder->branching; });
  for (Index k = 0; k < count; ++k) {
    branch(k);
    in_turn([&](Recorder& same) {
      if (same.operations().size() != bounds.back()) bounds.push_back(same.operations().size());
    });
  }
  in_turn([&](Recorder& same) {
    Operations& all = same.operations();
    if (same.disturbances() == disturbances && bounds.size() > 2 && independent(all, bounds))
      same.add(gather(queue, all, bounds));
  });
}

}  // namespace refrain::detail
