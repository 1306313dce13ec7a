#pragma once

// A body that swaps Views does so once, as it is recorded. Its recording is right for one launch,
// and again only after another recording has swapped them on. Any other launch is refused.

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <refrain/core/base/detail/owner.hpp>

namespace refrain::detail {

/// The allocations that a recording's body has passed from one View to another.
struct Swap {
  std::uint64_t number;
  std::string recording;
  std::vector<Owner> moved;
};

/// Those of a recording and of the recordings that it launches, in order.
using Swaps = std::vector<std::shared_ptr<const Swap>>;

/// Watches this thread's assignments to Views while it lives, if it is `attentive`.
///
/// A View that is assigned to gets a stand-in for its allocation, which no copy shares. The
/// stand-ins that are left at the end are therefore those of the Views that outlive the body.
class SwapLog : Immovable {
 public:
  explicit SwapLog(bool attentive);
  ~SwapLog();

  /// Gives what the body has swapped.
  Swaps finish(std::string_view recording);

  /// Takes note of a launch, or leaves that to the recording that is being made. Throws if the same
  /// swap would come twice in a row.
  static void note_launch(const Swaps& swaps);
  /// Throws unless a launch of these may follow another.
  static void require_repeatable(const Swaps& swaps);

 private:
  friend class Owner;
  struct Move;
  struct StandIn;

  Resource* stand_in(Resource& old, Resource& given);

  bool attentive_;
  SwapLog* outer_;
  std::vector<std::weak_ptr<const Move>> moves_;
  Swaps launched_;
};

}  // namespace refrain::detail
