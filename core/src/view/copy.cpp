#include <algorithm>
#include <optional>

#include <refrain/core/backend/detail/queue.hpp>
#include <refrain/core/base/error.hpp>
#include <refrain/core/view/copy.hpp>
#include <refrain/core/view/resize.hpp>

namespace refrain::detail {
namespace {

std::size_t bytes_of(const StridedCopy& copy) {
  return static_cast<std::size_t>(copy.count * copy.word_bytes);
}

/// Memory that one side of a copy passes through, if it is not laid out as `packed` already.
class StagingBuffer {
 public:
  /// `queue` is null for the host's side.
  StagingBuffer(Queue* queue, const Footprint& side, const Footprint& packed) : footprint_(packed) {
    footprint_.data = side.data;
    if (plan_copy(footprint_, side).contiguous()) return;
    memory_.emplace(queue, "a packed copy of " + std::string(side.label), side.element_bytes,
                    side.size);
    footprint_.data = memory_->data();
  }

  bool needed() const { return memory_.has_value(); }
  const Footprint& footprint() const { return footprint_; }

 private:
  Footprint footprint_;
  std::optional<Allocation> memory_;
};

void copy_on_host(const Footprint& to, const Footprint& from) {
  const StridedCopy copy = plan_copy(to, from);
  copy.run(0, copy.count);
}

/// Only contiguous bytes can pass between the host and a device. They go in the device's order, so
/// that the device needs a staging buffer only if its side has gaps.
void copy_in_stages(Queue& queue, const Footprint& to, const Footprint& from) {
  const Footprint &host = to.on_host ? to : from, &device = to.on_host ? from : to;
  const Footprint packed = device.packed();
  const StagingBuffer on_host(nullptr, host, packed), on_device(&queue, device, packed);
  const Footprint &near = on_host.footprint(), &far = on_device.footprint();
  const StridedCopy crossing = to.on_host ? plan_copy(near, far) : plan_copy(far, near);
  if (to.on_host && on_device.needed()) queue.copy_strided(plan_copy(far, from));
  if (from.on_host && on_host.needed()) copy_on_host(near, from);
  queue.copy_and_wait(crossing.to, crossing.from, bytes_of(crossing));
  if (to.on_host && on_host.needed()) copy_on_host(to, near);
  if (from.on_host && on_device.needed()) queue.copy_strided(plan_copy(to, far));
  queue.wait();
}

}  // namespace

StridedCopy checked_copy(const Footprint& to, const Footprint& from) {
  if (to.size != from.size || !std::ranges::equal(to.extents.at, from.extents.at))
    fail("deep_copy", {}, in_quotes(to.label), " holds ", to.shape(), " elements but ",
         in_quotes(from.label), " holds ", from.shape());
  const StridedCopy copy = plan_copy(to, from);
  if (to.data == from.data && std::ranges::equal(copy.to_strides.at, copy.from_strides.at))
    return {};
  if (overlap(to, from))
    fail("deep_copy", {}, in_quotes(to.label), " overlaps ", in_quotes(from.label));
  return copy;
}

void enqueue_copy(Queue& queue, const StridedCopy& copy) {
  if (copy.contiguous())
    queue.copy(copy.to, copy.from, bytes_of(copy));
  else
    queue.copy_strided(copy);
}

void copy_with_host(Queue& queue, bool queue_reaches_host, const Footprint& to,
                    const Footprint& from) {
  const StridedCopy copy = checked_copy(to, from);
  const Turn turn(
      queue, "deep_copy", to.label,
      "waits, as Host memory is involved; copy beforehand, afterwards or in a host_task");
  if (to.on_host) run_wait_checks(queue);
  if (copy.contiguous()) return queue.copy_and_wait(copy.to, copy.from, bytes_of(copy));
  if (queue_reaches_host) queue.copy_strided(copy);
  queue.wait();
  if (to.on_host != from.on_host)
    copy_in_stages(queue, to, from);
  else if (!queue_reaches_host)
    copy.run(0, copy.count);
}

void copy_common_part(Queue* queue, Footprint to, Footprint from) {
  if (to.size == 0 || from.size == 0) return;
  to.size = 1;
  for (int k = 0; k < to.rank; ++k)
    to.size *= to.extents[k] = from.extents[k] = std::min(to.extents[k], from.extents[k]);
  from.size = to.size;
  if (queue == nullptr) return copy_on_host(to, from);
  const Turn turn(*queue, "resize", to.label, "changes a View");
  enqueue_copy(*queue, plan_copy(to, from));
}

void enqueue_strided_fill(Queue& queue, const Footprint& to, const void* value) {
  const bool dense = to.dense();
  queue.fill(const_cast<void*>(to.data), value, static_cast<std::size_t>(to.element_bytes),
             dense ? to.size : 1);
  if (dense) return;
  Footprint first = to;
  first.strides = {};
  queue.copy_strided(plan_copy(to, first));
}

}  // namespace refrain::detail
