#include "overlaps.hpp"

#include <algorithm>
#include <limits>

#include <refrain/core/base/detail/per_process.hpp>

namespace refrain::detail::checked {

/// From a queue's first work after a wait, to its next wait.
struct Epoch {
  std::uint64_t begin, end = std::numeric_limits<std::uint64_t>::max();
  bool overlapped = false;
};

/// One call of `concurrently`.
struct Fork {
  bool in_order = false;
};

struct Clock {
  std::uint64_t time = 0;
  /// The oldest first.
  std::vector<std::shared_ptr<Epoch>> open;
};

struct OpenBranch {
  std::shared_ptr<Fork> fork;
  Index number;
  OpenBranch* outer;
};
REFRAIN_DETAIL_PER_PROCESS thread_local OpenBranch* innermost_branch = nullptr;

namespace {

constexpr std::size_t most_uses = 64, most_undo_bytes = 1 << 20, most_remembered_bytes = 1 << 24;

std::size_t weight_of(const Use& use) {
  return use.before.size() +
         sizeof(ByteRange) * (use.plain.count() + use.changed.count() + use.undoable.count());
}

/// The oldest go first, and readers before writers.
void make_room(std::vector<std::shared_ptr<const Use>>& uses) {
  std::size_t weight = 0;
  for (const auto& use : uses) weight += weight_of(*use);
  while (uses.size() >= most_uses || weight > most_remembered_bytes) {
    auto victim = std::ranges::find_if(uses, [](const auto& use) { return use->changed.empty(); });
    if (victim == uses.end()) victim = uses.begin();
    weight -= weight_of(**victim);
    uses.erase(victim);
  }
}

}  // namespace

bool Moment::is_overlapped() const {
  return epoch_->overlapped ||
         std::ranges::any_of(branches_, [](const auto& branch) { return !branch.first->in_order; });
}

bool Moment::is_past() const {
  const auto& open = the<Clock>().open;
  return open.empty() || epoch_->end < open.front()->begin;
}

Moment::Relation Moment::relation_to(const Moment& other) const {
  if (epoch_ != other.epoch_)
    return time_ < other.epoch_->end && other.time_ < epoch_->end ? Relation::on_queues
                                                                  : Relation::in_order;
  const auto [own, others] = std::ranges::mismatch(branches_, other.branches_);
  return own != branches_.end() && others != other.branches_.end() && own->first == others->first &&
                 !own->first->in_order
             ? Relation::in_branches
             : Relation::in_order;
}

Moment Timeline::now() {
  auto& clock = the<Clock>();
  Moment moment;
  moment.time_ = ++clock.time;
  if (!epoch_) {
    clock.open.push_back(epoch_ = std::make_shared<Epoch>(Epoch{moment.time_}));
    if (clock.open.size() > 1)
      for (const auto& epoch : clock.open) epoch->overlapped = true;
  }
  moment.epoch_ = epoch_;
  for (const OpenBranch* branch = innermost_branch; branch != nullptr; branch = branch->outer)
    moment.branches_.emplace(moment.branches_.begin(), branch->fork, branch->number);
  return moment;
}

void Timeline::end_epoch() {
  const auto lock = lock_everything();
  if (!epoch_) return;
  epoch_->end = ++the<Clock>().time;
  std::erase(the<Clock>().open, std::exchange(epoch_, nullptr));
}

void Timeline::fork(Index count, FunctionRef<void(Index)> branch) {
  OpenBranch own{std::make_shared<Fork>(), 0, innermost_branch};
  innermost_branch = &own;
  const Finally close([&own] { innermost_branch = own.outer; });
  for (; own.number < count; ++own.number) branch(own.number);
}

void Timeline::order_branches() {
  for (const OpenBranch* branch = innermost_branch; branch != nullptr; branch = branch->outer)
    branch->fork->in_order = true;
}

void Use::keep_undo(Bytes block_before) {
  ByteRanges overwritten = plain & changed;
  if (overwritten.bytes() > most_undo_bytes) return;
  undoable = std::move(overwritten);
  for (const ByteRange& range : undoable)
    before.insert(before.end(), block_before.data() + range.begin, block_before.data() + range.end);
}

Error overlap_error(const Block& block, const Moment& when, const Use& earlier, bool changes) {
  return Error(
      words(changes ? "it changes " : "it uses ", block.name(), ", which ", earlier.by,
            changes ? " uses " : " changes ",
            when.relation_to(earlier.when) == Moment::Relation::in_branches
                ? "in another branch of concurrently; no branch may touch what another writes"
                : "on another queue, with no fence between; call fence() on that queue first"));
}

void note_use(Block& block, Use use) {
  std::erase_if(block.uses, [](const auto& old) { return old->when.is_past(); });
  for (const auto& earlier : block.uses) {
    if (use.when.relation_to(earlier->when) == Moment::Relation::in_order) continue;
    if (!(use.plain & earlier->changed).empty())
      throw overlap_error(block, use.when, *earlier, false);
    if (!(use.changed & earlier->plain).empty())
      throw overlap_error(block, use.when, *earlier, true);
  }
  if (use.plain.empty() && use.changed.empty()) return;
  make_room(block.uses);
  block.uses.push_back(std::make_shared<const Use>(std::move(use)));
}

}  // namespace refrain::detail::checked
