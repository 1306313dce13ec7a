#include "atomic_log.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace refrain::detail::checked {
namespace {

/// They take 16 MiB.
constexpr std::size_t most_calls = 1 << 18;

/// What the calls at one place have added to it.
struct Tally {
  int calls = 0;
  double net = 0, accumulated = 0, rounding = 0;

  void add(const AtomicLog::Call& call, double sign) {
    const double found = call.form->value(&call.found), left = call.form->value(&call.left);
    ++calls;
    if (call.form->kind == AtomicKind::accumulate) accumulated += std::abs(left - found);
    net += sign * (left - found);
    rounding +=
        1e-3 * std::abs(left - found) + std::abs(left) * (call.form->bytes == 4 ? 2e-7 : 4e-16);
  }

  bool matches(const Tally& other) const {
    return calls == other.calls &&
           std::abs(accumulated - other.accumulated) <= rounding + other.rounding;
  }
};

}  // namespace

Bytes AtomicLog::bytes_of(const Region& region) const {
  return region.block ? Bytes(region.block->bytes()) : scratch_;
}

const AtomicLog::Region* AtomicLog::region_of(const void* address) const {
  for (const Region& region : regions_)
    if (lies_in(bytes_of(region), address)) return &region;
  return nullptr;
}

AtomicLog::Region* AtomicLog::open_region(const void* address) {
  if (region_of(address) == nullptr) {
    Region region{Block::around(address), {}};
    if (!lies_in(bytes_of(region), address)) return nullptr;
    region.latest = Buffer<std::uint32_t>(bytes_of(region).size() / 4 + 2);
    regions_.push_back(std::move(region));
  }
  auto* region = const_cast<Region*>(region_of(address));
  region->latest.resize(std::max(region->latest.size(), bytes_of(*region).size() / 4 + 2));
  return region;
}

std::optional<Place> AtomicLog::place_of(const void* address) const {
  if (const Region* region = region_of(address))
    return Place{region->block.get(), offset_in(bytes_of(*region), address)};
  if (lies_in(scratch_, address)) return Place{nullptr, offset_in(scratch_, address)};
  const std::shared_ptr<Block> block = Block::around(address);
  if (!block) return std::nullopt;
  return Place{block.get(), offset_in(block->bytes(), address)};
}

Marks AtomicLog::marks_of(const void* start) const {
  const Region* region = region_of(start);
  return region != nullptr ? Marks(region->latest) : Marks();
}

bool AtomicLog::touched(const void* address) const {
  const Region* region = region_of(address);
  return region != nullptr && region->latest[offset_in(bytes_of(*region), address) / 4] != 0;
}

std::optional<Place> AtomicLog::mark(const void* address, std::size_t bytes) {
  Region* const region = open_region(address);
  if (region == nullptr) return std::nullopt;
  const Place place{region->block.get(), offset_in(bytes_of(*region), address)};
  region->latest[place.offset / 4] = region->latest[(place.offset + bytes) / 4 - 1] = 1;
  return place;
}

void AtomicLog::before(void* address, const AtomicForm& form) {
  const std::uint64_t found = load_bits(address, form.bytes);  // which may fault
  Region* const region = open_region(address);
  if (region == nullptr) return;
  const Position& by = *here_;
  ++count_;
  const Place place{region->block.get(), offset_in(bytes_of(*region), address)};
  std::uint32_t* const words = &region->latest[place.offset / 4];
  if (calls_.size() < most_calls) {
    int earlier = static_cast<int>(words[0]) - 1;
    if (earlier >= 0 && !region->block && calls_[earlier].by.unit != by.unit) earlier = -1;
    calls_.push_back({by, place, &form, found, found, earlier});
    open_ = address;
  } else if (is_whole()) {
    whole_units_ = by.units_begun - 1;
  }
  words[0] = words[form.bytes / 4 - 1] = static_cast<std::uint32_t>(calls_.size());
}

void AtomicLog::after() {
  if (open_ != nullptr)
    calls_.back().left = load_bits(std::exchange(open_, nullptr), calls_.back().form->bytes);
}

std::optional<std::string> repeated_atomic(const AtomicLog& many, const AtomicLog& one, int lanes,
                                           int vector_length) {
  const Index units = std::min(many.whole_units(), one.whole_units());
  const auto may_repeat = [&](const AtomicLog::Call& call) {
    return call.by.units_begun <= units && call.may_repeat(vector_length);
  };
  std::map<Place, Tally> excess;
  for (const AtomicLog::Call& call : many.calls())
    if (may_repeat(call)) excess[call.place].add(call, 1);
  for (const AtomicLog::Call& call : one.calls())
    if (may_repeat(call)) excess[call.place].add(call, -1);
  std::erase_if(excess, [](const auto& entry) {
    return !(std::abs(entry.second.net) > entry.second.rounding);
  });

  // Lanes that take work from a counter until none is left also add more than one lane would, and
  // the terms of a sum that cancels may round otherwise. But those lanes do not all make the same
  // calls.
  const int group = vector_length > 1 ? vector_length : lanes;
  std::map<Place, std::map<Index, std::map<int, Tally>>> counts;
  for (const AtomicLog::Call& call : many.calls())
    if (may_repeat(call) && excess.contains(call.place))
      counts[call.place][(call.by.unit * lanes + call.by.lane) / group][call.by.lane].add(call, 1);
  const auto in_step = [group](const auto& of_group) {
    const std::map<int, Tally>& by_lane = of_group.second;
    return std::ssize(by_lane) == group && std::ranges::all_of(by_lane, [&](const auto& lane) {
             return lane.second.matches(by_lane.begin()->second);
           });
  };
  for (const auto& [place, groups] : counts)
    if (std::ranges::all_of(groups, in_step))
      return words(vector_length > 1 ? "each lane of a thread" : "each thread of a team",
                   " runs the code around an atomic on ", place.name(),
                   ", and so repeats the atomic there; put it in a team.single");
  return std::nullopt;
}

}  // namespace refrain::detail::checked
