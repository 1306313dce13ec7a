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
#include <refrain/core/base/error.hpp>
#include <refrain/core/base/philox.hpp>

namespace refrain::cli {
namespace {

/// In the order of their dimensions.
constexpr std::array<std::string_view, 3> generators{"tridiagonal", "poisson2d", "poisson3d"};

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

std::vector<double> load_vector(const std::string& flag, const std::string& path, Index rows) {
  try {
    return path == "-" ? read_vector(std::cin, "standard input", rows) : read_vector(path, rows);
  } catch (const Error& error) {
    throw Error(flag + " needs a vector of " + std::to_string(rows) + " values: " + error.what());
  }
}

detail::Columns load_near_null(const SolveArguments& arguments, Index rows) {
  if (!arguments.near_null) return {};
  const std::string& path = *arguments.near_null;
  constexpr Index most = detail::multigrid::most_modes;
  try {
    if (path == "-") return detail::read_columns(std::cin, "standard input", rows, most);
    std::ifstream file = detail::open_input(path);
    return detail::read_columns(file, path, rows, most);
  } catch (const Error& error) {
    throw Error("--near-null needs columns of " + std::to_string(rows) +
                " values: " + error.what());
  }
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

System load_square_matrix(const std::string& name, detail::SizeCheck check) {
  HostMatrix a = load_matrix(name, check);
  if (a.rows != a.columns)
    throw Error(name + ": the matrix must be square, not " + std::to_string(a.rows) + " x " +
                std::to_string(a.columns));
  return {.rows = a.rows, .nonzeros = std::ssize(a.values), .a = std::move(a)};
}

void load_vectors(const SolveArguments& arguments, System& system) {
  const Index rows = system.rows;
  const std::optional<std::string>& rhs = arguments.rhs;
  system.b = !rhs                   ? row_sums(system.a)
             : is_made_vector(*rhs) ? made_vector(*rhs, {0, rows})
                                    : load_vector("--rhs", *rhs, rows);
  system.x =
      arguments.guess ? load_vector("--x0", *arguments.guess, rows) : std::vector<double>(rows);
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

}  // namespace refrain::cli
