#include "swaps.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include <refrain/core/base/error.hpp>

namespace refrain::detail {

REFRAIN_DETAIL_PER_PROCESS thread_local SwapLog* open_swap_log = nullptr;
REFRAIN_DETAIL_PER_PROCESS std::atomic<std::uint64_t> swaps_numbered = 0;

namespace {

[[noreturn]] void fail_repeated(const Swap& swap, const Owner& moved) {
  fail("record", swap.recording, "the body swaps ", in_quotes(moved.label()),
       " with another View, which a second launch would not do again; record an even number of "
       "swaps, or deep_copy one View to the other. If the swap need not last, swap copies that "
       "the body makes");
}

}  // namespace

/// What a View held before the body, and holds now.
struct SwapLog::Move {
  const Resource* before;
  Owner after;
};

struct SwapLog::StandIn final : Resource {
  StandIn() : Resource({}) {}

  std::shared_ptr<const Move> move;
};

SwapLog::SwapLog(bool attentive)
    : attentive_(attentive), outer_(std::exchange(open_swap_log, this)) {}

SwapLog::~SwapLog() { open_swap_log = outer_; }

Resource* Owner::note_assignment(Resource& old, Resource& given) noexcept {
  SwapLog* const log = open_swap_log;
  return log != nullptr && log->attentive_ ? log->stand_in(old, given) : &given;
}

Resource* SwapLog::stand_in(Resource& old, Resource& given) {
  std::erase_if(moves_, [](const auto& move) { return move.expired(); });
  const Resource* before = old.target_;
  if (const auto* earlier = dynamic_cast<const StandIn*>(&old))
    for (const auto& move : moves_)
      if (move.lock() == earlier->move) before = earlier->move->before;

  const Owner taken(&given);
  auto* const made = new StandIn;
  made->target_ = given.target_;
  made->move = std::make_shared<const Move>(Move{before, taken});
  moves_.push_back(made->move);
  return made;
}

Swaps SwapLog::finish(std::string_view recording) {
  std::vector<std::shared_ptr<const Move>> lasting;
  for (const auto& weak : moves_)
    if (auto move = weak.lock(); move && move->before != move->after.get())
      lasting.push_back(std::move(move));

  std::vector<Owner> moved;
  for (const auto& move : lasting) {
    const auto gave_it_up = [&](const auto& other) { return other->before == move->after.get(); };
    if (std::ranges::any_of(lasting, gave_it_up)) moved.push_back(move->after);
  }
  if (!moved.empty())
    launched_.push_back(
        std::make_shared<const Swap>(Swap{++swaps_numbered, std::string(recording), moved}));
  return std::move(launched_);
}

void SwapLog::note_launch(const Swaps& swaps) {
  if (SwapLog* const log = open_swap_log) {
    if (log->attentive_) log->launched_.insert(log->launched_.end(), swaps.begin(), swaps.end());
    return;
  }
  for (const auto& swap : swaps) {
    for (const Owner& moved : swap->moved)
      if (moved.resource_->last_swap_ == swap->number) fail_repeated(*swap, moved);
    for (const Owner& moved : swap->moved) moved.resource_->last_swap_ = swap->number;
  }
}

void SwapLog::require_repeatable(const Swaps& swaps) {
  std::map<const Resource*, const Swap*> last;
  for (int launch = 0; launch < 2; ++launch)
    for (const auto& swap : swaps) {
      for (const Owner& moved : swap->moved)
        if (last[moved.get()] == swap.get()) fail_repeated(*swap, moved);
      for (const Owner& moved : swap->moved) last[moved.get()] = swap.get();
    }
}

}  // namespace refrain::detail
