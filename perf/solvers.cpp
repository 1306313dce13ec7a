// Times the solvers on a GPU: over SparseMatrix and matrix-free on generated problems, and with
// each preconditioner on matrices from files.

#include "solvers.hpp"

#include <CLI/CLI.hpp>

#include <filesystem>
#include <random>
#include <set>
#include <utility>

#include <refrain/algorithms/io/matrix_market.hpp>
#include <refrain/cuda/cuda.hpp>

#include "guarded_main.hpp"
#include "problems.hpp"

namespace refrain::perf {
namespace {

/// Scales row and column i by a random factor, so that no two values are alike.
void vary_coefficients(HostMatrix& a) {
  std::mt19937_64 random(2);
  std::vector<double> factors(a.rows);
  for (double& factor : factors) factor = std::uniform_real_distribution<>(0.5, 1.5)(random);
  for (Index i = 0; i < a.rows; ++i)
    for (int k = a.offsets[i]; k < a.offsets[i + 1]; ++k)
      a.values[k] *= factors[i] * factors[a.column_indices[k]];
}

struct Costs {
  double per_iteration, fixed, whole_per_iteration;
  /// After the short solve, before rounding has led the contenders apart.
  double residual;
};

/// The line through a solve of two iterations and the problem's own.
Costs costs_of(SetUp set_up, Problem& problem, double seconds) {
  constexpr Index few = 2;
  const double whole = time_solves(set_up, problem, seconds).microseconds;
  const Index many = std::exchange(problem.iterations, few);
  const Timed brief = time_solves(set_up, problem, seconds);
  problem.iterations = many;
  const double slope = (whole - brief.microseconds) / static_cast<double>(many - few);
  return {slope, brief.microseconds - few * slope, whole / static_cast<double>(many),
          brief.residual};
}

/// Refrain's, and those of cuBLAS and cuSPARSE.
std::pair<Costs, Costs> both_costs(const std::string& name, SetUp set_up, Problem& problem,
                                   double seconds) {
  const Costs ours = costs_of(set_up, problem, seconds);
  const Costs baseline = costs_of(cublas_and_cusparse, problem, seconds);
  check_agreement(name, ours.residual, baseline.residual);
  return {ours, baseline};
}

void race_on_poisson(const std::vector<Index>& sides, double seconds) {
  for (const Index side : sides) {
    Problem problem = poisson_problem(side);
    const auto race = [&](const std::string& name, SetUp set_up) {
      const auto [ours, baseline] = both_costs(name, set_up, problem, seconds);
      const std::string rows = std::to_string(problem.a.rows);
      report("poisson", name + ", an iteration", rows, ours.per_iteration);
      report("poisson", name + ", whole", rows, ours.whole_per_iteration);
      report("poisson", name + ", speed-up", rows, baseline.per_iteration / ours.per_iteration);
    };
    race("matrix-free", refrain_matrix_free);
    vary_coefficients(problem.a);
    race("`SparseMatrix`", refrain_sparse);
  }
}

/// An iteration of GMRES costs more as its basis grows, so these are whole solves.
void race_methods(const std::vector<Index>& sides, double seconds) {
  for (const Index side : sides) {
    Problem problem = poisson_problem(side);
    problem.iterations -= problem.iterations > 30 ? problem.iterations % 30 : 0;
    for (const auto& [method, name] :
         {std::pair<Method, std::string>{Method::minres, "MINRES"}, {Method::gmres, "GMRES(30)"}}) {
      problem.method = method;
      const Timed ours = time_solves(refrain_sparse, problem, seconds);
      const Timed baseline = time_solves(cublas_and_cusparse, problem, seconds);
      check_agreement(name, ours.residual, baseline.residual);
      const std::string rows = std::to_string(problem.a.rows);
      const auto iterations = static_cast<double>(problem.iterations);
      report("methods", name, rows, ours.microseconds / iterations);
      report("methods", name + ", baseline", rows, baseline.microseconds / iterations);
      report("methods", name + ", speed-up", rows, baseline.microseconds / ours.microseconds);
    }
  }
}

/// A shifted Laplacian of a random graph, with about 13 entries a row.
HostMatrix scattered_matrix(int rows) {
  std::mt19937 random(3);
  std::vector<std::set<int>> neighbours(rows);
  for (int i = 0; i < rows; ++i) {
    neighbours[i].insert(i);
    for (int edge = 0; edge < 6; ++edge) {
      const auto j = static_cast<int>(random() % rows);
      neighbours[i].insert(j);
      neighbours[j].insert(i);
    }
  }
  HostMatrix a{.rows = rows, .columns = rows};
  for (int i = 0; i < rows; ++i) {
    for (const int j : neighbours[i]) {
      a.column_indices.push_back(j);
      a.values.push_back(j == i ? static_cast<double>(neighbours[i].size()) - 0.99 : -1);
    }
    a.offsets.push_back(static_cast<int>(a.values.size()));
  }
  return a;
}

/// With a pseudo-random b. `A * ones` would flatter: bodyy6 takes 37 iterations with it, not 1,085.
Problem problem_of(HostMatrix matrix, Method method) {
  std::vector<double> b = random_rhs(matrix.rows);
  return {std::move(matrix), std::move(b), 0, method};
}

std::string name_of(const std::filesystem::path& file) { return file.stem().stem(); }

using Files = std::vector<std::pair<std::string, Problem>>;

void race_iterations(const std::string& name, Problem& problem, double seconds) {
  problem.iterations = std::min<Index>(time_solution(problem, "jacobi", 0).result.iterations, 200);
  try {
    if (problem.iterations < 10) throw Error("it takes too few iterations");
    const auto [ours, baseline] = both_costs(name, refrain_sparse, problem, seconds);
    report("matrices", name, "Rows", static_cast<double>(problem.a.rows));
    report("matrices", name, "An iteration", ours.per_iteration);
    report("matrices", name, "Fixed", ours.fixed);
    report("matrices", name, "Baseline: an iteration", baseline.per_iteration);
    report("matrices", name, "Baseline: fixed", baseline.fixed);
    report("matrices", name, "Speed-up", baseline.per_iteration / ours.per_iteration);
  } catch (const Error& error) {  // the baseline cannot restart from a breakdown
    report("skipped", name, "because", error.what());
  }
}

void race_preconditioners(const std::string& name, const Problem& problem, double seconds) {
  for (const char* preconditioner : {"none", "jacobi", "block-jacobi", "chebyshev"}) {
    const auto [result, microseconds] = time_solution(problem, preconditioner, seconds);
    if (result.status == SolveStatus::converged)
      report("preconditioners", name, preconditioner, microseconds / 1000);
    else
      report("preconditioners", name, preconditioner, std::string(to_string(result.status)));
    report("their iterations", name, preconditioner, static_cast<double>(result.iterations));
  }
}

int run(int count, char** words) {
  std::vector<Index> sides{32, 100, 316, 1000, 4000};
  std::vector<std::string> symmetric, nonsymmetric,
      parts{"poisson", "methods", "iterations", "solutions"};
  double seconds = 0.2;
  int scattered_rows = 0;
  CLI::App app("Times the solvers on a GPU, beside cuBLAS and cuSPARSE.");
  app.add_option("--cg", symmetric, "Matrix Market files to solve by CG");
  app.add_option("--bicgstab", nonsymmetric, "Files to solve by BiCGStab");
  app.add_option("--scattered", scattered_rows, "The rows of a random matrix to solve by CG");
  app.add_option("--sides", sides, "The sides of the Poisson grids")
      ->delimiter(',')
      ->check(CLI::Range(16, 20000))
      ->capture_default_str();
  app.add_option("--parts", parts, "The tables to print")
      ->delimiter(',')
      ->check(CLI::IsMember(parts))
      ->capture_default_str();
  app.add_option("--seconds", seconds, "How long to time each figure")->capture_default_str();
  CLI11_PARSE(app, count, words);

  if (!runs("gpu", Cuda::available())) return 0;
  Files files;
  for (const std::string& path : symmetric)
    files.emplace_back(name_of(path), problem_of(read_matrix_market(path), Method::jacobi_cg));
  for (const std::string& path : nonsymmetric)
    files.emplace_back(name_of(path) + ", by BiCGStab",
                       problem_of(read_matrix_market(path), Method::jacobi_bicgstab));

  const auto wanted = [&](const char* part) { return std::ranges::count(parts, part) > 0; };
  if (wanted("poisson")) race_on_poisson(sides, seconds);
  if (wanted("methods")) race_methods(sides, seconds);
  for (auto& [name, problem] : files) {
    if (wanted("iterations")) race_iterations(name, problem, seconds);
    if (wanted("solutions")) race_preconditioners(name, problem, seconds);
  }
  if (wanted("iterations") && scattered_rows > 0) {
    HostMatrix a = scattered_matrix(scattered_rows);
    vary_coefficients(a);
    Problem problem = problem_of(std::move(a), Method::jacobi_cg);
    race_iterations("random columns", problem, seconds);
  }
  return 0;
}

}  // namespace
}  // namespace refrain::perf

int main(int count, char** words) {
  return refrain::perf::guarded_main(refrain::perf::run, count, words);
}
