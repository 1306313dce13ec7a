#include <utility>

#include <refrain/core/turn.hpp>
#include <refrain/core/wait_check.hpp>

#include "queue_access.hpp"

namespace refrain::detail {
namespace {

struct WaitCheck final : Resource {
  WaitCheck(std::string_view label, std::function<void()> function)
      : Resource(label), check(std::make_shared<std::function<void()>>(std::move(function))) {}

  /// The queue's pointer to it is weak.
  mutable std::shared_ptr<const std::function<void()>> check;
};

const WaitCheck& wait_check_of(const Owner& owner) {
  return static_cast<const WaitCheck&>(*owner.get());
}

}  // namespace

Owner add_wait_check(Queue& queue, std::string_view label, std::function<void()> check) {
  const Owner owner(new WaitCheck(label, std::move(check)));
  QueueAccess& access = queue.access();
  const std::lock_guard lock(access.checks_mutex);
  std::erase_if(access.checks, [](const auto& old) { return old.expired(); });
  access.checks.emplace_back(wait_check_of(owner).check);
  access.has_checks = true;
  return owner;
}

void remove_wait_check(const Owner& check) { wait_check_of(check).check.reset(); }

void settle_wait_check(Queue& queue, const Owner& check) noexcept {
  if (innermost_recorder != nullptr || running_kernel != Kernel::none || queue.lost()) return;
  try {
    const Turn turn(queue, check.label(), {}, "waits");
    if (const auto function = wait_check_of(check).check) (*function)();
  } catch (...) {
    QueueAccess& access = queue.access();
    const std::lock_guard lock(access.checks_mutex);
    if (!access.failed_check) access.failed_check = std::current_exception();
    access.has_checks = true;
  }
}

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
    if (const auto check = weak.lock()) (*check)();
}

}  // namespace refrain::detail
