#include "solve_report.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <filesystem>
#include <iomanip>
#include <iostream>
#include <tuple>

#include "job.hpp"

namespace refrain::cli {
namespace {

std::string words(const Attempt& attempt) {
  return attempt.solver + ", preconditioner " + attempt.preconditioner;
}

/// An interruption is the worst, as it explains the columns that were not run.
auto badness(const Outcome& outcome) {
  const SolveStatus status = outcome.status();
  return std::tuple(status == SolveStatus::cancelled, status == SolveStatus::non_finite,
                    status == SolveStatus::not_run, status != SolveStatus::converged,
                    outcome.chosen.result.relative_residual);
}

/// The first column is always run.
const Plan& plan_of(const Solved& solved) { return solved.columns.front().chosen.plan; }

nlohmann::ordered_json json_of(const Finished& finished) {
  return {{"status", to_string(finished.result.status)},
          {"solver", finished.solver},
          {"preconditioner", finished.preconditioner},
          {"iterations", finished.result.iterations},
          {"relative_residual", finished.result.relative_residual},
          {"weighted_residual", finished.result.weighted_residual}};
}

void add_attempts(nlohmann::ordered_json& report, const Outcome& outcome) {
  report["attempts"] = nlohmann::ordered_json::array();
  for (const Finished& attempt : outcome.attempts) report["attempts"].push_back(json_of(attempt));
}

void print_column(const Outcome& outcome) {
  std::cout << "status             " << to_string(outcome.status()) << "\nsolver             "
            << words(outcome.chosen);
  for (std::size_t k = 0; outcome.attempts.size() > 1 && k < outcome.attempts.size(); ++k) {
    const Finished& tried = outcome.attempts[k];
    std::cout << (k == 0 ? "\ntried              " : "\n                   ") << words(tried)
              << ": " << to_string(tried.result.status) << " after " << tried.result.iterations;
  }
  std::cout << "\niterations         " << outcome.chosen.result.iterations
            << "\nrelative residual  " << outcome.chosen.result.relative_residual;
}

void print_columns(const Solved& solved) {
  std::size_t longest = 0;
  for (const Outcome& outcome : solved.columns)
    longest = std::max(longest, to_string(outcome.status()).size());
  const auto status_cell = std::setw(static_cast<int>(longest) + 2);
  std::cout << std::left << "column  " << status_cell << "status"
            << "iterations  relative residual  solver\n";
  for (std::size_t k = 0; k < solved.columns.size(); ++k) {
    const Finished& chosen = solved.columns[k].chosen;
    std::cout << std::setw(8) << k + 1;
    if (chosen.result.status == SolveStatus::not_run)
      std::cout << to_string(chosen.result.status) << '\n';
    else
      std::cout << status_cell << to_string(chosen.result.status) << std::setw(12)
                << chosen.result.iterations << std::setw(19) << chosen.result.relative_residual
                << words(chosen) << '\n';
  }
  std::cout << "\nstatus             " << to_string(summary_of(solved).result.status)
            << "\ncolumns            "
            << std::ranges::count(solved.columns, SolveStatus::converged, &Outcome::status)
            << " of " << solved.columns.size() << " converged";
}

}  // namespace

Finished summary_of(const Solved& solved) {
  Finished worst = std::ranges::max_element(solved.columns, {}, badness)->chosen;
  worst.result.iterations = 0;
  for (const Outcome& outcome : solved.columns)
    worst.result.iterations += outcome.chosen.result.iterations;
  return worst;
}

void print_json(const System& system, const Backend& backend, const Solved& solved) {
  nlohmann::ordered_json report = json_of(summary_of(solved));
  report.update({{"rows", system.rows},
                 {"nonzeros", system.nonzeros},
                 {"backend", backend.name},
                 {"lowering", plan_of(solved).lowering},
                 {"ranks", job::size()},
                 {"setup_seconds", solved.setup_seconds},
                 {"solve_seconds", solved.solve_seconds}});
  if (solved.columns.size() == 1)
    add_attempts(report, solved.columns.front());
  else
    for (const Outcome& outcome : solved.columns)
      add_attempts(report["columns"].emplace_back(json_of(outcome.chosen)), outcome);
  std::cout << report.dump(2) << '\n';
}

void print_text(const System& system, const Backend& backend, const Solved& solved) {
  std::cout.precision(3);
  if (solved.columns.size() == 1)
    print_column(solved.columns.front());
  else
    print_columns(solved);
  std::cout << "\nmatrix             " << system.rows << " rows, " << system.nonzeros << " nonzeros"
            << "\nbackend            " << backend.name << "\nlowering           "
            << plan_of(solved).lowering << ": " << plan_of(solved).reason << "\ntime               "
            << solved.setup_seconds << " s to set up, " << solved.solve_seconds << " s to solve\n";
}

History history_of(const std::string& matrix, const Solved& solved) {
  const std::size_t count = solved.columns.size();
  History history{
      std::filesystem::path(matrix).filename().string() + ": " +
          (count == 1 ? words(solved.columns.front().chosen) : std::to_string(count) + " columns"),
      "relative_residual",
      {}};
  for (const Outcome& outcome : solved.columns) {
    std::vector<double>& curve = history.curves.emplace_back(outcome.residuals);
    if (outcome.status() == SolveStatus::not_run) continue;
    curve.resize(outcome.chosen.result.iterations + 1);
    curve.back() = outcome.chosen.result.relative_residual;
  }
  return history;
}

}  // namespace refrain::cli
