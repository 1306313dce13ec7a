#pragma once

#include <memory>
#include <string_view>

#include <refrain/mpi/exchange.hpp>
#include <refrain/mpi/lowering.hpp>

namespace refrain::detail::mpi {

/// Gives the steps that carry messages between the ranks that share out `count` indices. Each
/// mailbox holds two messages of one length.
class RingExchange {
 public:
  RingExchange(const std::shared_ptr<Ranks>& ranks, Index count, Mailbox sent, Mailbox received);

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
