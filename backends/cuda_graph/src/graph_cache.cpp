#include <algorithm>
#include <bit>
#include <map>
#include <optional>
#include <string>
#include <typeinfo>
#include <utility>

#include <refrain/cuda_graph/graphs.hpp>

#include "executable.hpp"
#include "launch_list.hpp"
#include "open_piece.hpp"

namespace refrain::detail::cuda {
namespace {

using Outcome = GraphCache::Outcome;
using Piece = std::span<const Operation>;

constexpr std::string_view label = "StaticGraph";
/// The GPU runs one piece of a segment while the host prepares the next.
constexpr std::size_t piece_length = 32;
/// Pieces with the same signature rotate through this many graphs, so that none is updated just
/// after its launch.
constexpr std::size_t turns = 8;

/// A capture may have failed for a call that is made only once, so it is retried with exponential
/// backoff.
bool worth_trying(std::uint64_t refusals) { return refusals == 0 || std::has_single_bit(refusals); }

/// Gives the graphs of a StaticGraph their new arguments.
///
/// Patterns and copies are patched node by node, at 0.5 microseconds each on a Xeon. A piece with
/// anything else is captured afresh and the graph updated from that, at 1.3. One with a user's
/// native function is captured as the body runs; see OpenPiece.
class UpdatingCache final : public GraphCache {
 public:
  explicit UpdatingCache(DeviceQueue& queue) : owner_(queue.shared_from_this()), queue_(&queue) {}

  Outcome submit(std::span<const Operation> operations) override {
    const DeviceScope scope(queue_->gpu());
    const Finally end_segment([this] { discard(); });
    if (open_ && joins_open_piece(operations)) {
      for (const Operation& operation : operations) feed(operation);
      operations = {};
    }
    submit_pieces(operations);
    return slowest_;
  }

  void run_native(Operations& held, Operation&& call, bool in_branch) override {
    const DeviceScope scope(queue_->gpu());
    if (natives_.size() >= most_graphs) {
      close();
      natives_.clear();
    }
    Native& known = natives_[{call.function, std::hash<std::string>{}(call.label)}];
    const bool tries = worth_trying(known.refusals);
    if (tries && in_branch) {
      close();
      if (hold_as_child(held, call, known)) return;
    }
    if (!tries || in_branch) {
      submit_pieces(std::exchange(held, {}));
      return run_directly(call, known);
    }

    // Until it has been captured once, it gets a capture of its own, so that it cannot invalidate
    // other work's.
    if (!known.captured) close();
    Operations before = std::exchange(held, {});
    if (joins_open_piece(before))
      for (Operation& operation : before) feed(taken_.emplace_back(std::move(operation)));
    else
      submit_pieces(before);
    feed(taken_.emplace_back(std::move(call)), &known);
    if (taken_.size() >= piece_length) close();
  }

  void discard() noexcept override {
    open_.reset();
    taken_.clear();
    last_native_ = nullptr;
    pieces_ = 0;
    slowest_ = Outcome::refreshed;
  }

  bool bound_to_thread() const override { return open_.has_value(); }

  bool overtaken() const override {
    if (!open_) return false;
    const DeviceScope scope(queue_->gpu());
    return open_->has_foreign_nodes();
  }

 private:
  struct Patchable {
    Executable executable;
    /// Its nodes are how CUDA is told what to patch.
    Capture::Result source;
    LaunchList arguments;
  };

  /// What has been seen of a native function.
  struct Native {
    bool captured = false;
    /// How many times in a row it has had to run without a graph.
    std::uint64_t refusals = 0;
  };

  void note(Outcome outcome) { slowest_ = std::max(slowest_, outcome); }
  std::size_t next_turn() { return pieces_++ % turns; }

  void run_directly(const Operation& operation, Native& known) {
    ++known.refusals;
    note(Outcome::direct);
    operation.enqueue();
  }

  /// A graph with a loop could not be salvaged, and a long chain is faster patched.
  static bool joins_open_piece(Piece operations) {
    return operations.size() < piece_length &&
           std::ranges::none_of(operations, [](const Operation& its) { return !!its.parts; });
  }

  /// Adds an operation to the open piece, or else runs it after that.
  void feed(const Operation& operation, Native* known = nullptr) {
    if (!open_) open_.emplace(*queue_, label);
    if (known != nullptr) last_native_ = known;
    const bool trusted = known == nullptr || known->captured;
    bool taken = open_->take(operation, trusted);
    // One that has used the right stream before may have been given another.
    if (taken && known != nullptr && trusted && !open_->grew())
      taken = open_->take(operation, false);
    if (taken) {
      if (known != nullptr) *known = {.captured = known->captured || open_->grew()};
      return;
    }
    launch_salvage(open_->salvage());
    operation.enqueue();
  }

  /// Ends the open piece, and launches what was saved of it.
  void launch_salvage(const Graph& saved) {
    open_.reset();
    if (saved) Executable(*queue_, label, saved.get()).launch(label, queue_->stream());
    if (last_native_ != nullptr) ++std::exchange(last_native_, nullptr)->refusals;
    note(Outcome::direct);
  }

  /// Launches the open piece, if there is one.
  void close() {
    if (open_) {
      std::optional<Capture::Result> captured = open_->finish();
      if (captured) {
        open_.reset();
        note(launch_updated(*captured, next_turn()));
      } else {
        launch_salvage(open_->salvage());
      }
    }
    last_native_ = nullptr;
    taken_.clear();
  }

  /// Captures a native function as a graph of its own, which can be put in a branch later.
  bool hold_as_child(Operations& held, Operation& call, Native& known) {
    std::optional<Capture::Result> captured;
    try {
      captured = Capture::of(*queue_, label, call.enqueue);
    } catch (const NotCapturable&) {
      return false;
    }
    if (!captured) return false;
    const Nodes nodes = nodes_of(captured->graph.get());
    if (unfit_for_node_body(nodes)) return false;
    known = {.captured = known.captured || !nodes.empty()};
    const auto add = [queue = queue_, graph = std::shared_ptr(std::move(captured->graph)),
                      captures = std::move(call.enqueue)] {
      if (queue->capturing())
        Capture::current(*queue).add_child(graph.get());
      else
        Executable(*queue, label, graph.get()).launch(label, queue->stream());
    };
    call.enqueue = [queue = queue_, add, name = call.label] {
      queue->run_native({name, add, true});
    };
    held.push_back(std::move(call));
    return true;
  }

  void submit_pieces(Piece operations) {
    close();
    while (!operations.empty()) {
      const Piece piece = operations.first(std::min(piece_length, operations.size()));
      note(submit_piece(piece, next_turn()));
      operations = operations.subspan(piece.size());
    }
  }

  Outcome submit_piece(Piece piece, std::size_t turn) {
    const auto refusals = refusals_.empty() ? refusals_.end() : refusals_.find(names_of(piece));
    if (refusals == refusals_.end() || worth_trying(refusals->second)) {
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
      if (launches_.list(*queue_, piece)) return launch_patched(piece, turn);
      Capture::Result captured = capture(piece);
      // That memory may be a local of a native function, which is gone before the graph runs.
      if (copies_pageable_memory(nodes_of(captured.graph.get()))) return std::nullopt;
      return launch_updated(captured, turn);
    } catch (const WrongStream&) {
      throw;
    } catch (...) {
      return std::nullopt;
    }
  }

  Outcome launch_patched(Piece piece, std::size_t turn) {
    Signature& signature = launches_.signature();
    if (signature.empty()) return Outcome::refreshed;  // every extent is 0
    signature.push_back(turn);
    Patchable* kept = patchable_.find(signature);
    const bool patched =
        kept != nullptr && launches_.patch(kept->executable, kept->source.nodes, kept->arguments);
    if (!patched)
      kept = patchable_.put(signature, [&] {
        Capture::Result captured = capture(piece);
        return Patchable{Executable(*queue_, label, captured.graph.get()), std::move(captured), {}};
      });
    std::swap(kept->arguments, launches_);
    kept->executable.launch(label, queue_->stream());
    return patched ? Outcome::refreshed : Outcome::built;
  }

  Outcome launch_updated(Capture::Result& captured, std::size_t turn) {
    captured.signature.push_back(turn);
    const Executable* kept = updatable_.find(captured.signature);
    const bool updated = kept != nullptr && kept->update(captured.graph);
    if (!updated)
      kept = updatable_.put(captured.signature,
                            [&] { return Executable(*queue_, label, captured.graph.get()); });
    kept->launch(label, queue_->stream());
    return updated ? Outcome::refreshed : Outcome::built;
  }

  Capture::Result capture(Piece piece) const {
    Capture capture(*queue_, label, Capture::From::any_stream);
    replay(piece);
    return capture.finish();
  }

  static std::string names_of(Piece piece) {
    std::string names;
    for (const Operation& operation : piece)
      names.append(operation.kind).append(operation.label).append("\n");
    return names;
  }

  std::shared_ptr<Queue> owner_;
  DeviceQueue* queue_;
  LruCache<Patchable> patchable_;
  LruCache<Executable> updatable_;
  /// The piece at hand. Its memory is used again.
  LaunchList launches_;
  /// How many times in a row each piece has had to run without a graph.
  std::map<std::string, std::uint64_t> refusals_;
  std::map<std::pair<const std::type_info*, std::size_t>, Native> natives_;

  // The segment under way.
  /// The open piece's operations, which live until it is launched.
  Operations taken_;
  std::optional<OpenPiece> open_;
  Native* last_native_ = nullptr;
  std::size_t pieces_ = 0;
  Outcome slowest_ = Outcome::refreshed;
};

}  // namespace

std::unique_ptr<GraphCache> make_graph_cache(DeviceQueue& queue) {
  return std::make_unique<UpdatingCache>(queue);
}

}  // namespace refrain::detail::cuda
