#pragma once

#include <optional>

#include <refrain/core/backend/detail/operation.hpp>

#include "capture.hpp"

namespace refrain::detail::cuda {

/// A piece of a StaticGraph's segment that is captured while the body runs, as its native functions
/// must be called at once. They cannot be called again later, so if one spoils the capture, the
/// work before it is saved from the graph.
class OpenPiece {
 public:
  OpenPiece(DeviceQueue& queue, std::string_view label)
      : queue_(queue), capture_(queue, label, Capture::From::queue_stream) {}

  /// Whether the graph has gained nodes since the last operation.
  bool has_strangers() const { return count_nodes(capture_.graph()) != nodes_.size(); }

  /// Captures an operation. False if a graph cannot hold it. `trusted` says
  /// that it is known to use the right stream.
  bool take(const Operation& operation, bool trusted);
  /// Whether the last operation gave the graph a node.
  bool grew() const { return grew_; }

  /// The graph of all that was taken, or nothing if the capture is spoilt.
  std::optional<Capture::Result> finish();
  /// The graph of what was taken whole, or null if that is nothing. Throws if it is lost.
  Graph salvage() const;

 private:
  /// Adds the graph's new nodes to `nodes_`, unless one would not do.
  bool adopt_nodes();

  DeviceQueue& queue_;
  Capture capture_;
  /// The nodes of what was taken whole, and room to list the graph's.
  Nodes nodes_, latest_;
  bool grew_ = false;
};

}  // namespace refrain::detail::cuda
