#include <nlohmann/json.hpp>

#include <algorithm>
#include <filesystem>
#include <iostream>

#include <refrain/core/error.hpp>

#include "advice.hpp"
#include "commands.hpp"
#include "history.hpp"
#include "inputs.hpp"
#include "job.hpp"
#include "outputs.hpp"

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

void check_outputs(const SolveArguments& arguments) {
  std::vector<std::string> kept{arguments.matrix, arguments.rhs.value_or("")};
  if (arguments.out) check_output("--out", *arguments.out, kept);  // it may replace the guess
  if (!arguments.history) return;
  kept.insert(kept.end(), {arguments.guess.value_or(""), arguments.out.value_or("")});
  check_history_name(*arguments.history);
  check_output("--history", *arguments.history, kept);
}

/// The recurrence's residuals, and for the last iteration the true one.
History history_of(const SolveArguments& arguments, const Watcher& watcher,
                   const SolveResult& result) {
  History history{std::filesystem::path(arguments.matrix).filename().string() + ": " +
                      arguments.method.solver + ", preconditioner " +
                      arguments.method.preconditioner,
                  "relative_residual", watcher.values()};
  history.values.resize(result.iterations + 1);
  history.values.back() = result.relative_residual;
  return history;
}

void print_json(const System& system, const Backend& backend, const Outcome& outcome) {
  const nlohmann::ordered_json report{{"status", to_string(outcome.result.status)},
                                      {"iterations", outcome.result.iterations},
                                      {"relative_residual", outcome.result.relative_residual},
                                      {"weighted_residual", outcome.result.weighted_residual},
                                      {"rows", system.rows},
                                      {"nonzeros", system.nonzeros},
                                      {"backend", backend.name},
                                      {"lowering", outcome.plan.lowering},
                                      {"ranks", job::size()},
                                      {"setup_seconds", outcome.setup_seconds},
                                      {"solve_seconds", outcome.solve_seconds}};
  std::cout << report.dump(2) << '\n';
}

void print_text(const System& system, const Backend& backend, const Outcome& outcome) {
  std::cout.precision(3);
  std::cout << "status             " << to_string(outcome.result.status) << "\niterations         "
            << outcome.result.iterations << "\nrelative residual  "
            << outcome.result.relative_residual << "\nmatrix             " << system.rows
            << " rows, " << system.nonzeros << " nonzeros"
            << "\nbackend            " << backend.name << "\nlowering           "
            << outcome.plan.lowering << ": " << outcome.plan.reason << "\ntime               "
            << outcome.setup_seconds << " s to set up, " << outcome.solve_seconds
            << " s to solve\n";
}

}  // namespace

Exit solve(const SolveArguments& arguments) {
  const Backend& backend = backend_for(arguments);
  if (job::leads()) check_outputs(arguments);
  System system = job::load_system(arguments, backend);
  if (const auto doubt =
          generator_for(arguments.matrix) ? std::nullopt : warning(arguments.method, system.a))
    std::cerr << "refrain: warning: " << *doubt << '\n';

  Watcher watcher("residual", static_cast<double>(system.nonzeros + 10 * system.rows),
                  arguments.history.has_value());
  const Outcome outcome =
      backend.solve(system, arguments.method, arguments.placement.lowering, watcher);
  watcher.clear_line();
  const SolveStatus status = outcome.result.status;
  const bool finite = status != SolveStatus::non_finite;
  if (arguments.out && finite) job::write_solution(*arguments.out, system);
  const Exit exit = status == SolveStatus::converged ? Exit::done : Exit::not_converged;
  if (!job::leads()) return exit;
  if (arguments.history)
    write_history(*arguments.history, history_of(arguments, watcher, outcome.result));

  if (arguments.json)
    print_json(system, backend, outcome);
  else
    print_text(system, backend, outcome);
  if (exit == Exit::done) return exit;
  std::cerr << "refrain: did not converge: " << advice(outcome, arguments.method, system) << '\n';
  if (arguments.out)
    std::cerr << "refrain: " << *arguments.out
              << (finite ? " holds the best x seen\n" : " was not written\n");
  if (status == SolveStatus::cancelled)
    std::cerr << (arguments.out ? "refrain: --x0 goes on from it\n"
                                : "refrain: --out would have kept x\n");
  return exit;
}

}  // namespace refrain::cli
