#include "swaps.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <utility>

#include <refrain/core/base/error.hpp>

namespace refrain::detail {

REFRAIN_DETAIL_PER_PROCESS thread_local SwapLog* open_swap_log = nullptr;
REFRAIN_DETAIL_PER_PROCESS std::atomic<std::uint64_t> views_tracked = 0;

/// One View, which a recording's body has assigned to.
struct TrackedView {
  const std::uint64_t number = views_tracked++;
  /// There are none once the View has gone.
  std::atomic<int> stand_ins = 0;
  /// Where the last launch, or an assignment outside any recording, has left its values. Null is
  /// unknown.
  std::atomic<const void*> values = nullptr;
};

struct SwapLog::StandIn final : Resource {
  StandIn(std::shared_ptr<TrackedView> of, const Owner& given)
      : Resource({}), view(std::move(of)), allocation(given) {
    target_ = allocation.resource_;
    ++view->stand_ins;
  }
  ~StandIn() override { --view->stand_ins; }

  std::shared_ptr<TrackedView> view;
  Owner allocation;
};

namespace {

[[noreturn]] void fail_swapped(const Swaps& swaps, const Move& move) {
  fail("record", swaps.recording, "the body swaps ", in_quotes(move.from.allocation.label()),
       " with another View, but only as it is recorded, so this launch would use the wrong one; "
       "record an even number of swaps, copy instead of swapping, or swap Views that the body "
       "declares");
}

/// Whether a View has taken what another gave up. Among the parts of one allocation, or in
/// unmanaged memory, that is also how slices move along an array, so there the moves must come full
/// circle.
bool is_swap(const Move& move, const std::vector<Move>& all) {
  if (move.from.address == nullptr) return false;
  const Move* taker = &move;
  for (std::size_t k = 0; k < all.size(); ++k) {
    const auto giver = std::ranges::find(all, taker->to.address,
                                         [](const Move& other) { return other.from.address; });
    if (giver == all.end()) return false;
    taker = &*giver;
    if (taker == &move || move.from.allocation.get() != move.to.allocation.get()) return true;
  }
  return false;
}

}  // namespace

SwapLog::SwapLog(std::string_view recording, bool attentive)
    : recording_(recording),
      attentive_(attentive),
      first_view_(views_tracked),
      outer_(std::exchange(open_swap_log, this)) {}

SwapLog::~SwapLog() { open_swap_log = outer_; }

Resource* Owner::note_assignment(Resource* old, Resource* given, const void* from,
                                 const void* to) noexcept {
  return SwapLog::assigned(old, given, from, to);
}

Resource* SwapLog::assigned(Resource* old, Resource* given, const void* from, const void* to) {
  SwapLog* const log = open_swap_log;
  Resource* const left = old != nullptr ? old->target_ : nullptr;
  const bool logged = log != nullptr && log->attentive_, tracked = left != old;
  if (!logged && !tracked) return given;

  const Owner taken(given);
  const auto view = tracked ? static_cast<StandIn*>(old)->view : std::make_shared<TrackedView>();
  if (logged) {
    if (left != nullptr) left->count(1);
    log->moves_.push_back({view, {from, Owner(left)}, {to, taken}});
  } else {
    view->values = to;
  }
  return new StandIn(view, taken);
}

std::shared_ptr<const Swaps> SwapLog::finish() {
  std::map<std::uint64_t, std::pair<const Move*, const Move*>> first_and_last;
  for (const Move& move : moves_)
    if (move.view->stand_ins > 0 || move.view->number < first_view_)
      first_and_last.try_emplace(move.view->number, &move, &move).first->second.second = &move;

  std::vector<Move> lasting;
  for (const auto& [first, last] : std::views::values(first_and_last))
    if (first->from.address != last->to.address)
      lasting.push_back({first->view, first->from, last->to});

  std::vector<Move> swapped;
  for (const Move& move : lasting) {
    if (is_swap(move, lasting))
      swapped.push_back(move);
    else
      move.view->values = nullptr;
  }
  if (swapped.empty()) return nullptr;
  return std::make_shared<const Swaps>(Swaps{std::string(recording_), std::move(swapped)});
}

void SwapLog::note_launch(const Swaps& swaps) {
  SwapLog* const log = open_swap_log;
  for (const Move& move : swaps.moves) {
    const void* values = log == nullptr ? move.view->values.load() : nullptr;
    if (log != nullptr)
      for (const Move& earlier : log->moves_)
        if (earlier.view == move.view) values = earlier.to.address;
    if (values != nullptr && values != move.from.address) fail_swapped(swaps, move);
  }
  for (const Move& move : swaps.moves) {
    if (log == nullptr)
      move.view->values = move.to.address;
    else if (log->attentive_)
      log->moves_.push_back(move);
  }
}

}  // namespace refrain::detail
