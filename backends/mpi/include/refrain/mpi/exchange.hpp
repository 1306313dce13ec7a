#pragma once

// Messages between Views on different ranks. These are for the steps of a program; see <ranks.hpp>.

#include <cstddef>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include <refrain/core/view/view.hpp>
#include <refrain/mpi/lowering.hpp>
#include <refrain/mpi/ranks.hpp>

namespace refrain::detail::mpi {

/// A View as MPI sees it: in place if the host can reach it, and otherwise through staging memory,
/// which is pinned on a GPU.
class MessageBuffer {
 public:
  template <class T, class Memory>
  MessageBuffer(Queue& queue, const View<T*, Memory>& view)
      : MessageBuffer(queue, ViewAccess::owner(view), view.data(), sizeof(T), view.size(),
                      Memory::host_accessible) {}

  /// The bytes of some elements, on the host.
  std::span<std::byte> part(Share elements) const;
  Index size() const { return size_; }

  /// Waits for the queued work.
  void wait() const { queue_->wait(); }
  /// The same, and then the host has the View's first `count` elements.
  void copy_to_host(Index count) const;
  /// Queues the copy of them back to the View.
  void copy_from_host(Index count) const;

 private:
  MessageBuffer(Queue& queue, const Owner& owner, void* data, std::size_t element_bytes, Index size,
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

/// A fixed set of point-to-point messages that is sent repeatedly, as in a halo exchange.
class Exchange final : public Resource {
 public:
  Exchange(std::shared_ptr<Ranks> ranks, MessageBuffer send_buffer, MessageBuffer receive_buffer,
           Routes routes)
      : Resource("exchange"),
        ranks_(std::move(ranks)),
        send_buffer_(std::move(send_buffer)),
        receive_buffer_(std::move(receive_buffer)),
        routes_(std::move(routes)) {}

  /// Waits for the queued work, which fills the send buffer, and starts the transfers.
  void start() const;
  /// Waits for them. Work that is queued from now on sees the receive buffer.
  void finish() const;
  /// Gives every rank the first `count` elements of the root's receive buffer.
  void broadcast(Index count, int root) const;

  Ranks& ranks() const { return *ranks_; }

 private:
  std::shared_ptr<Ranks> ranks_;
  MessageBuffer send_buffer_, receive_buffer_;
  Routes routes_;
};

/// Makes the steps that carry messages between the ranks that evenly split `count` indices. Each
/// buffer holds two messages of one length.
class RingExchange {
 public:
  RingExchange(const std::shared_ptr<Ranks>& ranks, Index count, MessageBuffer sent,
               MessageBuffer received);

  /// Sends the first message to the holder of the index before this rank's, and the second to the
  /// holder of the one after, on a ring. Their messages arrive in that order.
  auto round_the_ring(std::string_view label) const {
    return message_step(label, [exchange = exchange_](const auto&) {
      exchange->start();
      exchange->finish();
    });
  }

  /// Gives every rank the first received message of the rank that holds `index(state)`.
  template <class Pick>
  auto from_holder(std::string_view label, const Pick& index) const {
    return message_step(label, [*this, index](const auto& state) {
      exchange_->broadcast(length_, exchange_->ranks().holder(index(state), count_));
    });
  }

 private:
  Index count_, length_;
  std::shared_ptr<const Exchange> exchange_;
};

}  // namespace refrain::detail::mpi
