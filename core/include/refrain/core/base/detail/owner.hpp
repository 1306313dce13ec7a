#pragma once

#include <atomic>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <refrain/core/base/detail/callables.hpp>
#include <refrain/core/base/detail/per_process.hpp>
#include <refrain/core/base/portability.hpp>

namespace refrain::detail {

class DeferredCounts;

/// A reference-counted object with a label. It lives as long as it has an Owner.
class Resource : Immovable {
 public:
  explicit Resource(std::string_view label) : label_(label) {}
  virtual ~Resource() = default;

  /// See `Queue::expose`.
  virtual void expose() const {}

 private:
  friend class DeferredCounts;
  friend class Owner;
  friend class SwapLog;

  /// Notes one owner more or fewer.
  void count(long change) noexcept;
  void add_owners(long change) noexcept;

  /// Itself, or what it stands in for, which is null for unmanaged memory; see SwapLog.
  Resource* target_ = this;
  std::string label_;
  std::atomic<long> owners_ = 1;
  /// The DeferredCounts that may write `unsettled_`, the change to `owners_` that it has yet to
  /// make.
  std::atomic<const DeferredCounts*> counts_ = nullptr;
  long unsettled_ = 0;
};

/// Defers a thread's reference counting until `settle`. Nothing that the thread drops is freed
/// before then, and its copies need no atomic operation. nvcc's extended lambdas copy each View
/// several times, and those atomics would be 15% of the cost of a kernel under StaticGraph.
class DeferredCounts : Immovable {
 public:
  DeferredCounts() = default;
  ~DeferredCounts() { settle(); }

  /// Makes `counts`, which may be null, this thread's, and returns the previous ones.
  static DeferredCounts* open(DeferredCounts* counts) noexcept;
  void settle() noexcept;
  /// The resources that have gained or lost an owner since it was settled.
  std::vector<const Resource*> known() const;

 private:
  friend class Resource;
  void enter(Resource& resource, long change) noexcept;

  std::vector<Resource*> kept_;
  /// Dropped while another thread's counts kept them.
  std::vector<Resource*> dropped_;
};

/// What kind of kernel a host thread is running, if any.
enum class Kernel : std::uint8_t { none, parallel, checked };
REFRAIN_DETAIL_PER_PROCESS thread_local Kernel running_kernel = Kernel::none;

/// Sets `running_kernel` while it lives.
class KernelScope : Immovable {
 public:
  explicit KernelScope(Kernel kind) : outer_(std::exchange(running_kernel, kind)) {}
  ~KernelScope() { running_kernel = outer_; }

 private:
  Kernel outer_;
};

/// A shared pointer that kernels may copy. A parallel kernel's copies are not counted, since the
/// launch outlives them and the threads would otherwise fight over the count.
class Owner {
 public:
  Owner() = default;
  /// Takes over a resource made with `new`.
  explicit Owner(Resource* resource) : resource_(resource) {}
  REFRAIN_FUNCTION Owner(const Owner& other) noexcept : resource_(other.share()) {}
  REFRAIN_FUNCTION Owner& operator=(Owner other) noexcept {
    take(other, get(), get() != nullptr ? other.get() : nullptr);
    return *this;
  }
  REFRAIN_FUNCTION ~Owner() {
#ifndef REFRAIN_DETAIL_ON_DEVICE
    if (resource_ != nullptr) resource_->count(-1);
#endif
  }

  /// Takes the resource of `given`, which is left to drop the old one. `from` and `to` are where
  /// the holder's values were and now are, so that a recording can tell when it is swapped. With
  /// a null `to`, it is not told.
  REFRAIN_FUNCTION void take(Owner& given, [[maybe_unused]] const void* from,
                             [[maybe_unused]] const void* to) noexcept {
    Resource* const old = resource_;
    resource_ = given.resource_;
    given.resource_ = old;
#ifndef REFRAIN_DETAIL_ON_DEVICE
    if (to != nullptr && (old != nullptr || running_kernel == Kernel::none))
      resource_ = note_assignment(old, resource_, from, to);
#endif
  }

  REFRAIN_FUNCTION const Resource* get() const {
#ifndef REFRAIN_DETAIL_ON_DEVICE
    if (resource_ != nullptr) return resource_->target_;
#endif
    return nullptr;
  }
  /// Whether this is the resource's only Owner.
  bool alone() const { return get()->owners_.load(std::memory_order_relaxed) == 1; }
  std::string_view label() const {
    return get() != nullptr ? std::string_view(get()->label_) : "unlabelled";
  }

 private:
  friend class SwapLog;

  REFRAIN_FUNCTION Resource* share() const noexcept {
#ifndef REFRAIN_DETAIL_ON_DEVICE
    if (running_kernel == Kernel::parallel || get() == nullptr) return nullptr;
    resource_->target_->count(1);
    return resource_->target_;
#else
    return resource_;
#endif
  }
  /// Gives what an Owner that has gone from `old` to `given` holds: that, or a stand-in for it.
  static Resource* note_assignment(Resource* old, Resource* given, const void* from,
                                   const void* to) noexcept;

  Resource* resource_ = nullptr;
};

/// A step's label, which can be part of a kernel's argument though only the host reads it. As a
/// step never changes, its Label also identifies the step and its copies.
class Label {
 public:
  explicit Label(std::string_view text) : owner_(new Resource(text)) {}
  std::string_view text() const { return owner_.label(); }
  /// Whether this is a copy that a kernel made, which has neither text nor identity.
  bool anonymous() const { return owner_.get() == nullptr; }
  /// Whether every other copy has gone.
  bool alone() const { return owner_.alone(); }
  friend bool operator==(const Label& a, const Label& b) {
    return a.owner_.get() == b.owner_.get();
  }

 private:
  Owner owner_;
};

}  // namespace refrain::detail
