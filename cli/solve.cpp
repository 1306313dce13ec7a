#include <nlohmann/json.hpp>

#include <algorithm>
#include <filesystem>
#include <iostream>

#include <refrain/algorithms/matrix_market.hpp>
#include <refrain/algorithms/output_file.hpp>
#include <refrain/core/error.hpp>

#include "commands.hpp"
#include "inputs.hpp"

namespace refrain::cli {
namespace {

const Backend& backend_for(const SolveArguments& arguments) {
  Placement placement = arguments.placement;
  if (arguments.method.product == "cusparse") {
    if (placement.backend && *placement.backend != "cuda" && *placement.backend != "cuda-graph")
      throw Error("--product cusparse is for --backend cuda or cuda-graph, not " +
                  *placement.backend);
    if (placement.lowering == "fused")
      throw Error("--product cusparse cannot be fused; use --lowering graph or --product native");
    placement.backend = placement.backend.value_or("cuda-graph");
  }
  return choose_backend(placement);
}

/// Refuses, before any time is spent, an --out that cannot be written or would destroy an input.
void check_output(const std::string& out, const SolveArguments& arguments) {
  if (out == "-") throw Error("--out needs a file, as the report goes to standard output");
  std::error_code ignored;
  for (const std::string& input : {arguments.matrix, arguments.rhs.value_or("")})
    if (std::filesystem::equivalent(out, input, ignored))
      throw Error(out + ": --out would replace an input of this solve");
  if (std::filesystem::is_regular_file(out, ignored))
    for (const char* stream : {"/dev/stdout", "/dev/stderr"})
      if (std::filesystem::equivalent(out, stream, ignored))
        throw Error(out + ": --out would replace the file that takes this program's report");
  detail::OutputFile::check_writable(out);
}

System load_system(const SolveArguments& arguments) {
  System system{.a = load_matrix(arguments.matrix), .b = {}, .x = {}};
  const Index rows = system.a.rows;
  if (rows != system.a.columns)
    throw Error(arguments.matrix + ": the matrix must be square, not " + std::to_string(rows) +
                " x " + std::to_string(system.a.columns));
  system.b = load_rhs(arguments.rhs, system.a);
  system.x =
      arguments.guess ? load_vector("--x0", *arguments.guess, rows) : std::vector<double>(rows);
  return system;
}

std::string_view explain(SolveStatus status, const HostMatrix& a) {
  if (status == SolveStatus::non_finite) return "the numbers overflowed; scale the system";
  if (!is_symmetric(a, 1e-10)) return "the matrix is not symmetric, which CG needs";
  switch (status) {
    case SolveStatus::iteration_limit: return "the iterations ran out; raise --max-iterations";
    case SolveStatus::stagnated:
      return "rounding keeps the true residual above the tolerance; raise --rtol";
    case SolveStatus::preconditioner_not_positive_definite:
      return "the diagonal has negative entries, so the matrix is not positive definite";
    default: return "the matrix is not positive definite, which CG needs";
  }
}

void print_json(const System& system, const Backend& backend, const Outcome& outcome) {
  const nlohmann::ordered_json report{{"status", to_string(outcome.result.status)},
                                      {"iterations", outcome.result.iterations},
                                      {"relative_residual", outcome.result.relative_residual},
                                      {"rows", system.a.rows},
                                      {"nonzeros", system.a.values.size()},
                                      {"backend", backend.name},
                                      {"lowering", outcome.plan.lowering},
                                      {"ranks", 1},
                                      {"setup_seconds", outcome.setup_seconds},
                                      {"solve_seconds", outcome.solve_seconds}};
  std::cout << report.dump(2) << '\n';
}

void print_text(const System& system, const Backend& backend, const Outcome& outcome) {
  std::cout.precision(3);
  std::cout << "status             " << to_string(outcome.result.status) << "\niterations         "
            << outcome.result.iterations << "\nrelative residual  "
            << outcome.result.relative_residual << "\nmatrix             " << system.a.rows
            << " rows, " << system.a.values.size() << " nonzeros"
            << "\nbackend            " << backend.name << "\nlowering           "
            << outcome.plan.lowering << ": " << outcome.plan.reason << "\ntime               "
            << outcome.setup_seconds << " s to set up, " << outcome.solve_seconds
            << " s to solve\n";
}

}  // namespace

Exit solve(const SolveArguments& arguments) {
  const Backend& backend = backend_for(arguments);
  if (arguments.out) check_output(*arguments.out, arguments);
  System system = load_system(arguments);
  const Outcome outcome = backend.solve(system, arguments.method, arguments.placement.lowering);
  const SolveStatus status = outcome.result.status;
  if (arguments.out && status != SolveStatus::non_finite)
    write_matrix_market(*arguments.out, system.x);

  (arguments.json ? print_json : print_text)(system, backend, outcome);
  if (status == SolveStatus::converged) return Exit::done;
  std::cerr << "refrain: did not converge: " << explain(status, system.a) << '\n';
  if (arguments.out)
    std::cerr << "refrain: " << *arguments.out
              << (status == SolveStatus::non_finite ? " was not written\n" : " holds the last x\n");
  return Exit::not_converged;
}

}  // namespace refrain::cli
