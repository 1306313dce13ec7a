// Times the solvers on a GPU: over SparseMatrix and matrix-free on generated problems, and with
// each preconditioner on matrices from files.

#include "solvers.hpp"

#include <CLI/CLI.hpp>

#include <cstdio>
#include <filesystem>
#include <numeric>
#include <utility>

#include <refrain/algorithms/matrix_market.hpp>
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

void print_heading(const char* title) {
  std::printf(
      "\n%s, in microseconds: an iteration, a solve's fixed cost, and a whole solve per iteration\n"
      "%-24s %9s %26s %26s %9s\n",
      title, "", "rows", "Refrain", "cuBLAS and cuSPARSE", "speed-up");
}

void race(const std::string& name, SetUp set_up, Problem& problem, double seconds) {
  const Costs ours = costs_of(set_up, problem, seconds);
  const Costs baseline = costs_of(cublas_and_cusparse, problem, seconds);
  check_agreement(name, ours.residual, baseline.residual);
  std::printf("%-24s %9ld", name.c_str(), problem.a.rows);
  for (const Costs& costs : {ours, baseline})
    std::printf(" %8.2f %8.1f %8.2f", costs.per_iteration, costs.fixed, costs.whole_per_iteration);
  std::printf(" %8.1fx\n", baseline.per_iteration / ours.per_iteration);
}

void race_on_poisson(const std::vector<Index>& sides, double seconds) {
  print_heading("Plain CG on Poisson's pattern");
  for (const Index side : sides) {
    Problem problem = poisson_problem(side);
    race("matrix-free", refrain_matrix_free, problem, seconds);
    vary_coefficients(problem.a);
    race("SparseMatrix, varying", refrain_sparse, problem, seconds);
  }
}

/// With b = A times ones.
Problem file_problem(const std::string& path, Method method) {
  Problem problem{read_matrix_market(path), {}, 0, method};
  const HostMatrix& a = problem.a;
  for (Index i = 0; i < a.rows; ++i)
    problem.b.push_back(
        std::accumulate(a.values.begin() + a.offsets[i], a.values.begin() + a.offsets[i + 1], 0.0));
  return problem;
}

using Files = std::vector<std::pair<std::string, Problem>>;

void race_iterations(Files& files, double seconds) {
  print_heading("With Jacobi");
  for (auto& [name, problem] : files) {
    problem.iterations =
        std::min<Index>(time_solution(problem, "jacobi", 0).result.iterations, 200);
    try {
      if (problem.iterations < 10) throw Error("it takes too few iterations");
      race(name, refrain_sparse, problem, seconds);
    } catch (const Error& error) {  // the baseline cannot restart from a breakdown
      std::printf("%-24s not timed: %s\n", name.c_str(), error.what());
    }
  }
}

void race_preconditioners(const Files& files, double seconds) {
  constexpr const char* preconditioners[] = {"none", "jacobi", "block-jacobi", "chebyshev"};
  std::printf("\nTo 1e-8: iterations, and milliseconds with set-up and without\n%-24s", "");
  for (const char* preconditioner : preconditioners) std::printf(" %23s", preconditioner);
  for (const auto& [name, problem] : files) {
    std::printf("\n%-24s", name.c_str());
    for (const char* preconditioner : preconditioners) {
      const Solution solution = time_solution(problem, preconditioner, seconds);
      if (solution.result.status == SolveStatus::converged)
        std::printf(" %7ld %7.2f %7.2f", solution.result.iterations,
                    solution.first_microseconds / 1000, solution.again_microseconds / 1000);
      else
        std::printf(" %23s", std::string(to_string(solution.result.status)).c_str());
    }
  }
  std::printf("\n");
}

int run(int count, char** words) {
  std::vector<Index> sides{32, 100, 316, 1000, 4000};
  std::vector<std::string> symmetric, nonsymmetric, parts{"poisson", "iterations", "solutions"};
  double seconds = 0.2;
  CLI::App app("Times the solvers on a GPU, beside cuBLAS and cuSPARSE.");
  app.add_option("--cg", symmetric, "Matrix Market files to solve by CG");
  app.add_option("--bicgstab", nonsymmetric, "Files to solve by BiCGStab");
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

  const Availability gpu = Cuda::available();
  std::printf("%s%s\n", gpu ? "" : "skipped, ", gpu.reason.c_str());
  if (!gpu) return 0;
  Files files;
  for (const std::string& path : symmetric)
    files.emplace_back(std::filesystem::path(path).stem(), file_problem(path, Method::jacobi_cg));
  for (const std::string& path : nonsymmetric)
    files.emplace_back(std::filesystem::path(path).stem().string() + ", BiCGStab",
                       file_problem(path, Method::jacobi_bicgstab));

  const auto wanted = [&](const char* part) { return std::ranges::count(parts, part) > 0; };
  if (wanted("poisson")) race_on_poisson(sides, seconds);
  if (wanted("iterations") && !files.empty()) race_iterations(files, seconds);
  if (wanted("solutions") && !files.empty()) race_preconditioners(files, seconds);
  return 0;
}

}  // namespace
}  // namespace refrain::perf

int main(int count, char** words) {
  return refrain::perf::guarded_main(refrain::perf::run, count, words);
}
