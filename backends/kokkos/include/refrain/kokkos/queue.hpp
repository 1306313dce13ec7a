#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <exception>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>

#include <refrain/core/backend/detail/queue.hpp>
#include <refrain/core/base/detail/host_memory.hpp>
#include <refrain/core/base/detail/kernel_fault.hpp>
#include <refrain/core/base/error.hpp>
#include <refrain/kokkos/runtime.hpp>

namespace refrain::detail::kokkos {

template <class... Properties>
using TheirRange = ::Kokkos::RangePolicy<Execution, ::Kokkos::IndexType<Index>, Properties...>;

/// Held for each launch. Queues may share one of Kokkos's instances, and with it its scratch
/// memory.
inline std::unique_lock<std::recursive_mutex> lock_launches() {
  static std::recursive_mutex mutex;
  return std::unique_lock(mutex);
}

/// Writes the same piece of a value to each element.
struct FillPiece {
  static constexpr std::size_t most_bytes = 256;

  std::byte* first;
  std::size_t stride, bytes;
  alignas(8) std::byte piece[most_bytes];

  REFRAIN_FUNCTION void operator()(Index i) const {
    std::byte* to = first + static_cast<std::size_t>(i) * stride;
    if ((reinterpret_cast<std::uintptr_t>(first) | stride | bytes) % 4 == 0) {
      for (std::size_t k = 0; k < bytes; k += 4)
        memcpy(__builtin_assume_aligned(to + k, 4), __builtin_assume_aligned(piece + k, 4), 4);
    } else {
      for (std::size_t k = 0; k < bytes; ++k) to[k] = piece[k];
    }
  }
};

/// An instance of Kokkos's default execution space.
class InstanceQueue final : public Queue {
 public:
  /// Without an instance it uses Kokkos's own, and then holds nothing that must go before Kokkos.
  explicit InstanceQueue(const std::optional<Execution>& instance)
      : instance_(instance),
        slots_(static_cast<std::byte*>(allocate(2 * slot_bytes + spare_bytes))) {
    if (slots_ == nullptr) fail("KokkosSpace", {}, "not enough memory");
#ifdef KOKKOS_HAS_SHARED_HOST_PINNED_SPACE
    if constexpr (!on_host)
      alarm_ = Alarm{.fault = new (PinnedMemory().allocate(sizeof(FaultRecord))) FaultRecord,
                     .spare = slots_ + 2 * slot_bytes};
#endif
  }
  ~InstanceQueue() override {
    release(slots_);
#ifdef KOKKOS_HAS_SHARED_HOST_PINNED_SPACE
    if (alarm_.fault != nullptr && ::Kokkos::is_initialized())
      PinnedMemory().deallocate(alarm_.fault, sizeof(FaultRecord));
#endif
  }

  Execution instance() const {
    if (!::Kokkos::is_initialized()) fail("KokkosSpace", {}, "Kokkos has been finalized");
    return instance_ ? *instance_ : Execution();
  }

  void* allocate(std::size_t bytes) override {
    const std::size_t words = (bytes + 15) / 16;
    if (on_host && !fits_on_host(static_cast<double>(bytes))) return nullptr;
    void* memory = nullptr;
    try {
      memory = DeviceMemory().allocate(16 * words);
    } catch (const std::exception&) {
      return nullptr;
    }
    const auto free = [words](void* unused) { DeviceMemory().deallocate(unused, 16 * words); };
    std::unique_ptr<void, decltype(free)> owned(memory, free);
    constexpr std::byte zeros[16] = {};
    fill(memory, zeros, sizeof zeros, static_cast<Index>(words));
    wait();
    const std::lock_guard lock(mutex_);
    sizes_[memory] = 16 * words;
    return owned.release();
  }

  /// What outlives Kokkos is left to the end of the process.
  void release(void* memory) noexcept override {
    const std::lock_guard lock(mutex_);
    const auto entry = sizes_.extract(memory);
    if (!::Kokkos::is_initialized()) return;
    if constexpr (!on_host) ::Kokkos::fence();
    DeviceMemory().deallocate(memory, entry.mapped());
  }

  /// One side may be the host's memory: Kokkos leaves it to the device's runtime to tell.
  void copy(void* to, const void* from, std::size_t bytes) override {
    using Unmanaged = ::Kokkos::MemoryTraits<::Kokkos::Unmanaged>;
    if (bytes == 0) return;
    const auto lock = lock_launches();
    ::Kokkos::deep_copy(
        instance(), ::Kokkos::View<char*, DeviceMemory, Unmanaged>(static_cast<char*>(to), bytes),
        ::Kokkos::View<const char*, DeviceMemory, Unmanaged>(static_cast<const char*>(from),
                                                             bytes));
  }

  void copy_strided(const StridedCopy& copy) override {
    const auto lock = lock_launches();
    ::Kokkos::parallel_for("refrain: copy", TheirRange<>(instance(), 0, copy.count), copy);
  }

  void copy_and_wait(void* to, const void* from, std::size_t bytes) override {
    copy(to, from, bytes);
    wait();
  }

  void fill(void* to, const void* value, std::size_t value_bytes, Index count) override {
    const auto lock = lock_launches();
    for (std::size_t done = 0; done < value_bytes && count > 0; done += FillPiece::most_bytes) {
      FillPiece body{static_cast<std::byte*>(to) + done,
                     value_bytes,
                     std::min(FillPiece::most_bytes, value_bytes - done),
                     {}};
      std::memcpy(body.piece, static_cast<const std::byte*>(value) + done, body.bytes);
      ::Kokkos::parallel_for("refrain: fill", TheirRange<>(instance(), 0, count), body);
    }
  }

  void wait() override {
    instance().fence();
    end_wait(has_fault() ? error_of(std::exchange(*alarm_.fault, {})) : nullptr);
  }

  bool has_fault() const override {
    return alarm_.fault != nullptr && alarm_.fault->kind != KernelFault::Kind::none;
  }

  void open_range(std::string_view label) const override {
    ::Kokkos::Profiling::pushRegion(std::string(label));
  }
  void close_range() const noexcept override { ::Kokkos::Profiling::popRegion(); }

  bool open_to_kernels() const override { return false; }
  const Alarm& alarm() const { return alarm_; }

  void* result_slot() override { return slots_; }
  /// For a total on its way elsewhere.
  void* spare_slot() { return slots_ + slot_bytes; }

 private:
  static constexpr std::size_t slot_bytes = max_reduction_bytes;
  static constexpr std::size_t spare_bytes = on_host ? 0 : Alarm::spare_bytes;
#ifdef KOKKOS_HAS_SHARED_HOST_PINNED_SPACE
  using PinnedMemory = ::Kokkos::SharedHostPinnedSpace;
#endif

  std::optional<Execution> instance_;
  std::mutex mutex_;
  std::unordered_map<void*, std::size_t> sizes_;
  Alarm alarm_;
  std::byte* slots_;
};

}  // namespace refrain::detail::kokkos
