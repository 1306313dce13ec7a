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

/// Sees that a failure of enqueued work reaches the user: through `take` or a report, or else as an
/// error from the next wait that hands results to the host. `describe(result)` words that error.
template <class Result, class Memory>
class UnreadFailure {
 public:
  template <class Space>
  UnreadFailure(const Space& space, std::string_view name)
      : name_(name), cell_(space, "unread failure") {}

  /// Registers the wait check. Call it before work is enqueued. A user who reads the Scalar at
  /// `report` has seen the failures so far.
  void watch(std::string (*describe)(const Result&), const void* report = nullptr) {
    if (waived_ || watching()) return;
    const auto run = [name = name_, cell = cell_, describe] {
      Queue& queue = cell.detail_queue();
      Unread<Result> unread = read_back(queue, cell.data());
      if (unread.kind != Unread<Result>::Kind::grave) return;
      unread.kind = Unread<Result>::Kind::mild;  // `take` may be for another thread than this
      queue.fill(cell.data(), &unread, sizeof unread, 1);
      fail(name, {}, describe(unread.result));
    };
    const auto dismiss = [cell = cell_] {
      const Unread<Result> none{};
      cell.detail_queue().fill(cell.data(), &none, sizeof none, 1);
    };
    check_ = add_wait_check(cell_.detail_queue(), name_, {run, report, dismiss});
  }

  UnreadCell<Result, Memory> cell() const { return {cell_, check_}; }

  /// The failure, if there is one, which then counts as read. It may wait.
  std::optional<Result> take() const {
    if (!watching()) return std::nullopt;
    const Unread<Result> unread = cell_.detail_peek();
    if (unread.kind == Unread<Result>::Kind::none) return std::nullopt;
    cell_.set({});
    return unread.result;
  }

  /// Stops checking, as the user handles all failures.
  void waive() {
    if (watching()) remove_wait_check(check_);
    waived_ = true;
  }

  bool watching() const { return !waived_ && check_.get() != nullptr; }

 private:
  std::string_view name_;
  Scalar<Unread<Result>, Memory> cell_;
  Owner check_;
  bool waived_ = false;
};

}  // namespace refrain::detail
