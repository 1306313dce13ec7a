// Times CG on 2-D Poisson for every backend and lowering, beside a baseline on the same processor.

#include <CLI/CLI.hpp>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <random>

#include <refrain/refrain.hpp>

#include "contender.hpp"
#include "guarded_main.hpp"
#include "timing.hpp"

namespace refrain::perf {
namespace {

struct Row {
  const char* name;
  std::unique_ptr<Contender> (*set_up)(const Problem&);
  std::vector<double> microseconds = {};
};

/// Rows that run on the same processor. The first is their baseline.
struct Group {
  const char* name;
  Availability availability;
  std::vector<Row> rows;
};

std::vector<Group> all_groups() {
  return {{"host", OpenMP::available(), {{"Eigen", eigen}, {"OpenMP", refrain_openmp}}},
#ifdef REFRAIN_HAS_CUDA
          {"gpu",
           Cuda::available(),
           {{"cuBLAS and cuSPARSE", cublas_and_cusparse},
            {"the same in a graph", library_calls_in_graph},
            {"CudaGraph, cuSPARSE", refrain_over_cusparse},
            {"Cuda", refrain_cuda},
            {"CudaGraph, graph", refrain_graph},
            {"CudaGraph, fused", refrain_fused},
            {"CudaGraph, automatic", refrain_automatic}}}};
#else
          {"gpu", {false, "built without CUDA"}, {}}};
#endif
}

/// Few enough iterations that the residual stays well above rounding, so that rows can be compared.
Index iterations_for(Index side) {
  return side <= 32 ? 2 * side - 4 : side >= 4000 ? 40 : std::min<Index>(2 * side, 200);
}

Problem poisson_problem(Index side) {
  Problem problem{poisson2d(side), std::vector<double>(side * side), iterations_for(side)};
  std::mt19937_64 random(1);
  for (double& value : problem.b) value = std::uniform_real_distribution<>(-1, 1)(random);
  return problem;
}

/// |b - A x|, by a plain loop that shares nothing with the contenders.
double residual_norm(const Problem& problem, const std::vector<double>& x) {
  double squares = 0;
  for (Index i = 0; i < problem.a.rows; ++i) {
    double r = problem.b[i];
    for (int k = problem.a.offsets[i]; k < problem.a.offsets[i + 1]; ++k)
      r -= problem.a.values[k] * x[problem.a.column_indices[k]];
    squares += r * r;
  }
  return std::sqrt(squares);
}

double microseconds_per_iteration(Contender& contender, Index iterations, double seconds) {
  const auto solve = [&] {
    if (const Index done = contender.solve(); done != iterations)
      throw Error("a solve took " + std::to_string(done) + " iterations, not " +
                  std::to_string(iterations));
  };
  return median_microseconds(
             seconds, [&] { contender.reset(); }, solve) /
         static_cast<double>(iterations);
}

/// Times every row on one problem, and gives the residual that they all reached.
double measure(std::vector<Group>& groups, const Problem& problem, double seconds) {
  constexpr double agreement = 1e-6;  // they differ only in the order of their sums
  std::optional<double> expected;
  for (Group& group : groups) {
    if (!group.availability) continue;
    for (Row& row : group.rows) {
      const std::unique_ptr<Contender> contender = row.set_up(problem);
      row.microseconds.push_back(
          microseconds_per_iteration(*contender, problem.iterations, seconds));
      const double residual = residual_norm(problem, contender->answer());
      if (!expected) expected = residual;
      if (!(std::fabs(residual - *expected) <= agreement * *expected))
        throw Error(std::string(row.name) + " ended at a residual of " + detail::to_text(residual) +
                    ", but the first row at " + detail::to_text(*expected));
    }
  }
  return expected.value_or(NAN);
}

void print_line(const char* name, const char* format, const std::vector<double>& values) {
  std::printf("%-22s", name);
  for (const double value : values) std::printf(format, value);
  std::printf("\n");
}

void print_group(const Group& group) {
  std::printf("\n%s: %s%s\n", group.name, group.availability ? "" : "skipped, ",
              group.availability.reason.c_str());
  if (!group.availability) return;
  for (const Row& row : group.rows) {
    std::printf("%-22s", row.name);
    for (std::size_t k = 0; k < row.microseconds.size(); ++k)
      std::printf("%10.2f %5.1fx", row.microseconds[k],
                  group.rows.front().microseconds[k] / row.microseconds[k]);
    std::printf("\n");
  }
}

int run(int count, char** words) {
  std::vector<Index> sides{32, 100, 316, 1000, 4000};
  std::string only;
  double seconds = 0.3;
  CLI::App app("Times unpreconditioned CG on 2-D Poisson.");
  app.add_option("--sides", sides, "The grids' sides")
      ->delimiter(',')
      ->check(CLI::Range(16, 20000))
      ->capture_default_str();
  app.add_option("--only", only, "One processor's rows")->check(CLI::IsMember({"host", "gpu"}));
  app.add_option("--seconds", seconds, "How long to time each figure")->capture_default_str();
  CLI11_PARSE(app, count, words);

  std::vector<Group> groups = all_groups();
  std::erase_if(groups, [&](const Group& group) { return !only.empty() && group.name != only; });
  std::vector<double> rows, iterations, residuals;
  for (const Index side : sides) {
    const Problem problem = poisson_problem(side);
    rows.push_back(static_cast<double>(problem.a.rows));
    iterations.push_back(static_cast<double>(problem.iterations));
    residuals.push_back(measure(groups, problem, seconds));
  }

  std::puts("Microseconds per iteration of CG, and the speed-up over the group's first row\n");
  print_line("rows", "%10.0f       ", rows);
  print_line("iterations", "%10.0f       ", iterations);
  print_line("residual of every row", "%10.3e       ", residuals);
  for (const Group& group : groups) print_group(group);
  return 0;
}

}  // namespace
}  // namespace refrain::perf

int main(int count, char** words) {
  return refrain::perf::guarded_main(refrain::perf::run, count, words);
}
