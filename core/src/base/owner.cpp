#include <utility>

#include <refrain/core/base/detail/owner.hpp>

namespace refrain::detail {

REFRAIN_DETAIL_PER_PROCESS thread_local DeferredCounts* open_counts = nullptr;

namespace {

/// Added to the count of a resource while it is deferred, so that other threads cannot bring it to
/// 0.
constexpr long bias = 1L << 40;

}  // namespace

void Resource::add_owners(long change) noexcept {
  if (owners_.fetch_add(change, std::memory_order_acq_rel) == -change) delete this;
}

void Resource::count(long change) noexcept {
  if (open_counts != nullptr && target_ == this)
    open_counts->enter(*this, change);
  else
    add_owners(change);
}

DeferredCounts* DeferredCounts::open(DeferredCounts* counts) noexcept {
  return std::exchange(open_counts, counts);
}

void DeferredCounts::enter(Resource& resource, long change) noexcept {
  const DeferredCounts* keeper = resource.counts_.load(std::memory_order_relaxed);
  if (keeper == nullptr &&
      resource.counts_.compare_exchange_strong(keeper, this, std::memory_order_acquire)) {
    resource.add_owners(bias);
    kept_.push_back(&resource);
    keeper = this;
  }
  if (keeper == this)
    resource.unsettled_ += change;
  else if (change > 0)
    resource.add_owners(change);
  else
    dropped_.push_back(&resource);
}

std::vector<const Resource*> DeferredCounts::known() const {
  std::vector<const Resource*> all(kept_.begin(), kept_.end());
  all.insert(all.end(), dropped_.begin(), dropped_.end());
  return all;
}

void DeferredCounts::settle() noexcept {
  DeferredCounts* const was_open = open(nullptr);
  for (Resource* resource : kept_) {
    const long change = std::exchange(resource->unsettled_, 0) - bias;
    resource->counts_.store(nullptr, std::memory_order_release);
    resource->add_owners(change);
  }
  for (Resource* resource : dropped_) resource->add_owners(-1);
  kept_.clear();
  dropped_.clear();
  open(was_open);
}

}  // namespace refrain::detail
