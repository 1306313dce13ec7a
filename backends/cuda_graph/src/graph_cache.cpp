#include <algorithm>
#include <bit>
#include <map>
#include <optional>
#include <string>

#include <refrain/cuda_graph/graphs.hpp>

#include "listing.hpp"
#include "nodes.hpp"

namespace refrain::detail::cuda {
namespace {

using Outcome = GraphCache::Outcome;
using Piece = std::span<const Operation>;

constexpr std::string_view label = "StaticGraph";
/// The GPU runs one piece of a segment while the host prepares the next.
constexpr std::size_t piece_length = 32;
/// Like pieces take this many graphs in turn, so that none is changed just after its launch.
constexpr std::size_t turns = 8;
constexpr std::size_t most_graphs = 512;

/// Graphs by signature. When there are too many, the one that was unused for longest goes.
template <class Kept>
class Shelf {
 public:
  Kept* find(const Signature& signature) {
    const auto found = entries_.find(signature);
    if (found == entries_.end()) return nullptr;
    found->second.last_use = ++uses_;
    return &found->second.kept;
  }

  /// Replaces any graph with this signature by what `build` gives.
  template <class Build>
  Kept* put(const Signature& signature, const Build& build) {
    entries_.erase(signature);
    if (entries_.size() == most_graphs)
      entries_.erase(std::ranges::min_element(
          entries_, {}, [](const auto& entry) { return entry.second.last_use; }));
    return &entries_.emplace(signature, Entry{build(), ++uses_}).first->second.kept;
  }

 private:
  struct Entry {
    Kept kept;
    std::uint64_t last_use;
  };
  std::map<Signature, Entry> entries_;
  std::uint64_t uses_ = 0;
};

/// Gives the graphs of a StaticGraph their new arguments.
///
/// Patterns and copies are patched node by node, at 0.5 microseconds each on a Xeon. A piece with
/// anything else is captured afresh and the graph updated from that, at 1.3.
class Refresher final : public GraphCache {
 public:
  explicit Refresher(DeviceQueue& queue) : queue_(&queue) {}

  Outcome submit(std::span<const Operation> operations) override {
    const DeviceScope scope(queue_->device());
    Outcome slowest = Outcome::refreshed;
    for (std::size_t number = 0; !operations.empty(); ++number) {
      const Piece piece = operations.first(std::min(piece_length, operations.size()));
      slowest = std::max(slowest, submit_piece(piece, number % turns));
      operations = operations.subspan(piece.size());
    }
    return slowest;
  }

 private:
  struct Patchable {
    Executable executable;
    /// Its nodes are how CUDA is told what to patch.
    Capture::Result source;
    Listing arguments;
  };

  Outcome submit_piece(Piece piece, std::size_t turn) {
    // A refusal may be for a call that is made only once, so a graph is tried again, ever less
    // often.
    const auto refusals = refusals_.empty() ? refusals_.end() : refusals_.find(names_of(piece));
    if (refusals == refusals_.end() || std::has_single_bit(refusals->second)) {
      if (const std::optional<Outcome> outcome = launch_as_graph(piece, turn)) {
        if (refusals != refusals_.end()) refusals_.erase(refusals);
        return *outcome;
      }
    }
    // This either works, or throws at the operation that is to blame, after those before it.
    replay(piece);
    if (refusals_.size() == most_graphs) refusals_.clear();
    ++refusals_[names_of(piece)];
    return Outcome::direct;
  }

  /// Queues nothing and gives nothing if the piece cannot be a graph.
  std::optional<Outcome> launch_as_graph(Piece piece, std::size_t turn) {
    try {
      std::optional<Listing> listing = Listing::of(*queue_, piece);
      return listing ? launch_patched(piece, turn, *listing) : launch_updated(piece, turn);
    } catch (...) {
      return std::nullopt;
    }
  }

  Outcome launch_patched(Piece piece, std::size_t turn, Listing& listing) {
    Signature signature = listing.signature();
    if (signature.empty()) return Outcome::refreshed;  // every extent is 0
    signature.push_back(turn);
    Patchable* kept = patchable_.find(signature);
    const bool patched =
        kept != nullptr && listing.patch(kept->executable, kept->source.nodes, kept->arguments);
    if (!patched)
      kept = patchable_.put(signature, [&] {
        Capture::Result captured = capture(piece);
        return Patchable{Executable(label, captured.graph), std::move(captured), {}};
      });
    kept->arguments = std::move(listing);
    kept->executable.launch(label, queue_->stream());
    return patched ? Outcome::refreshed : Outcome::built;
  }

  std::optional<Outcome> launch_updated(Piece piece, std::size_t turn) {
    Capture::Result captured = capture(piece);
    // That memory may be a capture of a native function, which is gone before the graph runs.
    if (copies_pageable_memory(captured.graph.get())) return std::nullopt;
    captured.signature.push_back(turn);
    const Executable* kept = updatable_.find(captured.signature);
    const bool updated = kept != nullptr && kept->update(captured.graph);
    if (!updated)
      kept = updatable_.put(captured.signature, [&] { return Executable(label, captured.graph); });
    kept->launch(label, queue_->stream());
    return updated ? Outcome::refreshed : Outcome::built;
  }

  Capture::Result capture(Piece piece) const {
    return Capture::of(*queue_, label, [&] { replay(piece); });
  }

  static std::string names_of(Piece piece) {
    std::string names;
    for (const Operation& operation : piece)
      names.append(operation.kind).append(operation.label).append("\n");
    return names;
  }

  DeviceQueue* queue_;
  Shelf<Patchable> patchable_;
  Shelf<Executable> updatable_;
  /// How many times in a row each piece has had to run without a graph.
  std::map<std::string, std::uint64_t> refusals_;
};

}  // namespace

std::unique_ptr<GraphCache> make_graph_cache(DeviceQueue& queue) {
  return std::make_unique<Refresher>(queue);
}

}  // namespace refrain::detail::cuda
