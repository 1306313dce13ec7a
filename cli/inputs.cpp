#include "inputs.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <filesystem>
#include <iostream>
#include <numeric>

#include <refrain/algorithms/io/detail/files.hpp>
#include <refrain/algorithms/io/vector_file.hpp>
#include <refrain/algorithms/preconditioners/block_jacobi.hpp>
#include <refrain/algorithms/preconditioners/detail/multigrid/level.hpp>
#include <refrain/core/base/detail/host_memory.hpp>
#include <refrain/core/base/error.hpp>
#include <refrain/core/base/philox.hpp>

#include "outputs.hpp"

namespace refrain::cli {
namespace {

/// In the order of their dimensions.
constexpr std::array<std::string_view, 3> generators{"tridiagonal", "poisson2d", "poisson3d"};

constexpr Index most_right_hand_sides = 100'000;

Index size_after(std::string_view prefix, const std::string& name) {
  Index size = 0;
  const char* const last = name.data() + name.size();
  const auto [end, error] = std::from_chars(name.data() + prefix.size(), last, size);
  if (error != std::errc{} || end != last)
    throw Error(name + ": expected a whole number after the colon, as in " + std::string(prefix) +
                "100");
  return size;
}

std::vector<double> row_sums(const HostMatrix& a) {
  std::vector<double> sums(a.rows);
  for (Index i = 0; i < a.rows; ++i)
    sums[i] =
        std::accumulate(a.values.begin() + a.offsets[i], a.values.begin() + a.offsets[i + 1], 0.0);
  return sums;
}

/// How many vectors the solver and its preconditioner hold. For `auto` it is the fewest.
int workspace_vectors(const Method& method) {
  const bool plain = method.preconditioner == "none";
  const int solver = method.solver == "gmres"      ? (plain ? 34 : 65)
                     : method.solver == "minres"   ? (plain ? 7 : 8)
                     : method.solver == "bicgstab" ? (plain ? 6 : 8)
                                                   : 4;
  if (method.preconditioner == "block-jacobi")
    return solver + method.block_size.value_or(BlockJacobiOptions{}.block_size);
  return solver + (method.preconditioner == "chebyshev" ? 4 : plain ? 0 : 1);
}

std::string input_name(const std::string& path) { return path == "-" ? "standard input" : path; }

/// A file, or `-` for standard input. An error begins with the `need`.
detail::Columns load_columns(const std::string& path, const detail::WantedColumns& wanted,
                             const std::string& need) {
  try {
    std::ifstream file = path == "-" ? std::ifstream() : detail::open_input(path);
    detail::Columns columns =
        detail::read_columns(path == "-" ? std::cin : file, input_name(path), wanted);
    if (columns.may_have_index)
      say("warning: " + input_name(path) +
          ": the first column counts the rows, but has a name, so it is taken for a vector; if it "
          "is an index, leave out its name");
    return columns;
  } catch (const Error& error) {
    throw Error(need + ": " + error.what());
  }
}

ColumnList taken_apart(detail::Columns table) {
  if (table.count == 1) return one_column(std::move(table.values));
  ColumnList columns = zero_columns(std::ssize(table.values) / table.count, table.count);
  for (Index k = 0; k < std::ssize(table.values); ++k)
    columns[k % table.count][k / table.count] = table.values[k];
  return columns;
}

}  // namespace

std::optional<detail::Laplacian> generator_for(const std::string& name) {
  for (int k = 0; k < std::ssize(generators); ++k)
    if (const std::string prefix = std::string(generators[k]) + ':'; name.starts_with(prefix))
      return detail::Laplacian(generators[k], k + 1, size_after(prefix, name));
  return std::nullopt;
}

HostMatrix load_matrix(const std::string& name, detail::SizeCheck check) {
  if (name == "-") return detail::read_matrix(std::cin, "standard input", check);
  if (const auto generator = generator_for(name)) {
    // Beyond that limit the generator refuses, as no memory would help.
    const Index entries = generator->rows() * generator->longest_row();
    if (entries <= detail::max_csr_size) check(generator->rows(), entries);
    return generator->whole();
  }
  std::error_code ignored;
  if (name.find_first_of("./") == std::string::npos && !std::filesystem::exists(name, ignored))
    throw Error(name +
                ": no such file; the generated matrices are poisson2d:SIDE, poisson3d:SIDE "
                "and tridiagonal:N");
  std::ifstream file = detail::open_input(name);
  return detail::read_matrix(file, name, check);
}

ColumnList load_rhs(const std::string& path, Index rows, double other_bytes) {
  const auto require_room = [&](Index count) {
    if (count > 1)
      detail::require_host_bytes(
          detail::words(input_name(path), ": a solve of ", count, " columns"),
          other_bytes + columns_bytes(rows, count));
  };
  return taken_apart(
      load_columns(path, {.size = rows, .most = most_right_hand_sides, .check = require_room},
                   detail::words("--rhs needs a vector of ", rows, " values, or several")));
}

ColumnList load_guesses(const std::string& path, Index rows, Index count) {
  const std::string need = detail::words("--x0 needs a vector of ", rows, " values") +
                           (count > 1 ? detail::words(", or ", count, " as --rhs has") : "");
  ColumnList guesses = taken_apart(load_columns(path, {.size = rows, .most = count}, need));
  if (guesses.size() > 1 && std::ssize(guesses) != count)
    throw Error(detail::words(need, ": ", input_name(path), " has ", guesses.size(), " columns"));
  while (std::ssize(guesses) < count) guesses.push_back(guesses.front());
  return guesses;
}

detail::Columns load_near_null(const SolveArguments& arguments, Index rows) {
  if (!arguments.near_null) return {};
  return load_columns(*arguments.near_null,
                      {.size = rows, .most = detail::multigrid::most_modes, .prefers_one = false},
                      detail::words("--near-null needs columns of ", rows, " values"));
}

bool is_made_vector(const std::string& name) { return name == "ones" || name == "random"; }

// The random one is uniform in [-1, 1), and the same on every platform and number of ranks.
std::vector<double> made_vector(const std::string& name, detail::Share entries) {
  std::vector<double> values(entries.count, 1.0);
  if (name == "random")
    for (Index i = 0; i < entries.count; ++i)
      values[i] = 2 * Philox(1)(entries.first + i).uniform() - 1;
  return values;
}

ColumnList one_column(std::vector<double> values) {
  ColumnList columns;
  columns.push_back(std::move(values));
  return columns;
}

ColumnList zero_columns(Index rows, Index count) {
  ColumnList columns(count);
  for (std::vector<double>& column : columns) column.resize(rows);
  return columns;
}

System load_square_matrix(const std::string& name, detail::SizeCheck check) {
  HostMatrix a = load_matrix(name, check);
  if (a.rows != a.columns)
    throw Error(name + ": the matrix must be square, not " + std::to_string(a.rows) + " x " +
                std::to_string(a.columns));
  return {.rows = a.rows, .nonzeros = std::ssize(a.values), .a = std::move(a)};
}

void load_vectors(const SolveArguments& arguments, System& system, double other_bytes) {
  const Index rows = system.rows;
  const std::optional<std::string>& rhs = arguments.rhs;
  system.b = !rhs                   ? one_column(row_sums(system.a))
             : is_made_vector(*rhs) ? one_column(made_vector(*rhs, {0, rows}))
                                    : load_rhs(*rhs, rows, other_bytes);
  const Index count = std::ssize(system.b);
  system.x =
      arguments.guess ? load_guesses(*arguments.guess, rows, count) : zero_columns(rows, count);
}

double matrix_bytes(Index rows, Index nonzeros) {
  return 4 * static_cast<double>(rows) + 12 * static_cast<double>(nonzeros);
}

double solve_bytes(Index rows, Index nonzeros, const Method& method, const Backend& backend) {
  const bool on_host = backend.name == "openmp" || backend.name == "checked";
  const double vectors = 3 + (on_host ? workspace_vectors(method) : 0);
  const double levels =
      on_host && method.preconditioner == "multigrid" ? 3 * matrix_bytes(rows, nonzeros) : 0;
  return levels + 8 * vectors * static_cast<double>(rows) +
         (on_host ? 10 * static_cast<double>(nonzeros) : 0);
}

double columns_bytes(Index rows, Index count) {
  const Index vectors = count == 1 ? 0 : 3 * count - 2;
  return 8 * static_cast<double>(vectors) * static_cast<double>(rows);
}

}  // namespace refrain::cli
