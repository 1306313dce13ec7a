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

/// Throws unless b and x each have `rows` elements and lie apart.
void check_system(std::string_view solver, Index rows, const CopyOperand& b, const CopyOperand& x,
                  std::size_t element_bytes);
void check_preconditioner_rows(std::string_view solver, Index rows, Index preconditioner_rows);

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
        state_(space, "cg") {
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

  /// Improves the guess in x, and waits. It allocates no Views.
  SolveResult solve(const ConstVector& b, const Vector& x) { return solve_from(first_, b, x); }

  /// The same, with `options` in place of the constructor's for this solve.
  SolveResult solve(const ConstVector& b, const Vector& x, const SolveOptions& options) {
    return solve_from(first_state(options), b, x);
  }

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
    return detail::cg::program(space_, a_, m_, b, x, work_);
  }

  SolveResult solve_from(const State& first, const ConstVector& b, const Vector& x) {
    detail::Recorder::forbid(name, {}, "waits for the result; solve outside the recording");
    const Index rows = a_.rows();
    detail::check_system(name, rows, detail::copy_operand(b), detail::copy_operand(x),
                         sizeof(value_type));
    // An opaque operator's recording freezes whatever its `apply` read on the host.
    constexpr bool may_go_stale = decltype(program(b, x))::outline.has_recording;
    if (may_go_stale || !prepared_ || prepared_->b != b.data() || prepared_->x != x.data()) {
      const auto steps = program(ConstVector(b.data(), rows), Vector(x.data(), rows));
      prepared_ = {b.data(), x.data(), record(space_, "cg", [&] { run(space_, state_, steps); })};
    }
    state_.set(first);
    prepared_->solve.launch();
    return state_.get().stop.result();
  }

  Space space_;
  A a_;
  M m_;
  State first_;
  detail::cg::Workspace<Vector> work_;
  Scalar<State, typename Space::Memory> state_;
  std::optional<Prepared> prepared_;
};

}  // namespace refrain
