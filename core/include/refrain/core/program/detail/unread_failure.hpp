#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <refrain/core/backend/detail/queue.hpp>
#include <refrain/core/base/error.hpp>
#include <refrain/core/view/scalar.hpp>

namespace refrain::detail {

/// The first failure of enqueued work that has not been reported to the user.
template <class Result>
struct Unread {
  /// Only a grave failure is thrown as an error.
  enum class Kind : std::uint8_t { none, mild, grave };

  Kind kind;
  Result result;
};

template <class Result>
inline constexpr bool is_report<Unread<Result>> = true;

/// Where kernels store that failure. A recording that holds this keeps its wait check registered.
template <class Result, class Memory>
struct UnreadCell {
  Scalar<Unread<Result>, Memory> cell;
  Owner check;

  REFRAIN_FUNCTION void post(const Result& result, bool grave) const {
    using Kind = typename Unread<Result>::Kind;
    const Kind kind = grave ? Kind::grave : Kind::mild;
    if (cell().kind < kind) cell() = {kind, result};
  }
};

/// Sees that a failure of enqueued work reaches the user: through `take`, or else as an error from
/// the next wait that hands results to the host. `describe(result)` words that error.
template <class Result, class Memory>
class UnreadFailure {
 public:
  template <class Space>
  UnreadFailure(const Space& space, std::string_view name)
      : name_(name), cell_(space, "unread failure") {}

  /// Registers the wait check. Call it before work is enqueued.
  void watch(std::string (*describe)(const Result&)) {
    if (waived_ || watching()) return;
    check_ = add_wait_check(cell_.detail_queue(), name_, [name = name_, cell = cell_, describe] {
      Queue& queue = cell.detail_queue();
      Unread<Result> unread = read_back(queue, cell.data());
      if (unread.kind != Unread<Result>::Kind::grave) return;
      unread.kind = Unread<Result>::Kind::mild;  // `take` may be for another thread than this
      queue.fill(cell.data(), &unread, sizeof unread, 1);
      fail(name, {}, describe(unread.result));
    });
  }

  UnreadCell<Result, Memory> cell() const { return {cell_, check_}; }

  /// The failure, if there is one, which then counts as read. It may wait.
  std::optional<Result> take() const {
    if (!watching()) return std::nullopt;
    const Unread<Result> unread = cell_.get();
    if (unread.kind == Unread<Result>::Kind::none) return std::nullopt;
    cell_.set({});
    return unread.result;
  }

  /// Stops checking, as the user has taken the report and handles all failures.
  void waive() const {
    if (watching()) remove_wait_check(check_);
    waived_ = true;
  }

  bool watching() const { return !waived_ && check_.get() != nullptr; }

 private:
  std::string_view name_;
  Scalar<Unread<Result>, Memory> cell_;
  Owner check_;
  mutable bool waived_ = false;
};

}  // namespace refrain::detail
