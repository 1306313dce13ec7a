#pragma once

#include <concepts>
#include <memory>
#include <optional>
#include <string_view>

#include <refrain/algorithms/convergence_steps.hpp>
#include <refrain/algorithms/monitor.hpp>
#include <refrain/algorithms/operator.hpp>
#include <refrain/algorithms/solve.hpp>
#include <refrain/algorithms/watch.hpp>
#include <refrain/core/program.hpp>

namespace refrain::detail {

void check_preconditioner_rows(std::string_view solver, Index rows, Index preconditioner_rows);
/// Throws if there is none.
SolveResult last_result(std::string_view solver, const SolveReport& report);

/// The members of ConjugateGradient and BiCGStab. A `Method` has a `name`, a `State` with a
/// Convergence named `stop`, a constructor that allocates its vectors, and `program(a, m, b, x)`.
template <template <class, class, class> class Method, class Space, class A, class M>
class Solver {
 public:
  /// The type of an entry, and those of x and b.
  using value_type = typename A::value_type;
  using Vector = View<value_type*, typename Space::Memory>;
  using ConstVector = View<const value_type*, typename Space::Memory>;

  /// Allocates the workspace. Throws if the operators or the options are malformed.
  Solver(const Space& space, const A& a, const M& preconditioner, const SolveOptions& options = {})
      : Solver(collectively(space,
                            [&] { return Solver(Here{}, space, a, preconditioner, options); })) {}

  /// Without a preconditioner.
  Solver(const Space& space, const A& a, const SolveOptions& options = {})
    requires std::same_as<M, NoPreconditioner>
      : Solver(space, a, M{}, options) {}

  /// Copies would share the workspace.
  Solver(const Solver&) = delete;
  Solver& operator=(const Solver&) = delete;
  Solver(Solver&&) noexcept = default;
  Solver& operator=(Solver&&) noexcept = default;
  ~Solver() = default;

  /// Improves the guess in x, and waits: `enqueue`, then `result`. It allocates no Views.
  SolveResult solve(const ConstVector& b, const Vector& x) { return solve(b, x, options_); }
  /// The same, with `options` in place of the constructor's for this solve. A monitor is first
  /// called before any iteration. It may read x, which is then the current iterate.
  SolveResult solve(const ConstVector& b, const Vector& x, const SolveOptions& options,
                    const Monitor<SolveProgress>& monitor = {}) {
    will_wait(space_.queue(), name, "waits in solve; call enqueue, and result afterwards");
    return collectively(space_,
                        [&, this] { return solve_from(first_state(options), b, x, monitor); });
  }

  /// Queues a solve. It can be recorded, and the recording may outlive the solver.
  void enqueue(const ConstVector& b, const Vector& x) { enqueue(b, x, options_); }
  /// The same, with `options` in place of the constructor's for this solve.
  void enqueue(const ConstVector& b, const Vector& x, const SolveOptions& options) {
    collectively(space_, [&, this] {
      const State first = first_state(options);
      launch(recording_for(b, x), first);
    });
  }

  /// Waits, and says how the last solve ended. Throws if none has run.
  SolveResult result() const { return last_result(name, report_.get()); }

  /// The last result and the running totals, for kernels or the host to read. `set({})` clears it.
  Scalar<SolveReport, typename Space::Memory> report() const { return report_; }

  /// The constructor's, to pass on beside a monitor.
  const SolveOptions& options() const { return options_; }

  /// How a solve is run on this space, and why.
  Plan plan() const {
    const auto [b, x] = method_.stand_ins();
    return refrain::plan(space_, state_, program(b, x));
  }

 private:
  using Product = WorkingCopy<Space, A>;
  using Preconditioner = WorkingCopy<Space, M>;
  using Steps = Method<Space, Product, Preconditioner>;
  using State = typename Steps::State;
  static constexpr std::string_view name = Steps::name;

  /// The program as recorded for one pair of vectors. It borrows them, so it keeps no memory from
  /// being freed, and is launched only for Views at the same addresses.
  struct Prepared {
    const value_type* b;
    const value_type* x;
    Recording solve;
  };

  struct Here {};

  /// This rank's part of construction.
  Solver(Here, const Space& space, const A& a, const M& preconditioner, const SolveOptions& options)
      : space_(space),
        options_(options),
        all_rows_(over_ranks(space, Sum<Index>{}, a.rows())),
        a_(working_copy(space, a)),
        m_(working_copy(space, preconditioner)),
        method_(space, a_),
        state_(space, Steps::label),
        report_(space, "solve report") {
    first_state(options);
    if constexpr (!std::same_as<M, NoPreconditioner>)
      check_preconditioner_rows(name, a.rows(), preconditioner.rows());
    validate_operator(space, a);
    validate_operator(space, preconditioner);
  }

  /// Throws if an option is out of range.
  State first_state(const SolveOptions& options) const {
    const State first{Convergence::start<value_type>(name, options, all_rows_)};
    require_same(space_, name, "options", options.rtol, options.atol, options.max_iterations);
    return first;
  }

  auto program(const ConstVector& b, const Vector& x) const {
    return sequence(method_.program(a_, m_, b, x),
                    for_step("report", 1, AddToReport<decltype(report_)>{report_}));
  }

  Recording recording_for(const ConstVector& b, const Vector& x) {
    if (monitored_) fail(name, {}, "a monitor cannot solve with the solver that it watches");
    const Index rows = a_.rows();
    check_vectors(name, rows, footprint_of(b), footprint_of(x));
    const auto record_solve = [&, this](const ConstVector& rhs, const Vector& guess) {
      return record_part(space_, Steps::label,
                         [&, this] { run(space_, state_, program(rhs, guess)); });
    };
    constexpr bool reusable = Steady<Product, Space> && Steady<Preconditioner, Space>;
    if (!reusable || Turn(space_.queue(), name, {}).recorder() != nullptr)
      return record_solve(b, x);
    const bool stale = !prepared_ || prepared_->b != b.data() || prepared_->x != x.data();
    if (over_ranks(space_, Max<int>{}, stale) != 0 || !prepared_)  // recording may be collective
      prepared_ = {b.data(), x.data(), record_solve({b.data(), rows}, {x.data(), rows})};
    return prepared_->solve;
  }

  void launch(const Recording& solve, const State& from) const {
    state_.set(from);
    solve.launch();
  }

  SolveResult solve_from(State s, const ConstVector& b, const Vector& x,
                         const Monitor<SolveProgress>& monitor) {
    const Recording solve = recording_for(b, x);
    Watch watch(space_, name, monitor);
    if (!watch.active()) {
      launch(solve, s);
      return result();
    }
    s.stop.pause_after(0);
    while (true) {
      launch(solve, s);
      s = state_.get();
      if (s.stop.finished()) return s.stop.result();
      if (consult(watch, s.stop.progress()))
        s.stop.pause_after(watch.every());
      else
        s.stop.fail(SolveStatus::cancelled);
    }
  }

  bool consult(Watch<Space, SolveProgress>& watch, const SolveProgress& progress) {
    const auto lower = [](bool* flag) { *flag = false; };
    const std::unique_ptr<bool, decltype(lower)> raised(&(monitored_ = true));
    return watch.look(progress);
  }

  Space space_;
  SolveOptions options_;
  Index all_rows_;
  Product a_;
  Preconditioner m_;
  Steps method_;
  Scalar<State, typename Space::Memory> state_;
  Scalar<SolveReport, typename Space::Memory> report_;
  std::optional<Prepared> prepared_;
  bool monitored_ = false;
};

}  // namespace refrain::detail
