#include <nlohmann/json.hpp>

#include <iostream>

#include <refrain/core/base/error.hpp>

#include "commands.hpp"
#include "history.hpp"
#include "job.hpp"
#include "outputs.hpp"

namespace refrain::cli {
namespace {

const standard::Problem& find_problem(const std::string& name) {
  std::string names;
  for (const auto& problem : standard::problems) {
    if (problem.name == name) return problem;
    names.append(names.empty() ? "" : ", ").append(problem.name);
  }
  throw Error("there is no function " + detail::in_quotes(name) + "; optimize takes " + names);
}

Search search_for(const OptimizeArguments& arguments) {
  const standard::Problem& problem = find_problem(arguments.function);
  if (arguments.dimensions < problem.least_dimensions)
    throw Error(arguments.function + " needs --dimensions of at least " +
                std::to_string(problem.least_dimensions) + ", not " +
                std::to_string(arguments.dimensions));
  Search search{problem.function, arguments.options};
  search.options.lower.assign(arguments.dimensions, problem.lower);
  search.options.upper.assign(arguments.dimensions, problem.upper);
  search.options.topology = arguments.topology == "ring" ? Topology::ring : Topology::global;
  search.options.history = arguments.history.has_value();
  return search;
}

History history_of(const OptimizeArguments& arguments, const Optimum& optimum) {
  return {arguments.function + " in " + std::to_string(arguments.dimensions) + " dimensions",
          "best_value",
          {optimum.result.history}};
}

void print_json(const Backend& backend, const Optimum& optimum) {
  const nlohmann::ordered_json report{
      {"status", to_string(optimum.result.status)}, {"best_value", optimum.result.value},
      {"best_position", optimum.result.position},   {"iterations", optimum.result.iterations},
      {"evaluations", optimum.result.evaluations},  {"backend", backend.name},
      {"lowering", optimum.plan.lowering},          {"solve_seconds", optimum.solve_seconds}};
  std::cout << report.dump(2) << '\n';
}

void print_text(const Backend& backend, const Optimum& optimum) {
  constexpr std::size_t most_shown = 10;
  const SwarmResult<double>& result = optimum.result;
  std::cout << "status         " << to_string(result.status) << "\nbest value     " << result.value
            << "\nbest position ";
  for (std::size_t d = 0; d < std::min(result.position.size(), most_shown); ++d)
    std::cout << ' ' << result.position[d];
  if (result.position.size() > most_shown)
    std::cout << " ... (--json gives all " << result.position.size() << ')';
  std::cout.precision(3);
  std::cout << "\niterations     " << result.iterations << "\nevaluations    " << result.evaluations
            << "\nbackend        " << backend.name << "\nlowering       "
            << detail::summary(optimum.plan) << "\ntime           " << optimum.solve_seconds
            << " s\n";
}

}  // namespace

Exit optimize(const OptimizeArguments& arguments) {
  const Search search = search_for(arguments);
  const Backend& backend = choose_backend(arguments.placement);
  if (arguments.history && job::leads()) {
    check_history_name(*arguments.history);
    check_output("--history", *arguments.history);
  }
  Watcher watcher("best value",
                  20.0 * arguments.dimensions * static_cast<double>(search.options.particles),
                  false);
  const Optimum optimum = backend.optimize(search, arguments.placement.lowering, watcher);
  watcher.clear_line();
  const Exit exit =
      optimum.result.status == SwarmStatus::cancelled ? Exit::not_converged : Exit::done;
  if (!job::leads()) return exit;

  bool reported = try_report([&] {
    if (arguments.json)
      print_json(backend, optimum);
    else
      print_text(backend, optimum);
  });
  if (const auto& path = arguments.history)
    reported &= try_output(*path, [&] { write_history(*path, history_of(arguments, optimum)); });
  if (exit == Exit::done) return reported ? exit : Exit::unreported;
  say("interrupted; the report has the best point so far");
  return exit;
}

}  // namespace refrain::cli
