#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <string>

#include <refrain/cuda_graph/graphs.hpp>

#include "executable.hpp"

namespace refrain::detail::cuda {
namespace {

/// Captures a StaticGraph's work afresh each time, and moves its arguments into an executable graph
/// that was built for the same signature. Patching single nodes is little faster, and could not
/// follow the calls of another library.
class Refresher final : public GraphCache {
 public:
  explicit Refresher(DeviceQueue& queue) : queue_(&queue) {}

  Outcome submit(std::span<const Operation> operations) override {
    Outcome slowest = Outcome::refreshed;
    for (std::size_t piece = 0; !operations.empty(); ++piece) {
      const std::size_t length = std::min(piece_length, operations.size());
      slowest = std::max(slowest, submit_piece(piece, operations.first(length)));
      operations = operations.subspan(length);
    }
    return slowest;
  }

 private:
  static constexpr std::string_view label = "StaticGraph";
  /// The GPU runs one piece of a segment while the host captures the next.
  static constexpr std::size_t piece_length = 32;
  /// Like pieces take this many graphs in turn, so that none is updated just after its launch.
  static constexpr std::size_t turns = 8;
  static constexpr std::size_t most_graphs = 512;

  struct Kept {
    Executable executable;
    std::uint64_t last_use;
  };

  Outcome submit_piece(std::size_t piece, std::span<const Operation> operations) {
    std::optional<Outcome> outcome;
    if (refused_.empty() || !refused_.contains(names_of(operations)))
      outcome = launch_as_graph(piece, operations);
    if (outcome) return *outcome;
    // This either works, or throws at the operation that is to blame, after those before it.
    replay(operations);
    if (refused_.size() == most_graphs) refused_.clear();
    refused_.insert(names_of(operations));
    return Outcome::direct;
  }

  /// Queues nothing and gives nothing if the operations cannot be a graph.
  std::optional<Outcome> launch_as_graph(std::size_t piece, std::span<const Operation> operations) {
    try {
      Capture::Result captured = Capture::of(*queue_, label, [&] { replay(operations); });
      captured.signature.push_back(piece % turns);
      auto kept = graphs_.find(captured.signature);
      const bool refreshed =
          kept != graphs_.end() && kept->second.executable.update(captured.graph);
      if (!refreshed) kept = build(std::move(captured));
      kept->second.last_use = ++uses_;
      kept->second.executable.launch(label);
      return refreshed ? Outcome::refreshed : Outcome::built;
    } catch (...) {
      return std::nullopt;
    }
  }

  std::map<Signature, Kept>::iterator build(Capture::Result captured) {
    graphs_.erase(captured.signature);
    if (graphs_.size() == most_graphs)
      graphs_.erase(std::ranges::min_element(
          graphs_, {}, [](const auto& entry) { return entry.second.last_use; }));
    const Kept kept{Executable(*queue_, label, captured.graph), 0};
    return graphs_.emplace(std::move(captured.signature), kept).first;
  }

  static std::string names_of(std::span<const Operation> operations) {
    std::string names;
    for (const Operation& operation : operations)
      names.append(operation.kind).append(operation.label).append("\n");
    return names;
  }

  DeviceQueue* queue_;
  std::map<Signature, Kept> graphs_;
  std::uint64_t uses_ = 0;
  /// The pieces that run directly but not as a graph.
  std::set<std::string> refused_;
};

}  // namespace

std::function<void()> build_graph(DeviceQueue& queue, std::string_view label,
                                  FunctionRef<void()> enqueue) {
  return [executable = Executable(queue, label, Capture::of(queue, label, enqueue).graph),
          name = std::string(label)] { executable.launch(name); };
}

std::unique_ptr<GraphCache> make_graph_cache(DeviceQueue& queue) {
  return std::make_unique<Refresher>(queue);
}

}  // namespace refrain::detail::cuda
