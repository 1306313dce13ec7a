#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <memory>
#include <span>

#include "backends.hpp"
#include "clock.hpp"
#include "instances.hpp"
#include "setup.hpp"
#include "strategy.hpp"

namespace refrain::cli {

/// Any preconditioner, behind one type.
template <class Space>
struct AnyPreconditioner {
  using value_type = double;
  using Vector = View<double*, typename Space::Memory>;
  static constexpr bool is_steady = true;

  template <class M>
  explicit AnyPreconditioner(const M& m)
      : size(m.rows()), apply([m](const Space& space, const Vector& in, const Vector& out) {
          m.apply(space, in, out);
        }) {}

  Index rows() const { return size; }

  Index size;
  std::function<void(const Space&, const Vector&, const Vector&)> apply;
};

/// A matrix whose Jacobi preconditioner does nothing.
struct UnitDiagonal {
  using value_type = double;
  Index size;

  Index rows() const { return size; }
  REFRAIN_FUNCTION double diagonal(Index) const { return 1; }
};

/// The solves of a System on a space, over the operator `A`. It turns an Attempt's words into
/// types. A preconditioner reads the `Entries`, and is made once for all columns.
template <class Space, class A, class Entries>
class SolveOn final : public Attempter {
 public:
  SolveOn(const Space& space, const A& a, const Entries& entries, System& system, Watcher& watcher)
      : space_(space), a_(a), entries_(entries), system_(system), watcher_(watcher) {}

  Solved run(const Method& method, Clock::time_point start) {
    block_size_ = method.block_size;
    constexpr bool on_host =
        Space::Memory::host_accessible || detail::CheckingMemory<typename Space::Memory>;
    Solved solved{solve_columns(*this, columns(), method, system_, on_host, watcher_)};
    solved.solve_seconds = solve_seconds_;
    solved.setup_seconds = seconds(Clock::now() - start) - solve_seconds_;
    return solved;
  }

  void begin_column(Index column) override {
    std::vector<double>& b = Setup<Space>::b(system_)[column];
    std::vector<double>& x = Setup<Space>::x(system_)[column];
    if (Space::Memory::host_accessible || column == 0) {
      b_ = placed("b", b);
      x_ = placed("x", x);
    } else {  // a solver keeps its graph for vectors at the same addresses
      deep_copy(space_, b_, View<const double*, Host>(b.data(), b.size()));
      deep_copy(space_, x_, View<const double*, Host>(x.data(), x.size()));
    }
    answer_ = x;
    guess_.clear();
    if (std::ranges::any_of(x, [](double entry) { return entry != 0; })) guess_ = x;
  }

  void end_column() override {
    deep_copy(space_, View<double*, Host>(answer_.data(), answer_.size()), x_);
  }

  Plan prepare(const Attempt& attempt) override {
    std::string name = attempt.preconditioner;
    if (name == "jacobi" && attempt.jacobi.absolute) name += " of magnitudes";
    if (solve_ && prepared_ == std::pair(attempt.solver, name)) return plan_;
    solve_ = nullptr;
    if (!preconditioners_.contains(name)) {
      if (columns() == 1) preconditioners_.clear();
      preconditioners_[name] = preconditioned(attempt);
    }
    plan_ = preconditioners_[name](attempt.solver);
    prepared_ = {attempt.solver, name};
    return plan_;
  }

  SolveResult solve(const SolveOptions& options, Index done, Patience& patience) override {
    Monitor<SolveProgress> monitor;
    watcher_.attach(monitor, [](const SolveProgress& now) { return now.relative_residual; }, done);
    monitor.keep_going = [&, watch = monitor.keep_going](const SolveProgress& now) {
      return watch(now) && patience.lasts(now, monitor.every);
    };
    const Clock::time_point ready = Clock::now();
    const SolveResult result = solve_(options, monitor);
    solve_seconds_ += seconds(Clock::now() - ready);
    if (result.status != SolveStatus::converged) solve_ = nullptr;
    return result;
  }

  void keep_x() override {
    kept_ = Vector(space_, "x set aside", x_.size());
    deep_copy(space_, kept_, x_);
  }
  void restore_x() override { deep_copy(space_, x_, kept_); }
  void reset_x() override {
    if (guess_.empty())
      deep_copy(space_, x_, 0.0);
    else
      deep_copy(space_, x_, View<const double*, Host>(guess_.data(), guess_.size()));
  }

 private:
  using Vector = View<double*, typename Space::Memory>;
  /// Holds a preconditioner, and makes the named solver with it. If the preconditioner could not be
  /// built, it throws the cause.
  using Preconditioned = std::function<Plan(const std::string& solver)>;

  /// Whether its solvers are precompiled in `instances`. Others do not fuse, so to save compile
  /// time they type-erase every preconditioner but Jacobi.
  static constexpr bool standard =
      std::same_as<A, detail::StandardMatrix<Space>> && Space::name() != "kokkos";

  template <class M>
  static auto erased(const M& m) {
    if constexpr (standard)
      return m;
    else
      return AnyPreconditioner<Space>(m);
  }

  Index columns() const { return std::ssize(Setup<Space>::x(system_)); }

  /// The values in the space's memory. The host's are used where they lie.
  Vector placed(std::string_view label, std::vector<double>& values) const {
    if constexpr (Space::Memory::host_accessible)
      return {values.data(), values.size()};
    else
      return detail::upload<double>(space_, label, values);
  }

  Multigrid<double, typename Space::Memory> multigrid() const {
    const Vector modes = placed("near-null vectors", system_.near_null.values);
    const Index count = system_.near_null.count;
    return {space_,
            entries_,
            {block_size_.value_or(1), View<const double**, typename Space::Memory, LayoutRight>(
                                          modes.data(), count > 0 ? x_.size() : 0, count)}};
  }

  Preconditioned preconditioned(const Attempt& attempt) {
    const std::string& name = attempt.preconditioner;
    try {
      if (name == "jacobi") return with(Jacobi(space_, entries_, attempt.jacobi));
      if (name == "block-jacobi")
        return with(erased(BlockJacobi(space_, entries_,
                                       {block_size_.value_or(BlockJacobiOptions{}.block_size)})));
      if (name == "multigrid") return with(erased(multigrid()));
      if (name == "chebyshev") return with(erased(Chebyshev(space_, a_)));
    } catch (const Error& error) {
      const std::string remedy = name == "multigrid" ? "" : ": leave out --precond " + name;
      return [cause = error.what() + remedy](const std::string&) -> Plan { throw Error(cause); };
    }
    if constexpr (standard)
      return with(NoPreconditioner{});
    else
      return with(Jacobi(space_, UnitDiagonal{a_.rows()}));
  }

  template <class M>
  Preconditioned with(const M& m) {
    return [this, m](const std::string& solver) { return choose(solver, m); };
  }

  template <class M>
  Plan choose(const std::string& solver, const M& m) {
    if (solver == "cg") return make<methods::Cg>(m);
    if (solver == "minres") return make<methods::Minres>(m);
    return solver == "gmres" ? make<methods::Gmres<30>>(m) : make<methods::BiCGStab>(m);
  }

  template <class Krylov, class M>
  Plan make(const M& m) {
    const auto solver = std::make_shared<Solver<Krylov, Space, A, M>>(space_, a_, m);
    solve_ = [this, solver](const SolveOptions& options, const Monitor<SolveProgress>& monitor) {
      return solver->solve(b_, x_, options, monitor);
    };
    return solver->plan();
  }

  Space space_;
  const A& a_;
  const Entries& entries_;
  std::span<double> answer_;
  /// Empty if it is 0.
  std::vector<double> guess_;
  Vector b_, x_, kept_;
  System& system_;
  Watcher& watcher_;
  std::map<std::string, Preconditioned> preconditioners_;
  /// The last solver, unless it has failed, with its and its preconditioner's names, and its plan.
  std::function<SolveResult(const SolveOptions&, const Monitor<SolveProgress>&)> solve_;
  std::pair<std::string, std::string> prepared_;
  Plan plan_ = {};
  std::optional<int> block_size_;
  double solve_seconds_ = 0;
};

template <class Space>
Solved solve_on(const Space& space, System& system, const Method& method, Watcher& watcher) {
  const Clock::time_point start = Clock::now();
#ifdef REFRAIN_HAS_CUDA
  if constexpr (detail::SpaceWith<Space, CudaMemory>) {
    if (method.product == "cusparse") {
      const auto [a, entries] = Setup<Space>::cusparse_matrix(space, system);
      return SolveOn(space, a, entries, system, watcher).run(method, start);
    }
  }
#endif
  const auto a = Setup<Space>::matrix(space, system);
  return SolveOn(space, a, a, system, watcher).run(method, start);
}

}  // namespace refrain::cli
