#include <algorithm>
#include <array>

#include <refrain/algorithms/io/vector_file.hpp>
#include <refrain/core/base/error.hpp>

#include "advice.hpp"
#include "commands.hpp"
#include "history.hpp"
#include "inputs.hpp"
#include "job.hpp"
#include "outputs.hpp"
#include "solve_report.hpp"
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

/// Says why the first few columns that failed did so.
void advise(const Solved& solved, const Method& method, const System& system) {
  constexpr Index most = 10;
  const Index count = std::ssize(solved.columns);
  Index failures = 0;
  for (Index k = 0; k < count; ++k) {
    const Outcome& outcome = solved.columns[k];
    if (outcome.status() == SolveStatus::converged) continue;
    if (++failures <= most)
      say((count > 1 ? detail::words("column ", k + 1, " ") : "") +
          "did not converge: " + advice(outcome, method, system, k));
    if (outcome.status() == SolveStatus::cancelled) break;
  }
  if (failures > most) say(detail::words("nor did ", failures - most, " more"));
}

bool has_own_x(const Outcome& outcome) {
  return outcome.status() != SolveStatus::non_finite && outcome.status() != SolveStatus::not_run;
}

/// What `--out` holds after a failure.
std::string fate_of_out(const Solved& solved) {
  if (std::ranges::none_of(solved.columns, has_own_x)) return "was not written";
  if (std::ranges::all_of(solved.columns, has_own_x)) return "holds the best x seen";
  return "holds the best x seen, but the guess for a column that overflowed or was not run";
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
  const Solved solved =
      backend.solve(system, arguments.method, arguments.placement.lowering, watcher);
  watcher.clear_line();
  const SolveResult result = summary_of(solved).result;
  const SolveStatus status = result.status;
  if (arguments.out && std::ranges::any_of(solved.columns, has_own_x))
    write_x(*arguments.out, system, result);
  const Exit exit = status == SolveStatus::converged ? Exit::done : Exit::not_converged;
  if (!job::leads()) return exit;

  bool reported = try_report([&] {
    if (arguments.json)
      print_json(system, backend, solved);
    else
      print_text(system, backend, solved);
  });
  if (const auto& path = arguments.history)
    reported &=
        try_output(*path, [&] { write_history(*path, history_of(arguments.matrix, solved)); });
  if (exit == Exit::done) return reported ? exit : Exit::unreported;
  advise(solved, arguments.method, system);
  if (arguments.out) say(*arguments.out + " " + fate_of_out(solved));
  if (status == SolveStatus::cancelled)
    say(arguments.out ? "--x0 goes on from it" : "--out would have kept x");
  return exit;
}

}  // namespace refrain::cli
