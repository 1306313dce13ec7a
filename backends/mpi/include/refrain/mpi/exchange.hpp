#pragma once

// Messages between Views on different ranks. These are for the steps of a program; see <ranks.hpp>.

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include <refrain/core/view/view.hpp>
#include <refrain/mpi/ranks.hpp>

namespace refrain::detail::mpi {

/// A View as MPI sees it: in place if the host can reach it, and otherwise through staging memory,
/// which is pinned on a GPU.
class Mailbox {
 public:
  template <class T, class Memory>
  Mailbox(Queue& queue, const View<T*, Memory>& view)
      : Mailbox(queue, ViewAccess::owner(view), view.data(), sizeof(T), view.size(),
                Memory::host_accessible) {}

  /// The bytes of some elements, on the host.
  std::span<std::byte> part(Share elements) const;
  Index size() const { return size_; }

  /// Waits for the queued work.
  void wait() const { queue_->wait(); }
  /// The same, and then the host has the View's first `count` elements.
  void collect(Index count) const;
  /// Queues the copy of them back to the View.
  void deliver(Index count) const;

 private:
  Mailbox(Queue& queue, const Owner& owner, void* data, std::size_t element_bytes, Index size,
          bool in_place);

  std::shared_ptr<Queue> queue_;
  Owner owner_;
  void* data_;
  std::size_t element_bytes_;
  Index size_;
  Staging staging_;
};

/// Elements that go to a rank, or come from it.
struct Message {
  int rank;
  Share elements;
};

struct Routes {
  std::vector<Message> sends, receives;
};

/// The same messages, again and again.
class Exchange final : public Resource {
 public:
  Exchange(std::shared_ptr<Ranks> ranks, Mailbox outbox, Mailbox inbox, Routes routes)
      : Resource("exchange"),
        ranks_(std::move(ranks)),
        outbox_(std::move(outbox)),
        inbox_(std::move(inbox)),
        routes_(std::move(routes)) {}

  /// Waits for the queued work, which fills the outbox, and starts the transfers.
  void start() const;
  /// Waits for them. Work that is queued from now on sees the inbox.
  void finish() const;
  /// Gives every rank the first `count` elements of the root's inbox.
  void broadcast(Index count, int root) const;

  Ranks& ranks() const { return *ranks_; }

 private:
  std::shared_ptr<Ranks> ranks_;
  Mailbox outbox_, inbox_;
  Routes routes_;
};

}  // namespace refrain::detail::mpi
