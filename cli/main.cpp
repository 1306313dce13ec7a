#include <CLI/CLI.hpp>

#include <charconv>
#include <cmath>
#include <iostream>
#include <new>

#include "commands.hpp"

namespace refrain::cli {
namespace {

constexpr const char* matrix_help =
    "A Matrix Market file, - for standard input, poisson2d:SIDE, poisson3d:SIDE or tridiagonal:N";
constexpr const char* json_help = "Report as one JSON object";

/// An option whose value is a finite decimal `Number` of at least 0. CLI11's own conversion would
/// take 010 for octal, and an empty value for 0.
template <class Number, class Target>
CLI::Option* add_number(CLI::App& command, const std::string& flag, Target& target,
                        const std::string& help) {
  const auto convert = [flag, &target](const std::string& text) {
    Number value{};
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc{} || end != text.data() + text.size() || !std::isfinite(value) ||
        value < 0)
      throw CLI::ValidationError(flag, std::string("expected a ") +
                                           (std::integral<Number> ? "whole" : "finite") +
                                           " number of at least 0, not \"" + text + '"');
    target = value;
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

CLI::App* add_solve(CLI::App& app, SolveArguments& arguments) {
  CLI::App& command = *app.add_subcommand("solve", "Solve A x = b");
  Method& method = arguments.method;
  const auto add_choice = [&](const std::string& flag, std::string& target, const std::string& help,
                              const std::vector<std::string>& choices) {
    command.add_option(flag, target, help)->check(CLI::IsMember(choices))->capture_default_str();
  };
  command.add_option("MATRIX", arguments.matrix, matrix_help)->required();
  add_name(command, "--rhs", arguments.rhs, "b: a file, ones or random (default: A times ones)");
  add_name(command, "--x0", arguments.guess, "The first guess (default: zeros)");
  add_choice("--solver", method.solver, "The method", {"cg"});
  add_choice("--precond", method.preconditioner, "The preconditioner", {"none", "jacobi"});
  add_number<double>(command, "--rtol", method.options.rtol,
                     "Stop at |b - A x| <= max(rtol |b|, atol) (default: 1e-8)");
  add_number<double>(command, "--atol", method.options.atol, "(default: 0)");
  add_number<Index>(command, "--max-iterations", method.options.max_iterations,
                    "(default: 10 times the rows)");
  add_choice("--product", method.product, "Whose sparse product; cusparse needs a GPU",
             {"native", "cusparse"});
  add_name(command, "--out", arguments.out, "Write x here, in Matrix Market form");
  add_name(command, "--backend", arguments.backend,
           "openmp, cuda or cuda-graph (default: the fastest that works here)")
      ->type_name("NAME");
  add_choice("--lowering", method.lowering, "How cuda-graph runs the loop",
             {"automatic", "graph", "fused"});
  command.add_flag("--json", arguments.json, json_help);
  return &command;
}

void add_info(CLI::App& app, InfoArguments& arguments) {
  CLI::App& command = *app.add_subcommand("info", "List the backends, or describe a matrix");
  add_name(command, "MATRIX", arguments.matrix, matrix_help);
  command.add_flag("--json", arguments.json, json_help);
}

Exit run(int count, char** words) {
  CLI::App app("Solves sparse linear systems on the host's cores or on a GPU.", "refrain");
  app.footer("Exit status: 0 done, 1 did not converge, 2 bad input or no such backend.");
  app.require_subcommand(0, 1);
  SolveArguments solve_arguments;
  InfoArguments info_arguments;
  const CLI::App* solve_command = add_solve(app, solve_arguments);
  add_info(app, info_arguments);
  try {
    app.parse(count, words);
    if (app.get_subcommands().empty()) throw CLI::RequiredError("A command, solve or info,");
  } catch (const CLI::Success& help) {
    app.exit(help);
    return Exit::done;
  } catch (const CLI::ParseError& error) {
    std::cerr << "refrain: " << error.what() << "\nRun with --help for the usage.\n";
    return Exit::bad_input;
  }
  const Exit exit = solve_command->parsed() ? solve(solve_arguments) : info(info_arguments);
  if (!std::cout.flush()) throw std::runtime_error("cannot write to standard output");
  return exit;
}

}  // namespace
}  // namespace refrain::cli

int main(int count, char** words) {
  try {
    return static_cast<int>(refrain::cli::run(count, words));
  } catch (const std::bad_alloc&) {
    std::cerr << "refrain: the problem does not fit in this machine's memory\n";
  } catch (const std::exception& error) {
    std::cerr << "refrain: " << error.what() << '\n';
  }
  return static_cast<int>(refrain::cli::Exit::bad_input);
}
