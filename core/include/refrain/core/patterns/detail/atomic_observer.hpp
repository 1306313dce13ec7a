#pragma once

// How the Checked space hears of a kernel's atomic operations.

#include <cstddef>
#include <cstdint>
#include <utility>

#include <refrain/core/base/detail/callables.hpp>
#include <refrain/core/base/detail/per_process.hpp>
#include <refrain/core/base/portability.hpp>

namespace refrain::detail {

enum class AtomicKind : std::uint8_t {
  /// To repeat it changes nothing: a load, `min`, `max`, `and` or `or`.
  idempotent,
  /// `add` or `xor`.
  accumulate,
  exchange,
  compare_exchange,
};

/// What all the atomic operations of one kind on one type share.
struct AtomicForm {
  AtomicKind kind;
  std::size_t bytes;
  /// The number that has these bytes.
  double (*value)(const void*);
};

class AtomicObserver : Immovable {
 public:
  virtual ~AtomicObserver() = default;

  /// Both may change what is at the place.
  virtual void before(void* place, const AtomicForm& form) = 0;
  virtual void after() = 0;
};

REFRAIN_DETAIL_PER_PROCESS thread_local AtomicObserver* atomic_observer = nullptr;

/// Lives through an atomic operation, and hides those of which that is made. On a device it is
/// nothing.
template <AtomicKind kind, class T>
class ObservedAtomic {
 public:
  REFRAIN_FUNCTION explicit ObservedAtomic([[maybe_unused]] const T* place) {
#ifndef REFRAIN_DETAIL_ON_DEVICE
    if (atomic_observer != nullptr) [[unlikely]]
      observer_ = begin(place);
#endif
  }
  ObservedAtomic(const ObservedAtomic&) = delete;
  ObservedAtomic& operator=(const ObservedAtomic&) = delete;
  REFRAIN_FUNCTION ~ObservedAtomic() {
#ifndef REFRAIN_DETAIL_ON_DEVICE
    if (observer_ != nullptr) [[unlikely]]
      end(observer_);
#endif
  }

 private:
  [[gnu::cold]] static AtomicObserver* begin(const T* place) {
    static constexpr AtomicForm form{kind, sizeof(T), value};
    atomic_observer->before(const_cast<T*>(place), form);
    return std::exchange(atomic_observer, nullptr);
  }
  [[gnu::cold]] static void end(AtomicObserver* observer) {
    atomic_observer = observer;
    observer->after();
  }
  static double value(const void* bytes) {
    T number;
    __builtin_memcpy(&number, bytes, sizeof number);
    return static_cast<double>(number);
  }

  AtomicObserver* observer_ = nullptr;
};

}  // namespace refrain::detail
