// Times CG on 2-D Poisson for every backend and lowering, beside a baseline on the same processor.

#include <CLI/CLI.hpp>

#include <optional>

#include <refrain/refrain.hpp>

#include "contender.hpp"
#include "guarded_main.hpp"
#include "problems.hpp"

namespace refrain::perf {
namespace {

struct Row {
  const char* name;
  SetUp set_up;
};

/// Rows that run on the same processor. The first is their baseline.
struct Group {
  const char* name;
  Availability availability;
  std::vector<Row> rows;
};

std::vector<Group> all_groups() {
  return {{"host", OpenMP::available(), {{"Eigen", eigen}, {"`OpenMP`", refrain_openmp}}},
#ifdef REFRAIN_HAS_CUDA
          {"gpu",
           Cuda::available(),
           {{"cuBLAS and cuSPARSE", cublas_and_cusparse},
            {"the same in a graph", library_calls_in_graph},
            {"a cooperative kernel", cooperative_kernel},
            {"`CudaGraph`, `CusparseOperator`", refrain_over_cusparse},
            {"`Cuda`", refrain_cuda},
            {"`CudaGraph`, `graph`", refrain_graph},
            {"`CudaGraph`, `fused`", refrain_fused},
            {"`CudaGraph`, `automatic`", refrain_automatic}}}};
#else
          {"gpu", {false, "this was built without CUDA"}, {}}};
#endif
}

void measure(const std::vector<Group>& groups, const Problem& problem, double seconds) {
  std::optional<double> expected;
  for (const Group& group : groups) {
    for (const Row& row : group.rows) {
      const double residual = report_cg(group.name, row.name, row.set_up, problem, seconds);
      if (!expected) expected = residual;
      check_agreement(row.name, residual, *expected);
    }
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
  std::erase_if(groups, [&](const Group& group) {
    return (!only.empty() && group.name != only) || !runs(group.name, group.availability);
  });
  if (groups.empty()) return 0;
  for (const Index side : sides) measure(groups, poisson_problem(side), seconds);
  return 0;
}

}  // namespace
}  // namespace refrain::perf

int main(int count, char** words) {
  return refrain::perf::guarded_main(refrain::perf::run, count, words);
}
