#pragma once

// A body that swaps Views does so once, as it is recorded. Its recording expects each View's values
// at one address, and leaves them in another. A launch that would not find them is refused.

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <refrain/core/base/detail/owner.hpp>

namespace refrain::detail {

struct TrackedView;

/// Where a View's values are. Holding their allocation, if any, keeps the address from being
/// reused.
struct Location {
  const void* address;
  Owner allocation;
};

/// A View's change from one location to another.
struct Move {
  std::shared_ptr<TrackedView> view;
  Location from, to;
};

/// The Views that a recording leaves swapped.
struct Swaps {
  std::string recording;
  std::vector<Move> moves;
};

/// Follows this thread's assignments to Views, and its launches of recordings, while it lives.
///
/// A View that is assigned to gets a stand-in for its allocation, which no copy shares. That tells
/// it from its copies, and whether it outlives the body.
class SwapLog : Immovable {
 public:
  /// One that is not `attentive` hides a body from the logs around it. That is for the library and
  /// its callbacks, whose swaps are of workspace.
  SwapLog(std::string_view recording, bool attentive);
  ~SwapLog();

  /// What the body has left swapped, or null.
  std::shared_ptr<const Swaps> finish();

  /// Takes note of a launch, or leaves that to the recording that is being made. Throws if the
  /// values are not where it expects them.
  static void note_launch(const Swaps& swaps);

 private:
  friend class Owner;
  struct StandIn;

  static Resource* assigned(Resource* old, Resource* given, const void* from, const void* to);

  std::string_view recording_;
  bool attentive_;
  /// Views that have a lower number were tracked before the body began.
  std::uint64_t first_view_;
  SwapLog* outer_;
  std::vector<Move> moves_;
};

}  // namespace refrain::detail
