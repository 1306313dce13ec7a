#pragma once

#include <algorithm>
#include <optional>

#include <refrain/core/backend/detail/operation.hpp>

#include "capture.hpp"

namespace refrain::detail::cuda {

/// A piece of a StaticGraph's segment that is captured while the body runs, as its native functions
/// must be called at once. They cannot be called again later, so if one invalidates the capture,
/// the work before it is saved from the graph.
class OpenPiece {
 public:
  OpenPiece(DeviceQueue& queue, std::string_view label)
      : queue_(queue), capture_(queue, label, Capture::From::queue_stream) {}

  /// Whether the graph has gained nodes since the last operation.
  bool has_foreign_nodes() const { return count_nodes(capture_.graph()) != nodes_.size(); }

  /// Captures an operation. False if a graph cannot hold it. `trusted` says
  /// that it is known to use the right stream.
  bool take(const Operation& operation, bool trusted) {
    capture_.trust_natives(trusted);
    try {
      operation.enqueue();
    } catch (...) {
      if (capture_.invalidated()) return false;
      adopt_nodes();
      throw;
    }
    return !capture_.invalidated() && adopt_nodes();
  }

  /// Whether the last operation gave the graph a node.
  bool grew() const { return grew_; }

  /// The graph of all that was taken, or nothing if the capture is invalidated.
  std::optional<Capture::Result> finish() {
    if (capture_.invalidated()) return std::nullopt;
    return capture_.finish();
  }

  /// The graph of what was taken whole, or null if that is nothing. Throws if it is lost.
  Graph salvage() const {
    if (nodes_.empty()) return nullptr;
    Graph saved = copy_of(queue_.gpu(), capture_.graph(), nodes_);
    if (!saved)
      fail(
          "StaticGraph", {},
          "a native function or another thread has spoilt its capture, and the work before that is "
          "lost, as it allocates; give cuBLAS a workspace, and put what waits in a host_task");
    return saved;
  }

 private:
  /// Adds the graph's new nodes to `nodes_`, unless one would not do.
  bool adopt_nodes() {
    Nodes& all = latest_;
    list_nodes(capture_.graph(), nodes_.size() + 1, all);
    if (!std::equal(nodes_.begin(), nodes_.end(), all.begin()))  // CUDA promises no order
      std::ranges::partition(all, [&](auto node) { return std::ranges::count(nodes_, node) > 0; });
    if (copies_pageable_memory(std::span(all).subspan(nodes_.size()))) return false;
    grew_ = all.size() > nodes_.size();
    nodes_.swap(all);
    return true;
  }

  DeviceQueue& queue_;
  Capture capture_;
  /// The nodes of what was taken whole, and room to list the graph's.
  Nodes nodes_, latest_;
  bool grew_ = false;
};

}  // namespace refrain::detail::cuda
