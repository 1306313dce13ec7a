#include <utility>

#include <refrain/core/backend/detail/queue.hpp>

#include "queue_access.hpp"

namespace refrain::detail {
namespace {

/// Whether a destructor, which may run anywhere, can wait for the queue. If so, `lock` holds it.
bool is_free(Queue& queue, std::unique_lock<std::recursive_timed_mutex>& lock) {
  const QueueAccess& access = queue.access();
  return innermost_recorder == nullptr && running_kernel == Kernel::none && lock.try_lock() &&
         access.depth == 0 && access.recording == nullptr && access.holder == nullptr &&
         !queue.lost();
}

struct Registration final : Resource {
  Registration(Queue& where, std::string_view label, WaitCheck given)
      : Resource(label),
        queue(where.shared_from_this()),
        check(std::make_shared<WaitCheck>(std::move(given))) {}

  ~Registration() override {
    QueueAccess& access = queue->access();
    std::unique_lock lock(access.mutex, std::defer_lock);
    if (!check || !is_free(*queue, lock)) return;
    try {
      const std::lock_guard busy(access);  // so that what the wait disposes of does not wait too
      check->run();
    } catch (...) {
      const std::lock_guard checks_lock(access.checks_mutex);
      // With two failures, reading one report must not dismiss both.
      access.failed_report = access.failed_check ? nullptr : check->report;
      if (!access.failed_check) access.failed_check = std::current_exception();
      access.has_checks = true;
    }
  }

  std::shared_ptr<Queue> queue;
  /// The queue's pointer to it is weak.
  mutable std::shared_ptr<const WaitCheck> check;
};

const Registration& registration_of(const Owner& owner) {
  return static_cast<const Registration&>(*owner.get());
}

}  // namespace

Owner add_wait_check(Queue& queue, std::string_view label, WaitCheck check) {
  const Owner owner(new Registration(queue, label, std::move(check)));
  QueueAccess& access = queue.access();
  const std::lock_guard lock(access.checks_mutex);
  std::erase_if(access.checks, [](const auto& old) { return old.expired(); });
  access.checks.emplace_back(registration_of(owner).check);
  access.has_checks = true;
  return owner;
}

void remove_wait_check(const Owner& check) { registration_of(check).check.reset(); }

void run_wait_checks(Queue& queue) {
  QueueAccess& access = queue.access();
  if (!access.has_checks || running_kernel != Kernel::none) return;
  std::unique_lock lock(access.checks_mutex);
  if (access.failed_check) std::rethrow_exception(std::exchange(access.failed_check, nullptr));
  std::erase_if(access.checks, [](const auto& old) { return old.expired(); });
  access.has_checks = !access.checks.empty();
  const auto checks = access.checks;
  lock.unlock();
  for (const auto& weak : checks)
    if (const auto check = weak.lock()) check->run();
}

void dismiss_failures(Queue& queue, const void* report) {
  QueueAccess& access = queue.access();
  std::unique_lock lock(access.checks_mutex);
  if (access.failed_report == report) access.failed_check = nullptr;
  const auto checks = access.checks;
  lock.unlock();
  for (const auto& weak : checks)
    if (const auto check = weak.lock(); check && check->report == report) check->dismiss();
}

}  // namespace refrain::detail
