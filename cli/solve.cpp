#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <filesystem>
#include <iostream>

#include <refrain/algorithms/io/vector_file.hpp>
#include <refrain/core/base/error.hpp>

#include "advice.hpp"
#include "commands.hpp"
#include "history.hpp"
#include "inputs.hpp"
#include "job.hpp"
#include "outputs.hpp"
#include "strategy.hpp"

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

void check_standard_input(const SolveArguments& arguments) {
  const std::array inputs{arguments.matrix, arguments.rhs.value_or(""),
                          arguments.guess.value_or(""), arguments.near_null.value_or("")};
  if (std::ranges::count(inputs, "-") > 1)
    throw Error("only one of MATRIX, --rhs, --x0 and --near-null can be -, for standard input");
}

/// A flag that only some preconditioners read asks for multigrid, unless another is named.
SolveArguments with_preconditioner(SolveArguments arguments) {
  std::string& name = arguments.method.preconditioner;
  if (name == "auto" && (arguments.near_null || arguments.method.block_size)) name = "multigrid";
  if (arguments.near_null && name != "multigrid")
    throw Error("--near-null is for --precond multigrid, not " + name);
  if (arguments.method.block_size && name != "multigrid" && name != "block-jacobi")
    throw Error("--block-size is for --precond multigrid or block-jacobi, not " + name);
  return arguments;
}

void check_outputs(const SolveArguments& arguments) {
  std::vector<std::string> kept{arguments.matrix, arguments.rhs.value_or(""),
                                arguments.near_null.value_or("")};
  if (arguments.out) {
    detail::format_for(*arguments.out);
    check_output("--out", *arguments.out, kept);  // it may replace the guess
  }
  if (!arguments.history) return;
  kept.insert(kept.end(), {arguments.guess.value_or(""), arguments.out.value_or("")});
  check_history_name(*arguments.history);
  check_output("--history", *arguments.history, kept);
}

std::string words(const Attempt& attempt) {
  return attempt.solver + ", preconditioner " + attempt.preconditioner;
}

/// The recurrence's residuals, and for the last iteration the true one.
History history_of(const SolveArguments& arguments, const Watcher& watcher,
                   const Finished& chosen) {
  const SolveResult& result = chosen.result;
  History history{
      std::filesystem::path(arguments.matrix).filename().string() + ": " + words(chosen),
      "relative_residual", watcher.values()};
  history.values.resize(result.iterations + 1);
  history.values.back() = result.relative_residual;
  return history;
}

nlohmann::ordered_json json_of(const Finished& finished) {
  return {{"status", to_string(finished.result.status)},
          {"solver", finished.solver},
          {"preconditioner", finished.preconditioner},
          {"iterations", finished.result.iterations},
          {"relative_residual", finished.result.relative_residual},
          {"weighted_residual", finished.result.weighted_residual}};
}

void print_json(const System& system, const Backend& backend, const Outcome& outcome) {
  nlohmann::ordered_json report = json_of(outcome.chosen);
  report.update({{"rows", system.rows},
                 {"nonzeros", system.nonzeros},
                 {"backend", backend.name},
                 {"lowering", outcome.chosen.plan.lowering},
                 {"ranks", job::size()},
                 {"setup_seconds", outcome.setup_seconds},
                 {"solve_seconds", outcome.solve_seconds}});
  for (const Finished& attempt : outcome.attempts) report["attempts"].push_back(json_of(attempt));
  std::cout << report.dump(2) << '\n';
}

void print_text(const System& system, const Backend& backend, const Outcome& outcome) {
  std::cout.precision(3);
  std::cout << "status             " << to_string(outcome.chosen.result.status)
            << "\nsolver             " << words(outcome.chosen);
  for (std::size_t k = 0; outcome.attempts.size() > 1 && k < outcome.attempts.size(); ++k) {
    const Finished& tried = outcome.attempts[k];
    std::cout << (k == 0 ? "\ntried              " : "\n                   ") << words(tried)
              << ": " << to_string(tried.result.status) << " after " << tried.result.iterations;
  }
  std::cout << "\niterations         " << outcome.chosen.result.iterations
            << "\nrelative residual  " << outcome.chosen.result.relative_residual
            << "\nmatrix             " << system.rows << " rows, " << system.nonzeros << " nonzeros"
            << "\nbackend            " << backend.name << "\nlowering           "
            << outcome.chosen.plan.lowering << ": " << outcome.chosen.plan.reason
            << "\ntime               " << outcome.setup_seconds << " s to set up, "
            << outcome.solve_seconds << " s to solve\n";
}

/// A failure here is Exit::bad_input, which has no report, so it first tells how the solve ended.
void write_x(const std::string& path, const System& system, const SolveResult& result) {
  try {
    write_output(path, [&] { job::write_solution(path, system); });
  } catch (const Error&) {
    if (job::leads())
      say("the solve ended with the status " + std::string(to_string(result.status)) + ", after " +
          std::to_string(result.iterations) + " iterations, at a relative residual of " +
          detail::to_text(result.relative_residual));
    throw;
  }
}

}  // namespace

Exit solve(const SolveArguments& given) {
  const SolveArguments arguments = with_preconditioner(given);
  const Backend& backend = backend_for(arguments);
  check_standard_input(arguments);
  if (job::leads()) check_outputs(arguments);
  System system = job::load_system(arguments, backend);
  if (!generator_for(arguments.matrix)) {
    system.structure = job::from_leader(structure_of(system.a));
    if (const auto doubt = job::leads() ? warning(arguments.method, system) : std::nullopt)
      say("warning: " + *doubt);
  }

  Watcher watcher("residual", static_cast<double>(system.nonzeros + 10 * system.rows),
                  arguments.history.has_value());
  const Outcome outcome =
      backend.solve(system, arguments.method, arguments.placement.lowering, watcher);
  watcher.clear_line();
  const SolveStatus status = outcome.chosen.result.status;
  const bool finite = status != SolveStatus::non_finite;
  if (arguments.out && finite) write_x(*arguments.out, system, outcome.chosen.result);
  const Exit exit = status == SolveStatus::converged ? Exit::done : Exit::not_converged;
  if (!job::leads()) return exit;

  bool reported = try_report([&] {
    if (arguments.json)
      print_json(system, backend, outcome);
    else
      print_text(system, backend, outcome);
  });
  if (const auto& path = arguments.history)
    reported &= try_output(
        *path, [&] { write_history(*path, history_of(arguments, watcher, outcome.chosen)); });
  if (exit == Exit::done) return reported ? exit : Exit::unreported;
  say("did not converge: " + advice(outcome, arguments.method, system));
  if (arguments.out) say(*arguments.out + (finite ? " holds the best x seen" : " was not written"));
  if (status == SolveStatus::cancelled)
    say(arguments.out ? "--x0 goes on from it" : "--out would have kept x");
  return exit;
}

}  // namespace refrain::cli
