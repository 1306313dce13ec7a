#include <CLI/CLI.hpp>

#include <charconv>
#include <csignal>
#include <limits>
#include <new>
#include <sstream>

#include <refrain/algorithms/swarm/detail/state.hpp>

#include "commands.hpp"
#include "job.hpp"
#include "outputs.hpp"

namespace refrain::cli {
namespace {

constexpr const char* matrix_help =
    "A .mtx or .mtx.gz file, - for standard input, poisson2d:SIDE, poisson3d:SIDE or tridiagonal:N";
constexpr const char* json_help = "Report as one JSON object";

/// An option whose value is a finite decimal `Number` from `least` to `most`. CLI11's own
/// conversion would take 010 for octal, and an empty value for 0.
template <class Number, class Target>
CLI::Option* add_number(CLI::App& command, const std::string& flag, Target& target,
                        const std::string& help, Number least = 0,
                        Number most = std::numeric_limits<Number>::max()) {
  const auto convert = [=, &target](const std::string& text) {
    Number value{};
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error == std::errc{} && end == text.data() + text.size() && value >= least &&
        value <= most) {
      target = value;
      return;
    }
    std::ostringstream problem;
    problem << "expected a " << (std::integral<Number> ? "whole" : "finite")
            << " number of at least " << least;
    if (std::integral<Number> && (error == std::errc::result_out_of_range || value > most))
      problem << " and at most " << most;
    problem << ", not \"" << text << '"';
    throw CLI::ValidationError(flag, problem.str());
  };
  return command.add_option_function<std::string>(flag, convert, help)
      ->type_name(std::integral<Number> ? "N" : "NUMBER");
}

/// An option whose value is a name that cannot be empty.
CLI::Option* add_name(CLI::App& command, const std::string& flag,
                      std::optional<std::string>& target, const std::string& help) {
  const auto keep = [flag, &target](const std::string& text) {
    if (text.empty()) throw CLI::ValidationError(flag, "the value is empty");
    target = text;
  };
  return command.add_option_function<std::string>(flag, keep, help)->type_name("FILE");
}

void add_choice(CLI::App& command, const std::string& flag, std::string& target,
                const std::string& help, const std::vector<std::string>& choices) {
  command.add_option(flag, target, help)->check(CLI::IsMember(choices))->capture_default_str();
}

void add_placement(CLI::App& command, Placement& placement) {
  add_name(command, "--backend", placement.backend,
           "openmp, cuda, cuda-graph, checked or kokkos (default: the fastest that works here)")
      ->type_name("NAME");
  add_choice(command, "--lowering", placement.lowering, "How cuda-graph runs the loop",
             {"automatic", "graph", "fused"});
}

CLI::App* add_solve(CLI::App& app, SolveArguments& arguments) {
  CLI::App& command = *app.add_subcommand("solve", "Solve A x = b");
  Method& method = arguments.method;
  command.add_option("MATRIX", arguments.matrix, matrix_help)->required();
  add_name(command, "--rhs", arguments.rhs,
           "b: a file of plain numbers, .npy or .mtx, with a column for each b; - for standard "
           "input; ones; or random (default: A times ones)");
  add_name(command, "--x0", arguments.guess,
           "The first guess: such a file, with as many columns or one, or - (default: zeros)");
  add_choice(command, "--solver", method.solver,
             "auto goes by symmetry and the diagonal, and tries the next if one fails",
             {"auto", "cg", "minres", "bicgstab", "gmres"});
  add_choice(command, "--precond", method.preconditioner,
             "auto begins with jacobi, and turns to multigrid if CG is slow",
             {"auto", "none", "jacobi", "block-jacobi", "chebyshev", "multigrid"});
  add_number<int>(command, "--block-size", method.block_size,
                  "The unknowns at a node, for multigrid (default: 1), or block-jacobi's rows (6)",
                  1, 32);
  add_name(command, "--near-null", arguments.near_null,
           "For multigrid: a file like that of --rhs, with a column for each rigid-body mode");
  add_number<double>(command, "--rtol", method.options.rtol,
                     "Stop at |b - A x| <= max(rtol |b|, atol) (default: 1e-8)");
  add_number<double>(command, "--atol", method.options.atol, "(default: 0)");
  add_number<Index>(command, "--max-iterations", method.options.max_iterations,
                    "For a column, of all solvers together (default: 10 times the rows, for each)");
  add_choice(command, "--product", method.product, "Whose sparse product; cusparse needs a GPU",
             {"native", "cusparse"});
  add_name(command, "--out", arguments.out,
           "Write x here: as .npy, .csv or .txt by the suffix, or else as Matrix Market");
  add_name(command, "--history", arguments.history,
           "Write the residual of each iteration, as .csv or .svg");
  add_placement(command, arguments.placement);
  command.add_flag("--json", arguments.json, json_help);
  return &command;
}

CLI::App* add_optimize(CLI::App& app, OptimizeArguments& arguments) {
  CLI::App& command =
      *app.add_subcommand("optimize", "Minimise a standard function with a particle swarm");
  command.footer(
      "Exit status: 0 done, 1 interrupted, 2 bad input or no such backend,\n3 done, but the report "
      "or the history was not written.");
  SwarmOptions<double>& options = arguments.options;
  command
      .add_option("FUNCTION", arguments.function,
                  "sphere, rosenbrock, rastrigin, ackley, griewank or schwefel")
      ->required();
  add_number<int>(command, "--dimensions", arguments.dimensions, "(default: 10)", 1,
                  detail::swarm::most_dimensions);
  add_number<Index>(command, "--particles", options.particles, "(default: 64)", 1,
                    detail::swarm::most_particles);
  add_number<Index>(command, "--iterations", options.stop.max_iterations, "(default: 1000)");
  add_number<std::uint64_t>(command, "--seed", options.seed, "(default: 0)");
  add_choice(command, "--topology", arguments.topology, "Whose best position draws a particle",
             {"global", "ring"});
  add_name(command, "--history", arguments.history,
           "Write the best value of each iteration, as .csv or .svg");
  add_placement(command, arguments.placement);
  command.add_flag("--json", arguments.json, json_help);
  return &command;
}

void add_info(CLI::App& app, InfoArguments& arguments) {
  CLI::App& command = *app.add_subcommand("info", "List the backends, or describe a matrix");
  add_name(command, "MATRIX", arguments.matrix, matrix_help);
  command.add_flag("--json", arguments.json, json_help);
}

Exit run(int count, char** words) {
  CLI::App app("Solves sparse systems and runs particle swarms, on the host's cores or a GPU.",
               "refrain");
  app.footer(
      "Exit status: 0 done, 1 did not converge, 2 bad input or no such backend,\n3 done, but the "
      "report or the history was not written.");
  app.set_version_flag("--version", "refrain " RELEASE);
  app.require_subcommand(0, 1);
  SolveArguments solve_arguments;
  OptimizeArguments optimize_arguments;
  InfoArguments info_arguments;
  const CLI::App* solve_command = add_solve(app, solve_arguments);
  const CLI::App* optimize_command = add_optimize(app, optimize_arguments);
  add_info(app, info_arguments);
  try {
    app.parse(count, words);
    if (app.get_subcommands().empty())
      throw CLI::RequiredError("A command, solve, optimize or info,");
  } catch (const CLI::Success& help) {
    if (job::leads()) app.exit(help);
    flush_report();
    return Exit::done;
  } catch (const CLI::ParseError& error) {
    throw std::runtime_error(std::string(error.what()) + " (--help gives the usage)");
  }
  return solve_command->parsed()      ? solve(solve_arguments)
         : optimize_command->parsed() ? optimize(optimize_arguments)
                                      : info(info_arguments);
}

}  // namespace
}  // namespace refrain::cli

int main(int count, char** words) {
  // A write to a closed pipe, or past ulimit -f, then fails like any other.
  for (const int signal : {SIGPIPE, SIGXFSZ}) static_cast<void>(std::signal(signal, SIG_IGN));
  try {
    return static_cast<int>(refrain::cli::job::run(count, words, refrain::cli::run));
  } catch (const std::bad_alloc&) {
    refrain::cli::say("the problem does not fit in this machine's memory");
  } catch (const std::exception& error) {
    refrain::cli::say(error.what());
  }
  return static_cast<int>(refrain::cli::Exit::bad_input);
}
