#pragma once

#include <optional>
#include <string>
#include <vector>

#include <refrain/algorithms/io/matrix_market.hpp>
#include <refrain/algorithms/sparse/poisson.hpp>
#include <refrain/core/backend/detail/collective.hpp>

#include "commands.hpp"

namespace refrain::cli {

/// The generator for a name such as `poisson2d:100`, if it is one.
std::optional<detail::Laplacian> generator_for(const std::string& name);
/// Loads a file, standard input for `-`, or a generated matrix. `check` is called with its size
/// before it is built.
HostMatrix load_matrix(const std::string& name, detail::SizeCheck check = [](Index, Index) {});

/// The columns of the file that `--rhs` names. They must fit in memory beside `other_bytes`.
ColumnList load_rhs(const std::string& path, Index rows, double other_bytes);
/// The file that `--x0` names, which has `count` columns or one for all.
ColumnList load_guesses(const std::string& path, Index rows, Index count);
/// What `--near-null` names, if anything.
detail::Columns load_near_null(const SolveArguments& arguments, Index rows);
/// Whether the name is `ones` or `random`, and some entries of that vector.
bool is_made_vector(const std::string& name);
std::vector<double> made_vector(const std::string& name, detail::Share entries);
ColumnList one_column(std::vector<double> values);
ColumnList zero_columns(Index rows, Index count);

/// `load_square_matrix` gives a System without its vectors, and `load_vectors` adds them.
System load_square_matrix(const std::string& name, detail::SizeCheck check);
void load_vectors(const SolveArguments& arguments, System& system, double other_bytes);

/// The memory of a HostMatrix.
double matrix_bytes(Index rows, Index nonzeros);
/// The host's memory that a solve takes beside the matrix as read: b, x and the rows' offsets, and
/// unless they go to a GPU, the packed matrix and the vectors of the solver and the preconditioner.
double solve_bytes(Index rows, Index nonzeros, const Method& method, const Backend& backend);
/// What more it takes for `count` columns: their b and x, and a copy while they are read or
/// written.
double columns_bytes(Index rows, Index count);

}  // namespace refrain::cli
