#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <refrain/algorithms/io/vector_file.hpp>
#include <refrain/algorithms/preconditioners/jacobi.hpp>
#include <refrain/algorithms/solvers/solve.hpp>
#include <refrain/algorithms/sparse/host_matrix.hpp>
#include <refrain/algorithms/swarm/minimize.hpp>
#include <refrain/core/space.hpp>

#include "standard_functions.hpp"
#include "watcher.hpp"

namespace refrain::cli {

using detail::ColumnList;

/// One rank's CSR, with the columns of the whole matrix, and its rows of b and x.
struct Part {
  std::vector<Index> offsets = {}, columns = {};
  std::vector<double> values = {};
  ColumnList b = {}, x = {};
};

/// The properties of the matrix that `--solver auto` chooses by. An empty row counts as having a
/// positive diagonal.
struct Structure {
  bool symmetric = true, positive_diagonal = true;
};

/// A x = b for each column of b, with the guesses in x.
struct System {
  Index rows = 0, nonzeros = 0;
  /// Among several ranks only the leader has these, and only if the matrix is from a file.
  HostMatrix a = {};
  ColumnList b = {}, x = {};
  /// Among several ranks, what this one works on.
  Part part = {};
  Structure structure = {};
  /// The near-null vectors, for this rank's rows.
  detail::Columns near_null = {};
};

/// How to solve, in the words of the command line.
struct Method {
  std::string solver = "auto";
  std::string preconditioner = "auto";
  std::string product = "native";
  std::optional<int> block_size;
  SolveOptions options;
};

/// One solver with one preconditioner.
struct Attempt {
  std::string solver, preconditioner;
  JacobiOptions jacobi = {};
  /// If not 0, the attempt is abandoned for multigrid when it seems to need over this many more
  /// iterations.
  Index patience = 0;
  /// Whether it is made only after another attempt has been abandoned in that way.
  bool is_sequel = false;
};

struct Finished : Attempt {
  Plan plan = {};
  SolveResult result = {};
  bool gave_way = false;
};

/// How the solve of one column went.
struct Outcome {
  /// The attempt that x comes from, with the iterations of all attempts.
  Finished chosen;
  std::vector<Finished> attempts;
  /// If the watcher keeps them, the residual after each iteration.
  std::vector<double> residuals;
  /// Why no attempt could be made, unless the run was interrupted.
  std::string obstacle;

  SolveStatus status() const { return chosen.result.status; }
};

struct Solved {
  std::vector<Outcome> columns;
  double setup_seconds = 0, solve_seconds = 0;
};

/// A function to minimise, and the swarm to do it.
struct Search {
  standard::Function function;
  SwarmOptions<double> options;
};

struct Optimum {
  SwarmResult<double> result;
  Plan plan;
  double solve_seconds;
};

/// A backend chosen at run time.
struct Backend {
  std::string_view name;
  Availability (*available)();
  /// Leaves the answers in place of the guesses.
  Solved (*solve)(System& system, const Method& method, std::string_view lowering,
                  Watcher& watcher) = nullptr;
  Optimum (*optimize)(const Search& search, std::string_view lowering, Watcher& watcher) = nullptr;
};

/// Each program has its own of these, in files that go to the compilers that they need.
Backend cuda_graph_backend();
Backend cuda_backend();
Backend openmp_backend();
Backend kokkos_backend();
Backend checked_backend();

/// Where to run, in the words of the command line.
struct Placement {
  std::optional<std::string> backend;
  std::string lowering = "automatic";
};

/// Every backend, built or not, in the order of preference. OpenMP can always run.
std::span<const Backend> backends();

/// The backend asked for, or else the fastest that works. Throws if it cannot run.
const Backend& choose_backend(const Placement& placement);

}  // namespace refrain::cli
