#include <algorithm>
#include <numeric>
#include <string>

#include <refrain/algorithms/sparse/detail/csr_checks.hpp>
#include <refrain/core/base/error.hpp>
#include <refrain/mpi/halo_product.hpp>

namespace refrain::detail::mpi {
namespace {

/// A rank's rows, and their place in the whole.
struct OwnRows {
  std::span<const Index> offsets, columns;
  Index first, end, all;

  bool holds(Index column) const { return first <= column && column < end; }
};

/// The columns that other ranks hold, in order.
std::vector<Index> foreign_columns(const OwnRows& own) {
  std::vector<Index> foreign;
  for (const Index column : own.columns)
    if (!own.holds(column)) foreign.push_back(column);
  std::ranges::sort(foreign);
  foreign.erase(std::unique(foreign.begin(), foreign.end()), foreign.end());
  if (std::ssize(foreign) + (own.end - own.first) > max_csr_size)
    fail(matrix_name, {}, "a rank's rows use at most ", max_csr_size, " different columns");
  return foreign;
}

Index count_below(const std::vector<Index>& sorted, Index column) {
  return std::ranges::lower_bound(sorted, column) - sorted.begin();
}

std::vector<int> renumbered(const OwnRows& own, const std::vector<Index>& foreign, Index below) {
  std::vector<int> columns(own.columns.size());
  std::ranges::transform(own.columns, columns.begin(), [&](Index column) {
    if (own.holds(column)) return static_cast<int>(column - own.first);
    const Index skipped = column < own.first ? 0 : own.end - own.first;
    return static_cast<int>(count_below(foreign, column) - below + skipped);
  });
  return columns;
}

/// Consecutive runs of elements, for the ranks whose count is not 0.
std::vector<Message> messages_for(const std::vector<Index>& counts) {
  std::vector<Message> messages;
  Index first = 0;
  for (int r = 0; r < std::ssize(counts); first += counts[r++])
    if (counts[r] > 0) messages.push_back({r, {first, counts[r]}});
  return messages;
}

/// Requests each foreign column from its owner, and returns the columns that other ranks request of
/// this one.
std::vector<Index> exchange_requests(Ranks& ranks, const std::vector<Index>& foreign,
                                     const std::vector<Index>& starts, Routes& routes) {
  Transport& transport = ranks.transport();
  std::vector<Index> wanted(ranks.size()), requested;
  for (int r = 0; r < ranks.size(); ++r)
    wanted[r] = count_below(foreign, starts[r + 1]) - count_below(foreign, starts[r]);
  const std::vector<Index> owed = transport.all_to_all(wanted);
  ranks.collectively([&] {
    routes = {.sends = messages_for(owed), .receives = messages_for(wanted)};
    requested.resize(std::reduce(owed.begin(), owed.end()));
  });
  for (const auto& [rank, part] : routes.sends)
    transport.receive(std::as_writable_bytes(std::span(&requested[part.first], part.count)), rank);
  for (const auto& [rank, part] : routes.receives)
    transport.send(std::as_bytes(std::span(&foreign[part.first], part.count)), rank);
  transport.complete();
  return requested;
}

}  // namespace

Halo plan_halo(Ranks& ranks, std::span<const Index> offsets, std::span<const Index> columns,
               Index values) {
  check_csr_lengths(matrix_name, std::ssize(offsets), std::ssize(columns), values);
  std::vector<Index> starts = ranks.gather<Index>(std::ssize(offsets) - 1);
  starts.push_back(0);
  std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), Index{0});
  const OwnRows own{offsets, columns, starts[ranks.rank()], starts[ranks.rank() + 1],
                    starts.back()};

  std::vector<Index> foreign;
  ranks.collectively([&] {
    check_csr(matrix_name, offsets, columns, values, own.all, own.first);
    foreign = foreign_columns(own);
  });
  Halo halo;
  for (const Index column : exchange_requests(ranks, foreign, starts, halo.routes))
    halo.sent_rows.push_back(static_cast<int>(column - own.first));
  halo.first_row = own.first;
  halo.all_rows = own.all;
  halo.size = static_cast<int>(foreign.size());
  halo.below = static_cast<int>(count_below(foreign, own.first));
  halo.columns = renumbered(own, foreign, halo.below);
  return halo;
}

Boundary find_boundary(std::span<const Index> offsets, std::span<const int> columns,
                       Index longest) {
  const int rows = static_cast<int>(offsets.size()) - 1;
  Boundary boundary{.rows = {}, .marks = std::vector<std::uint8_t>(rows)};
  for (int i = 0; i < rows; ++i) {
    const auto row = columns.subspan(offsets[i], offsets[i + 1] - offsets[i]);
    if (std::ssize(row) > longest ||
        std::ranges::any_of(row, [&](int column) { return column < 0 || column >= rows; })) {
      boundary.rows.push_back(i);
      boundary.marks[i] = 1;
    }
  }
  return boundary;
}

void check_same_ranks(Ranks& made_on, Ranks& used_on) {
  if (!made_on.transport().matches(used_on.transport()))
    fail(matrix_name, {}, "it was made on a communicator with other ranks than this space's");
}

}  // namespace refrain::detail::mpi
