#include <utility>

#include <refrain/mpi/exchange.hpp>

namespace refrain::detail::mpi {

MessageBuffer::MessageBuffer(Queue& queue, const Owner& owner, void* data,
                             std::size_t element_bytes, Index size, bool in_place)
    : queue_(queue.shared_from_this()),
      owner_(owner),
      data_(data),
      element_bytes_(element_bytes),
      size_(size) {
  if (!in_place && size > 0) staging_ = queue.allocate_staging(size * element_bytes);
}

std::span<std::byte> MessageBuffer::part(Share elements) const {
  auto* bytes = static_cast<std::byte*>(staging_ ? staging_.get() : data_);
  return {bytes + elements.first * element_bytes_, elements.count * element_bytes_};
}

void MessageBuffer::copy_to_host(Index count) const {
  if (staging_)
    queue_->copy_and_wait(staging_.get(), data_, count * element_bytes_);
  else
    wait();
}

void MessageBuffer::copy_from_host(Index count) const {
  if (staging_) queue_->copy_from_staging(data_, staging_.get(), count * element_bytes_);
}

void Exchange::start() const {
  if (routes_.sends.empty() && routes_.receives.empty()) return;
  ranks_->attempt([&] { send_buffer_.copy_to_host(send_buffer_.size()); });
  Transport& transport = ranks_->transport();
  for (const auto& [rank, elements] : routes_.receives)
    transport.receive(receive_buffer_.part(elements), rank);
  for (const auto& [rank, elements] : routes_.sends)
    transport.send(send_buffer_.part(elements), rank);
  transport.progress();
}

void Exchange::finish() const {
  ranks_->transport().complete();
  if (!routes_.receives.empty())
    ranks_->attempt([&] { receive_buffer_.copy_from_host(receive_buffer_.size()); });
}

void Exchange::broadcast(Index count, int root) const {
  const bool gives = ranks_->rank() == root;
  ranks_->attempt([&] { gives ? receive_buffer_.copy_to_host(count) : receive_buffer_.wait(); });
  ranks_->transport().broadcast(receive_buffer_.part({0, count}), root);
  if (!gives) ranks_->attempt([&] { receive_buffer_.copy_from_host(count); });
}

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

RingExchange::RingExchange(const std::shared_ptr<Ranks>& ranks, Index count, MessageBuffer sent,
                           MessageBuffer received)
    : count_(count),
      length_(received.size() / 2),
      exchange_(std::make_shared<Exchange>(ranks, std::move(sent), std::move(received),
                                           ring_routes(*ranks, count, length_))) {}

}  // namespace refrain::detail::mpi
