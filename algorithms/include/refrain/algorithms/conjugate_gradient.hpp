#pragma once

#include <concepts>
#include <optional>
#include <string_view>

#include <refrain/algorithms/cg_program.hpp>
#include <refrain/algorithms/operator.hpp>
#include <refrain/algorithms/solve.hpp>
#include <refrain/core/program.hpp>

namespace refrain {
namespace detail {

void check_preconditioner_rows(std::string_view solver, Index rows, Index preconditioner_rows);
/// Throws if there is none.
SolveResult last_result(std::string_view solver, const SolveReport& report);

}  // namespace detail

/// Solves A x = b for a symmetric positive definite operator, with the stopping test in the
/// space's memory. It owns a workspace of three vectors, and shares the operators' Views.
template <ExecutionSpace Space, Operator<Space> A, PreconditionerFor<A, Space> M = NoPreconditioner>
class ConjugateGradient {
 public:
  using value_type = typename A::value_type;
  using Vector = View<value_type*, typename Space::Memory>;
  using ConstVector = View<const value_type*, typename Space::Memory>;

  /// Allocates the workspace. Throws if the operators or the options are malformed.
  ConjugateGradient(const Space& space, const A& a, const M& preconditioner,
                    const SolveOptions& options = {})
      : space_(space),
        a_(a),
        m_(preconditioner),
        first_(first_state(options)),
        work_{Vector(space, "cg r", a.rows()), Vector(space, "cg p", a.rows()),
              Vector(space, "cg q", a.rows())},
        state_(space, "cg"),
        report_(space, "cg report") {
    if constexpr (!std::same_as<M, NoPreconditioner>)
      detail::check_preconditioner_rows(name, a.rows(), preconditioner.rows());
    detail::validate_operator(space, a);
    detail::validate_operator(space, preconditioner);
  }

  /// Without a preconditioner.
  ConjugateGradient(const Space& space, const A& a, const SolveOptions& options = {})
    requires std::same_as<M, NoPreconditioner>
      : ConjugateGradient(space, a, M{}, options) {}

  /// Copies would share the workspace.
  ConjugateGradient(const ConjugateGradient&) = delete;
  ConjugateGradient& operator=(const ConjugateGradient&) = delete;
  ConjugateGradient(ConjugateGradient&&) noexcept = default;
  ConjugateGradient& operator=(ConjugateGradient&&) noexcept = default;
  ~ConjugateGradient() = default;

  /// Improves the guess in x, and waits: `enqueue`, then `result`. It allocates no Views.
  SolveResult solve(const ConstVector& b, const Vector& x) { return solve_from(first_, b, x); }
  /// The same, with `options` in place of the constructor's for this solve.
  SolveResult solve(const ConstVector& b, const Vector& x, const SolveOptions& options) {
    return solve_from(first_state(options), b, x);
  }

  /// Queues a solve. It can be recorded, and the recording may outlive the solver.
  void enqueue(const ConstVector& b, const Vector& x) { enqueue_from(first_, b, x); }
  /// The same, with `options` in place of the constructor's for this solve.
  void enqueue(const ConstVector& b, const Vector& x, const SolveOptions& options) {
    enqueue_from(first_state(options), b, x);
  }

  /// Waits, and says how the last solve ended. Throws if none has run.
  SolveResult result() const { return detail::last_result(name, report_.get()); }

  /// The last result and the running totals, for kernels or the host to read. `set({})` clears it.
  Scalar<SolveReport, typename Space::Memory> report() const { return report_; }

  /// How a solve is run on this space, and why.
  Plan plan() const { return refrain::plan(space_, state_, program(work_.p, work_.q)); }

 private:
  using State = detail::cg::State;
  static constexpr std::string_view name = "ConjugateGradient";

  /// The program as recorded for one pair of vectors. It borrows them, so it keeps no memory from
  /// being freed, and is launched only for Views at the same addresses.
  struct Prepared {
    const value_type* b;
    const value_type* x;
    Recording solve;
  };

  State first_state(const SolveOptions& options) const {
    return {detail::Convergence::start<value_type>(name, options, a_.rows())};
  }

  auto program(const ConstVector& b, const Vector& x) const {
    return sequence(detail::cg::program(space_, a_, m_, b, x, work_),
                    for_step("report", 1, detail::AddToReport<decltype(report_)>{report_}));
  }

  SolveResult solve_from(const State& first, const ConstVector& b, const Vector& x) {
    detail::Recorder::interrupt(name, {}, "waits in solve; call enqueue, and result afterwards");
    enqueue_from(first, b, x);
    return result();
  }

  void enqueue_from(const State& first, const ConstVector& b, const Vector& x) {
    const Index rows = a_.rows();
    detail::check_vectors(name, rows, detail::footprint_of(b), detail::footprint_of(x));
    const auto record_solve = [&](const ConstVector& rhs, const Vector& guess) {
      return detail::record_part(space_, "cg", [&] { run(space_, state_, program(rhs, guess)); });
    };
    const auto launch = [&](const Recording& solve) {
      state_.set(first);
      solve.launch();
    };
    constexpr bool reusable = detail::Steady<A, Space> && detail::Steady<M, Space>;
    if (!reusable || detail::Recorder::of(space_.queue(), name, {}) != nullptr)
      return launch(record_solve(b, x));
    if (!prepared_ || prepared_->b != b.data() || prepared_->x != x.data())
      prepared_ = {b.data(), x.data(), record_solve({b.data(), rows}, {x.data(), rows})};
    launch(prepared_->solve);
  }

  Space space_;
  A a_;
  M m_;
  State first_;
  detail::cg::Workspace<Vector> work_;
  Scalar<State, typename Space::Memory> state_;
  Scalar<SolveReport, typename Space::Memory> report_;
  std::optional<Prepared> prepared_;
};

}  // namespace refrain
