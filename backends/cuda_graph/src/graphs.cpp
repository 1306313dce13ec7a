#include <algorithm>
#include <list>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include <refrain/cuda_graph/graphs.hpp>

#include "executable.hpp"

namespace refrain::detail::cuda {

std::function<void()> build_graph(DeviceQueue& queue, std::string_view label,
                                  FunctionRef<void()> enqueue) {
  const DeviceScope scope(queue.gpu());
  const std::optional<Capture::Result> captured = Capture::for_later(queue, label, enqueue);
  if (!captured) return nullptr;
  return [&queue, executable = Executable(queue, label, captured->graph.get()),
          name = std::string(label)] {
    const DeviceScope launching(queue.gpu());
    executable.launch(name, queue.stream());
  };
}

namespace {

constexpr std::size_t most_programs = 32;

struct KeptProgram {
  ProgramIdentity identity;
  Signature signature;
  Executable executable;

  bool may_serve(const ProgramIdentity& other, const Signature& its_signature) const {
    return signature == its_signature &&
           (identity.labels == other.labels || std::ranges::any_of(identity.labels, &Label::alone));
  }
};

/// The latest to run is first.
using KeptPrograms = std::list<KeptProgram>;

}  // namespace

bool launch_kept_graph(DeviceQueue& queue, ProgramIdentity identity, FunctionRef<void()> enqueue) {
  constexpr std::string_view name = "program";
  if (std::ranges::any_of(identity.labels, &Label::anonymous)) return false;
  const DeviceScope scope(queue.gpu());
  if (!queue.kept_graphs) queue.kept_graphs = std::make_shared<KeptPrograms>();
  auto& all = *static_cast<KeptPrograms*>(queue.kept_graphs.get());

  auto kept = std::ranges::find(all, identity, &KeptProgram::identity);
  if (kept == all.end()) {
    std::optional<Capture::Result> captured = Capture::for_later(queue, name, enqueue);
    if (!captured) return false;
    kept = std::ranges::find_if(
        all, [&](const KeptProgram& its) { return its.may_serve(identity, captured->signature); });
    if (kept != all.end() && kept->executable.update(captured->graph)) {
      kept->identity = std::move(identity);
    } else {
      if (kept != all.end()) all.erase(kept);
      if (all.size() == most_programs) all.pop_back();
      kept = all.insert(
          all.begin(), {std::move(identity), std::move(captured->signature),
                        Executable(queue, name, captured->graph.get(), Executable::Keeper::queue)});
    }
  }
  all.splice(all.begin(), all, kept);
  kept->executable.launch(name, queue.stream());
  return true;
}

}  // namespace refrain::detail::cuda
