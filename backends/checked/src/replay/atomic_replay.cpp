#include "atomic_replay.hpp"

#include <algorithm>
#include <cstring>

namespace refrain::detail::checked {

AtomicReplay::AtomicReplay(const AtomicLog& earlier, AtomicLog& own, const TeamScheduler& scheduler)
    : calls_(earlier.calls()),
      own_(own),
      here_(scheduler.here()),
      links_(calls_.size()),
      next_(scheduler.size(), -1) {
  std::vector<int> last_of_lane(scheduler.size(), -1);
  for (int k = 0; k < std::ssize(calls_); ++k) {
    const AtomicLog::Call& call = calls_[k];
    if (starts_.empty() || starts_.back().first != call.by.unit)
      starts_.emplace_back(call.by.unit, k);
    if (const int last = std::exchange(last_of_lane[call.by.lane], k);
        last >= starts_.back().second)
      links_[last].next_of_lane = k;
    links_[k].due = k;
    links_[k].first_at_place = call.earlier < 0 ? k : links_[call.earlier].first_at_place;
    if (call.earlier >= 0) links_[call.earlier].next_at_place = k;
  }
  std::ranges::sort(starts_);
}

int AtomicReplay::take_call() {
  if (std::exchange(unit_, here_.unit) != here_.unit) {
    std::ranges::fill(next_, -1);
    const auto start = std::ranges::lower_bound(starts_, std::pair(here_.unit, 0));
    if (start == starts_.end()) return -1;
    for (int k = start->second; k < std::ssize(calls_) && calls_[k].by.unit == here_.unit; ++k)
      if (int& next = next_[calls_[k].by.lane]; next < 0) next = k;
  }
  const int call = next_[here_.lane];
  if (call >= 0) next_[here_.lane] = links_[call].next_of_lane;
  return call;
}

void AtomicReplay::note_disturbed(const Place& place) {
  if (!disturbed_) disturbed_ = place;
}

void AtomicReplay::before(void* address, const AtomicForm& form) {
  const std::uint64_t held = load_bits(address, form.bytes);  // which may fault
  const std::optional<Place> place = own_.mark(address, form.bytes);
  if (!place || diverged_) return;
  call_ = take_call();
  const bool moved = call_ >= 0 && calls_[call_].place != *place;
  diverged_ = call_ < 0 || calls_[call_].form->kind != form.kind ||
              calls_[call_].form->bytes != form.bytes ||
              (moved && form.kind != AtomicKind::accumulate);
  if (diverged_) return;
  ++replayed_;
  if (moved) return note_disturbed(*place);

  int& due = links_[links_[call_].first_at_place].due;
  turn_ = std::exchange(due, links_[due].next_at_place);
  const AtomicLog::Call& turn = calls_[turn_];
  const bool overwrites_poison = turn.earlier < 0 && turn.form->kind == AtomicKind::exchange;
  if (held != turn.found && !overwrites_poison) note_disturbed(*place);
  std::memcpy(address_ = address, &calls_[call_].found, form.bytes);
}

void AtomicReplay::after() {
  if (address_ == nullptr) return;
  const AtomicLog::Call& call = calls_[call_];
  if (load_bits(address_, call.form->bytes) != call.left) {
    note_disturbed(call.place);
    diverged_ = call.form->kind != AtomicKind::accumulate;
  }
  std::memcpy(std::exchange(address_, nullptr), &calls_[turn_].left, call.form->bytes);
}

}  // namespace refrain::detail::checked
