#pragma once

// Queued work that fails as a result, and not as an error, must not go unseen by a user who never
// asks for that result. So it is looked for whenever a wait hands the host what that work made.

#include <functional>
#include <string_view>

#include <refrain/core/backend/detail/queue.hpp>
#include <refrain/core/base/detail/owner.hpp>

namespace refrain::detail {

/// For as long as the result has an Owner, `run_wait_checks` calls `check`, which may throw. The
/// last Owner calls it once more if the queue is free, and leaves what it throws for the next wait.
Owner add_wait_check(Queue& queue, std::string_view label, std::function<void()> check);
/// Ends those calls early.
void remove_wait_check(const Owner& check);

/// Opens a wait of the user's, in its Turn.
void run_wait_checks(Queue& queue);

/// Whether to read a `T` is to ask how such work ended, which runs no check.
template <class T>
inline constexpr bool is_report = false;

}  // namespace refrain::detail
