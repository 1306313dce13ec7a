#include "strategy.hpp"

#include <algorithm>
#include <cmath>

#include <refrain/core/base/error.hpp>

#include "matrix_facts.hpp"

namespace refrain::cli {
namespace {

std::vector<std::string> solvers_for(const Method& method, const Structure& structure) {
  if (method.solver != "auto") return {method.solver};
  if (!structure.symmetric) return {"bicgstab", "gmres"};
  if (structure.positive_diagonal) return {"cg", "minres", "gmres"};
  return {"minres", "gmres"};
}

/// CG that has gone astray may leave an x so vast that no other method could mend it.
bool spoils_x(const Finished& attempt) {
  const SolveStatus status = attempt.result.status;
  return attempt.solver == "cg" && !attempt.gave_way && status != SolveStatus::stagnated &&
         status != SolveStatus::badly_scaled;
}

/// Whether an x that was set aside is to be preferred to the last. A matrix that only seemed
/// singular gives way to a later method. Otherwise that gains only by rounding, and with a vast x.
bool is_better(const SolveResult& aside, const SolveResult& last) {
  if (last.status == SolveStatus::converged) return false;
  if (aside.status == SolveStatus::least_squares)
    return aside.relative_residual <= 1.01 * last.relative_residual;
  return aside.weighted_residual < last.weighted_residual;
}

/// The attempts that the flags allow, the most promising first. Without a preconditioner, MINRES
/// finds a least-squares x in the plain norm. Jacobi may also do harm where the diagonal is not
/// what dominates.
std::vector<Attempt> attempts_for(const Method& method, const Structure& structure,
                                  Index patience) {
  std::vector<Attempt> attempts;
  const std::vector<std::string> solvers = solvers_for(method, structure);
  const bool chooses = method.preconditioner == "auto";
  for (const std::string& solver : solvers) {
    attempts.push_back({solver,
                        chooses ? "jacobi" : method.preconditioner,
                        {.absolute = solver == "minres", .fill_zeros = chooses}});
    if (chooses && solver == "cg" && structure.symmetric && structure.positive_diagonal) {
      attempts.back().patience = patience;
      for (const char* sequel : {"multigrid", "jacobi"})
        attempts.push_back({solver, sequel, {.fill_zeros = true}, 0, true});
    }
    if (chooses && solver == "minres") attempts.push_back({solver, "none"});
  }
  if (chooses && !structure.symmetric && method.solver == "auto")
    for (const char* preconditioner : {"none", "block-jacobi"})
      for (const std::string& solver : solvers) attempts.push_back({solver, preconditioner});
  return attempts;
}

Outcome not_run(const std::string& obstacle = "") {
  Outcome outcome;
  outcome.chosen.result = {SolveStatus::not_run, 0, NAN, NAN};
  outcome.obstacle = obstacle;
  return outcome;
}

/// Makes attempts until one converges.
Outcome make_attempts(Attempter& attempter, const std::vector<Attempt>& attempts,
                      SolveOptions options) {
  Outcome outcome;
  std::optional<Finished> aside;
  Index done = 0;
  bool stopped = false;
  for (const Attempt& attempt : attempts) {
    if (attempt.is_sequel && !outcome.attempts.front().gave_way) continue;
    Finished now{attempt};
    try {
      now.plan = attempter.prepare(attempt);
    } catch (const Error& error) {  // a singular block, or no memory: no x so far may be lost
      if (outcome.attempts.empty()) return not_run(error.what());
      continue;
    }
    const bool afresh = outcome.attempts.empty() || spoils_x(outcome.attempts.back());
    if (afresh && !outcome.attempts.empty()) {
      aside = outcome.chosen;
      attempter.keep_x();
      attempter.reset_x();
    }
    Patience patience(attempt.patience, options.rtol);
    now.result = attempter.solve(options, done, patience);
    now.gave_way = patience.lost();
    if (now.gave_way) now.result.status = SolveStatus::iteration_limit;
    outcome.attempts.push_back(now);
    done += now.result.iterations;
    if (options.max_iterations) *options.max_iterations -= now.result.iterations;

    const SolveStatus status = now.result.status;
    stopped = status == SolveStatus::converged || status == SolveStatus::cancelled ||
              options.max_iterations == 0;
    // A method that gains nothing leaves x as it was.
    if (stopped || afresh || now.result.weighted_residual < outcome.chosen.result.weighted_residual)
      outcome.chosen = now;
    if (stopped) break;
    if (status == SolveStatus::least_squares) {
      aside = now;
      attempter.keep_x();
    }
  }
  if (aside && is_better(aside->result, outcome.chosen.result)) {
    const SolveStatus last = outcome.chosen.result.status;
    const bool final = aside->result.status == SolveStatus::least_squares;
    if (stopped && (!final || last == SolveStatus::cancelled)) aside->result.status = last;
    outcome.chosen = *aside;
    attempter.restore_x();
  }
  outcome.chosen.result.iterations = done;
  return outcome;
}

}  // namespace

Structure structure_of(const HostMatrix& a) {
  Structure structure{.symmetric = is_symmetric(a, 1e-10)};
  for (Index i = 0; i < a.rows && structure.positive_diagonal; ++i) {
    const auto row = a.values.begin() + a.offsets[i], end = a.values.begin() + a.offsets[i + 1];
    structure.positive_diagonal =
        entry(a, i, i) > 0 || std::all_of(row, end, [](double value) { return value == 0; });
  }
  return structure;
}

// Fitted to whole runs of the command, on Poisson's and the public matrices. The second term is the
// coarsest inverse on the host, and on a GPU the loading and launching of set-up's kernels.
Index cost_of_multigrid(const System& system, bool on_host) {
  if (on_host) return 100 + 20'000'000 / (system.nonzeros + 1);
  return 400 + 1'500'000'000 / (system.nonzeros + 500'000);
}

bool Patience::lasts(const SolveProgress& now, Index& slice) {
  if (iterations_ == 0) return true;
  slice = std::min(slice, iterations_ - now.iterations % iterations_);
  if (now.iterations == 0) first_ = now.relative_residual;
  if (now.iterations == 0 || now.iterations % iterations_ != 0) return true;
  const double fall = std::log(first_ / now.relative_residual);
  const auto rounds = static_cast<double>(now.iterations) / static_cast<double>(iterations_);
  // If it goes on under the tolerance, some rows hide the rest, and the fall says nothing.
  lost_ = now.relative_residual <= rtol_ || fall < rounds * std::log(now.relative_residual / rtol_);
  return !lost_;
}

std::vector<Outcome> solve_columns(Attempter& attempter, Index count, const Method& method,
                                   const System& system, bool on_host, Watcher& watcher) {
  const std::vector<Attempt> attempts =
      attempts_for(method, system.structure, cost_of_multigrid(system, on_host));
  std::vector<Outcome> outcomes(count, not_run());
  for (Index column = 0; column < count; ++column) {
    Outcome& outcome = outcomes[column];
    watcher.begin_column(column, count);
    attempter.begin_column(column);
    outcome = make_attempts(attempter, attempts, method.options);
    if (column == 0 && outcome.attempts.empty()) throw Error(outcome.obstacle);
    if (outcome.status() == SolveStatus::non_finite) attempter.reset_x();
    attempter.end_column();
    outcome.residuals = watcher.take_values();
    if (outcome.status() == SolveStatus::cancelled) break;
  }
  return outcomes;
}

}  // namespace refrain::cli
