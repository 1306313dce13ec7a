// Times CG on 2-D Poisson for every backend and lowering, beside a baseline on the same processor.

#include <CLI/CLI.hpp>

#include <algorithm>
#include <cmath>
#include <cstdio>

#include <refrain/refrain.hpp>

#include "contender.hpp"
#include "guarded_main.hpp"
#include "problems.hpp"

namespace refrain::perf {
namespace {

struct Row {
  const char* name;
  SetUp set_up;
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

/// Times every row on one problem, and gives the residual that they all reached.
double measure(std::vector<Group>& groups, const Problem& problem, double seconds) {
  std::optional<double> expected;
  for (Group& group : groups) {
    if (!group.availability) continue;
    for (Row& row : group.rows) {
      const Timed timed = time_solves(row.set_up, problem, seconds);
      row.microseconds.push_back(timed.microseconds / static_cast<double>(problem.iterations));
      if (!expected) expected = timed.residual;
      check_agreement(row.name, timed.residual, *expected);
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
