// Gives each rank its part of a system, and collects the answer.

#include <algorithm>
#include <numeric>
#include <ranges>

#include <refrain/algorithms/io/vector_file.hpp>
#include <refrain/algorithms/preconditioners/block_jacobi.hpp>
#include <refrain/core/base/detail/host_memory.hpp>

#include "../inputs.hpp"
#include "../job.hpp"
#include "world.hpp"

namespace refrain::cli::job {
namespace {

using detail::Share;

/// Each rank's share of the leader's vector.
template <class T>
std::vector<T> scattered(const std::vector<T>& whole, Share own) {
  detail::mpi::Transport& transport = world().ranks.transport();
  std::vector<T> part(own.count);
  const std::vector<Share> shares = world().ranks.gather(own);
  transport.receive(std::as_writable_bytes(std::span(part)), 0);
  for (int r = 0; leads() && r < size(); ++r)
    transport.send(std::as_bytes(std::span(whole).subspan(shares[r].first, shares[r].count)), r);
  transport.complete();
  return part;
}

/// Each rank's rows of the leader's `count` columns.
ColumnList scattered(const ColumnList& whole, Index count, Share rows) {
  const std::vector<double> none;
  ColumnList parts(count);
  for (Index k = 0; k < count; ++k) parts[k] = scattered(leads() ? whole[k] : none, rows);
  return parts;
}

Index leaders_count(const ColumnList& whole) {
  return world().ranks.gather(std::ssize(whole)).front();
}

/// Throws unless a part of this size fits on this machine beside those of its other ranks. Each
/// entry is held as given, and for a while with its new column.
void require_room(const SolveArguments& arguments, const Backend& backend, Index rows,
                  Index entries, Index count = 1) {
  const double bytes = 20.0 * static_cast<double>(entries) + 8.0 * static_cast<double>(rows) +
                       solve_bytes(rows, entries, arguments.method, backend) +
                       columns_bytes(rows, count);
  detail::require_host_bytes(arguments.matrix + ": this machine's part of the solve", bytes,
                             world().node.size);
}

/// Where each rank's rows start, and the last end. The ranks get about equal work, in whole blocks.
std::vector<Index> split_rows(const HostMatrix& a, const Method& method) {
  constexpr Index work_of_row = 8;
  const Index block = method.block_size.value_or(BlockJacobiOptions{}.block_size);
  const auto work_before = [&](Index i) { return a.offsets[i] + work_of_row * i; };
  std::vector<Index> starts(size() + 1, a.rows);
  for (Index r = 0, i = 0; r < size(); ++r) {
    while (i < a.rows && work_before(i) * size() < work_before(a.rows) * r)
      i = std::min(i + block, a.rows);
    starts[r] = i;
  }
  return starts;
}

System from_file(const SolveArguments& arguments, const Backend& backend) {
  System system;
  if (leads()) {
    system = load_square_matrix(arguments.matrix, [&](Index rows, Index entries) {
      require_room(arguments, backend, rows / size(), entries / size());
    });
    load_vectors(arguments, system, 0);
  }
  const Index count = leaders_count(system.b);
  const std::vector<Index> ends =
      scattered(split_rows(system.a, arguments.method), {world().ranks.rank(), 2});
  const Share rows{ends[0], ends[1] - ends[0]};
  const std::vector<int> offsets = scattered(system.a.offsets, {rows.first, rows.count + 1});
  const Share entries{offsets.front(), offsets.back() - offsets.front()};
  world().ranks.collectively(
      [&] { require_room(arguments, backend, rows.count, entries.count, count); });

  Part& part = system.part;
  for (const int offset : offsets) part.offsets.push_back(offset - entries.first);
  const std::vector<int> columns = scattered(system.a.column_indices, entries);
  part.columns.assign(columns.begin(), columns.end());
  part.values = scattered(system.a.values, entries);
  part.b = scattered(system.b, count, rows);
  part.x = scattered(system.x, count, rows);
  return system;
}

System generated(const detail::Laplacian& a, const SolveArguments& arguments,
                 const Backend& backend) {
  const Index block = arguments.method.block_size.value_or(1);
  const Share blocks = world().ranks.share((a.rows() + block - 1) / block);
  const Index first = std::min(blocks.first * block, a.rows());
  const Share rows{first, std::min(blocks.count * block, a.rows() - first)};
  const Index most_entries = rows.count * a.longest_row();
  const auto check = [&](Index count) {
    world().ranks.collectively(
        [&] { require_room(arguments, backend, rows.count, most_entries, count); });
  };
  check(1);
  const std::optional<std::string>& rhs = arguments.rhs;
  const bool reads_b = rhs && !is_made_vector(*rhs);
  ColumnList whole = reads_b && leads() ? load_rhs(*rhs, a.rows(), 0) : ColumnList(1);
  const Index count = leaders_count(whole);
  if (count > 1) check(count);

  System system;
  Part& part = system.part;
  part.offsets.reserve(rows.count + 1);
  part.columns.reserve(most_entries);
  part.values.reserve(most_entries);
  part.offsets.push_back(0);
  part.b = zero_columns(rows.count, 1);
  for (Index i = 0; i < rows.count; ++i) {
    a.row(rows.first + i, [&](Index column, double value) {
      part.columns.push_back(column);
      part.values.push_back(value);
      part.b[0][i] += value;
    });
    part.offsets.push_back(std::ssize(part.values));
  }

  if (rhs) part.b = reads_b ? scattered(whole, count, rows) : one_column(made_vector(*rhs, rows));
  whole.clear();
  if (arguments.guess && leads()) whole = load_guesses(*arguments.guess, a.rows(), count);
  part.x = arguments.guess ? scattered(whole, count, rows) : zero_columns(rows.count, count);
  return system;
}

}  // namespace

System load_system(const SolveArguments& arguments, const Backend& backend) {
  const auto generator = generator_for(arguments.matrix);
  System system =
      generator ? generated(*generator, arguments, backend) : from_file(arguments, backend);
  const Index rows = std::ssize(system.part.x.front());
  system.rows = world().ranks.join(Sum<Index>{}, rows);
  system.nonzeros = world().ranks.join(Sum<Index>{}, std::ssize(system.part.values));
  if (arguments.near_null) {
    const detail::Columns all =
        leads() ? load_near_null(arguments, system.rows) : detail::Columns{};
    const Index count = world().ranks.gather(all.count).front();
    const Index first = world().ranks.join(Sum<Index>{}, rows, world().ranks.rank());
    system.near_null = {count, scattered(all.values, {first * count, rows * count})};
  }
  return system;
}

// The leader holds one rank's part at a time.
void write_solution(const std::string& path, const System& system) {
  detail::mpi::Ranks& ranks = world().ranks;
  const detail::VectorFormat format = detail::format_for(path);
  std::optional<detail::VectorFile> file;
  if (leads()) file.emplace(path, system.rows, std::ssize(system.part.x), format);
  detail::in_file_order(system.part.x, format, [&](std::span<const double> own) {
    const std::vector<std::size_t> sizes = ranks.gather(own.size());
    std::vector<double> piece(leads() ? std::ranges::max(sizes) : 0);
    ranks.as_program([&] {
      ranks.transport().send(std::as_bytes(own), 0);
      for (int r = 0; file && r < size(); ++r) {
        const std::span<double> values(piece.data(), sizes[r]);
        ranks.transport().receive(std::as_writable_bytes(values), r);
        ranks.transport().complete();
        ranks.attempt([&] { file->append(values); });
      }
      ranks.transport().complete();
    });
  });
  if (file) file->commit();
}

}  // namespace refrain::cli::job
