#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <string_view>

#include <refrain/core/backend/detail/queue.hpp>
#include <refrain/core/base/error.hpp>
#include <refrain/core/recorder.hpp>
#include <refrain/core/view/copy.hpp>
#include <refrain/core/view/view.hpp>

namespace refrain {
namespace detail {

/// Waits for the queue, then reads one value from its memory.
template <class T>
T read_back(Queue& queue, const T* value) {
  std::array<std::byte, sizeof(T)> bytes{};
  queue.read(bytes.data(), value, sizeof(T));
  return std::bit_cast<T>(bytes);
}

}  // namespace detail

/// A single value in a space's memory, tied to that space's queue. It takes the result of a
/// reduction without a wait, and holds a program's State. Copies share the value.
template <class T, MemoryKind Memory>
class Scalar {
 public:
  /// The type of the value, which is trivially copyable.
  using value_type = T;

  /// Allocates a zeroed value, as a View does.
  template <detail::SpaceWith<Memory> Space>
  Scalar(const Space& space, std::string_view label) : cell_(space, label, 1) {}

  /// Allocates the value and sets it.
  template <detail::SpaceWith<Memory> Space>
  Scalar(const Space& space, std::string_view label, const T& value) : Scalar(space, label) {
    set(value);
  }

  /// Returns a reference to the value, for a kernel to read or write.
  REFRAIN_FUNCTION T& operator()() const { return cell_(0); }

  REFRAIN_DETAIL_INSTEAD("a Scalar is not its value: write scalar() in a kernel, or scalar.get()")
  REFRAIN_FUNCTION operator T() const
    requires std::is_arithmetic_v<T>;

  /// Sets the value, in order with the queue's other work. It does not wait, and can be recorded.
  void set(const T& value) const { detail::fill(detail_queue(), "Scalar::set", cell_, value); }

  /// Waits for the queue and returns the value. It throws while recording.
  T get() const {
    const detail::Turn turn = wait_turn();
    if constexpr (!detail::is_report<T>) detail::run_wait_checks(detail_queue());
    const T value = detail::read_back<T>(detail_queue(), detail_address());
    if constexpr (detail::is_report<T>)
      if (value.failures > 0) detail::dismiss_failures(detail_queue(), detail_address());
    return value;
  }

  /// The value's address in the space's memory.
  REFRAIN_FUNCTION T* data() const { return cell_.data(); }
  /// The name given at allocation.
  std::string_view label() const { return cell_.label(); }

  /// `get` for the library, which neither throws nor dismisses the failures of enqueued work.
  T detail_peek() const {
    const detail::Turn turn = wait_turn();
    return detail::read_back<T>(detail_queue(), detail_address());
  }
  T* detail_address() const { return detail::ViewAccess::address(cell_); }
  detail::Queue& detail_queue() const {
    if (detail::ViewAccess::owner(cell_).get() == nullptr)
      detail::fail("Scalar", {}, "a copy that a kernel has made can only be read and written");
    return detail::ViewAccess::queue(cell_);
  }

 private:
  detail::Turn wait_turn() const {
    return {detail_queue(), "Scalar::get", label(), "waits; read it afterwards or in a host_task"};
  }

  View<T*, Memory> cell_;
};

namespace detail {

/// Throws unless `scalar` is on `queue`: on another, `get` would wait for the wrong work.
template <class T, class Memory>
void check_same_queue(const Queue& queue, std::string_view operation,
                      const Scalar<T, Memory>& scalar) {
  if (&scalar.detail_queue() != &queue)
    fail(operation, scalar.label(),
         "this Scalar belongs to another queue; make it on the space that runs the work");
}

}  // namespace detail
}  // namespace refrain
