#include <utility>

#include <refrain/mpi/ring_exchange.hpp>

namespace refrain::detail::mpi {
namespace {

/// Both neighbours may be one rank, or this one. So the receives start in the order of its sends.
Routes ring_routes(const Ranks& ranks, Index count, Index length) {
  const Share own = ranks.share(count);
  if (own.count == 0) return {};
  const int before = ranks.holder((own.first + count - 1) % count, count);
  const int after = ranks.holder((own.first + own.count) % count, count);
  const Share first{0, length}, second{length, length};
  return {.sends = {{before, first}, {after, second}},
          .receives = {{after, second}, {before, first}}};
}

}  // namespace

RingExchange::RingExchange(const std::shared_ptr<Ranks>& ranks, Index count, Mailbox sent,
                           Mailbox received)
    : count_(count),
      length_(received.size() / 2),
      exchange_(std::make_shared<Exchange>(ranks, std::move(sent), std::move(received),
                                           ring_routes(*ranks, count, length_))) {}

}  // namespace refrain::detail::mpi
