#include <nlohmann/json.hpp>

#include <iostream>

#include <refrain/core/error.hpp>

#include "commands.hpp"

namespace refrain::cli {
namespace {

const detail::standard::Problem& find_problem(const std::string& name) {
  std::string names;
  for (const auto& problem : detail::standard::problems) {
    if (problem.name == name) return problem;
    names.append(names.empty() ? "" : ", ").append(problem.name);
  }
  throw Error("there is no function " + detail::in_quotes(name) + "; optimize takes " + names);
}

Search search_for(const OptimizeArguments& arguments) {
  const detail::standard::Problem& problem = find_problem(arguments.function);
  if (arguments.dimensions < problem.least_dimensions)
    throw Error(arguments.function + " needs --dimensions of at least " +
                std::to_string(problem.least_dimensions) + ", not " +
                std::to_string(arguments.dimensions));
  Search search{problem.function, arguments.options};
  search.options.lower.assign(arguments.dimensions, problem.lower);
  search.options.upper.assign(arguments.dimensions, problem.upper);
  search.options.topology = arguments.topology == "ring" ? Topology::ring : Topology::global;
  return search;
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
  (arguments.json ? print_json : print_text)(
      backend, backend.optimize(search, arguments.placement.lowering));
  return Exit::done;
}

}  // namespace refrain::cli
