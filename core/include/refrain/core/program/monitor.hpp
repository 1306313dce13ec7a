#pragma once

#include <algorithm>
#include <functional>
#include <string_view>

#include <refrain/core/backend/detail/collective.hpp>
#include <refrain/core/base/error.hpp>

namespace refrain {

/// A callback that follows the progress of a solver or a swarm, and may cancel it. The host waits
/// for the space every `every` iterations to call it. The result has the same bits as without a
/// monitor.
template <class Progress>
struct Monitor {
  /// The iterations between calls, at least 1. `keep_going` may change it.
  Index every = 100;
  /// Called on the caller's thread. Returning false cancels the run.
  std::function<bool(const Progress&)> keep_going = nullptr;
};

}  // namespace refrain

namespace refrain::detail {

/// A Monitor as a run consults it. Among several ranks, some may have none: the shortest interval
/// holds for all, and any one may cancel.
template <class Space, class Progress>
class Watch {
 public:
  Watch(const Space& space, std::string_view algorithm, const Monitor<Progress>& monitor)
      : space_(space), algorithm_(algorithm), monitor_(monitor) {
    agree(interval());
  }

  bool active() const { return every_ != never; }
  /// The iterations until the next call of `look`.
  Index every() const { return every_; }

  /// Calls the monitor, and returns whether the run goes on.
  bool look(const Progress& progress) {
    agree(!monitor_.keep_going || monitor_.keep_going(progress) ? interval() : cancelled);
    return every_ != cancelled;
  }

 private:
  static constexpr Index cancelled = 0, never = highest<Index>;

  Index interval() const {
    const Index wanted = in_range(algorithm_, {}, "the monitor's every", monitor_.every, 1);
    return monitor_.keep_going ? std::min(wanted, never - 1) : never;
  }
  void agree(Index wish) { every_ = over_ranks(space_, Min<Index>{}, wish); }

  const Space& space_;
  std::string_view algorithm_;
  const Monitor<Progress>& monitor_;
  Index every_ = never;
};

}  // namespace refrain::detail
