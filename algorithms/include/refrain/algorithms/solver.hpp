#pragma once

#include <concepts>
#include <memory>
#include <optional>
#include <string_view>
#include <type_traits>

#include <refrain/algorithms/convergence_steps.hpp>
#include <refrain/algorithms/device_tolerance.hpp>
#include <refrain/algorithms/monitor.hpp>
#include <refrain/algorithms/operator.hpp>
#include <refrain/algorithms/solve.hpp>
#include <refrain/algorithms/unread_failure.hpp>
#include <refrain/algorithms/watch.hpp>
#include <refrain/core/patterns.hpp>
#include <refrain/core/program.hpp>

namespace refrain::detail {

void check_preconditioner_rows(std::string_view solver, Index rows, Index preconditioner_rows);
/// Throws if the elements of x coincide.
void check_spacing(std::string_view solver, const Footprint& x);
/// Throws if there is none.
SolveResult last_result(std::string_view solver, const SolveReport& report);
std::string describe_unread(const SolveResult& result);

template <>
inline constexpr bool is_report<SolveReport> = true;

/// Adds a finished solve to the report, and if it was enqueued and has failed, posts it as unread.
template <class Memory>
struct AddToReport {
  static constexpr Cost cost = Cost::light;
  Scalar<SolveReport, Memory> report;
  UnreadCell<SolveResult, Memory> unread;

  template <class State>
  REFRAIN_FUNCTION void operator()(Index, const State& state) const {
    if (!state.stop.finished()) return;
    SolveReport totals = report();
    totals.last = state.stop.result();
    if (totals.last.status != SolveStatus::converged) {
      if (state.stop.enqueued()) unread.post(totals.last, !state.stop.ended_as_asked());
      if (totals.failures++ == 0) {
        totals.first_failure = totals.last;
        totals.first_failure_index = totals.solves;
      }
    }
    totals.iterations += totals.last.iterations;
    ++totals.solves;
    report() = totals;
  }
};

/// The members of ConjugateGradient and BiCGStab. A `Method` has a `name`, the `matrices` that it
/// is for, a `State` with a Convergence named `stop`, a constructor that allocates its vectors, and
/// `program(a, m, b, x, kept)`.
template <template <class, class, class> class Method, class Space, class A, class M>
class Solver {
 public:
  /// The type of an entry, and those of x and b.
  using value_type = typename A::value_type;
  using Vector = View<value_type*, typename Space::Memory>;
  using ConstVector = View<const value_type*, typename Space::Memory>;
  /// Either may also have gaps, as a column of a matrix may.
  using StridedVector = View<value_type*, typename Space::Memory, LayoutStride>;
  using ConstStridedVector = View<const value_type*, typename Space::Memory, LayoutStride>;

  /// Allocates the workspace. Throws if the operators or the options are malformed.
  Solver(const Space& space, const A& a, const M& preconditioner, const SolveOptions& options = {})
      : Solver(collectively(space, [&] {
          will_wait(space.queue(), name, "allocates its workspace; make it beforehand");
          return Solver(Here{}, space, a, preconditioner, options);
        })) {}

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

  /// Improves the guess in x, and waits. It allocates no Views.
  template <std::convertible_to<ConstStridedVector> B = ConstVector,
            std::convertible_to<StridedVector> X = Vector>
  SolveResult solve(const B& b, const X& x) {
    return solve(b, x, options_);
  }
  /// The same, with `options` in place of the constructor's for this solve. A monitor is first
  /// called before any iteration. It may read x, which is then the current iterate.
  template <std::convertible_to<ConstStridedVector> B = ConstVector,
            std::convertible_to<StridedVector> X = Vector>
  SolveResult solve(const B& b, const X& x, const SolveOptions& options,
                    const Monitor<SolveProgress>& monitor = {}) {
    will_wait(space_.queue(), name, "waits in solve; call enqueue, and result afterwards");
    return collectively(space_,
                        [&, this] { return solve_from(first_state(options), b, x, monitor); });
  }

  /// Queues a solve. It can be recorded, and the recording may outlive the solver. If it fails, and
  /// neither `result` nor `report` is called first, the next wait for results throws.
  template <std::convertible_to<ConstStridedVector> B = ConstVector,
            std::convertible_to<StridedVector> X = Vector>
  void enqueue(const B& b, const X& x) {
    enqueue(b, x, options_);
  }
  /// The same, with `options` in place of the constructor's for this solve.
  template <std::convertible_to<ConstStridedVector> B = ConstVector,
            std::convertible_to<StridedVector> X = Vector>
  void enqueue(const B& b, const X& x, const SolveOptions& options) {
    enqueue_after(b, x, options, [] {});
  }
  /// The same, with the relative tolerance that a kernel gets from `rtol()` when the solve begins:
  /// a Scalar, or a lambda that reads one. Ranks take the least. One that is negative or not finite
  /// ends the solve as `invalid_tolerance`, unless the guess needs no iteration.
  template <std::convertible_to<ConstStridedVector> B = ConstVector,
            std::convertible_to<StridedVector> X = Vector, DeviceTolerance Tolerance>
  void enqueue(const B& b, const X& x, const Tolerance& rtol) {
    enqueue(b, x, options_, rtol);
  }
  template <std::convertible_to<ConstStridedVector> B = ConstVector,
            std::convertible_to<StridedVector> X = Vector, DeviceTolerance Tolerance>
  void enqueue(const B& b, const X& x, const SolveOptions& options, const Tolerance& rtol) {
    enqueue_after(b, x, options, [&, this] { run(space_, state_, take_tolerance(rtol)); });
  }

  /// Waits, and says how the last solve ended, or an earlier one that failed and has not been heard
  /// of. Throws if none has run.
  SolveResult result() const {
    const std::optional<SolveResult> failure = unread_.take();
    return failure ? *failure : last_result(name, report_.get());
  }

  /// The last result and the running totals, for kernels or the host to read. `set({})` clears it.
  /// From the first call on, failures are left to it.
  Scalar<SolveReport, typename Space::Memory> report() const {
    unread_.waive();
    return report_;
  }

  /// The constructor's, to pass on beside a monitor.
  const SolveOptions& options() const { return options_; }

  /// How a solve is run on this space, and why.
  Plan plan() const { return refrain::plan(space_, state_, program(spare_, spare_, spare_)); }

 private:
  using Matrix = WorkingCopy<Space, A>;
  using Preconditioner = WorkingCopy<Space, M>;
  static constexpr bool definite =
      Method<Space, Matrix, Preconditioner>::matrices == Matrices::positive_definite;
  using Product = std::conditional_t<NeedsProbes<Matrix, Preconditioner, Space, definite>,
                                     Probed<Matrix, Space>, Matrix>;
  using Steps = Method<Space, Product, Preconditioner>;
  using State = typename Steps::State;
  using Memory = typename Space::Memory;
  static constexpr std::string_view name = Steps::name;

  /// The program as recorded for one pair of vectors. It borrows them, so it keeps no memory from
  /// being freed, and is launched only for Views at the same addresses.
  struct Prepared {
    ConstStridedVector b;
    StridedVector x;
    Recording solve;
  };

  struct Here {};

  /// This rank's part of construction.
  Solver(Here, const Space& space, const A& a, const M& preconditioner, const SolveOptions& options)
      : space_(space),
        options_(options),
        all_rows_(over_ranks(space, Sum<Index>{}, a.rows())),
        a_(product_of(space, working_copy(space, a))),
        m_(working_copy(space, preconditioner)),
        method_(space, a_),
        spare_(space, "best x", a.rows()),
        state_(space, Steps::label),
        report_(space, "solve report"),
        unread_(space, name) {
    first_state(options);
    if constexpr (!std::same_as<M, NoPreconditioner>)
      check_preconditioner_rows(name, a.rows(), preconditioner.rows());
    validate_operator(space, a);
    validate_operator(space, preconditioner);
  }

  static Product product_of([[maybe_unused]] const Space& space, const Matrix& matrix) {
    if constexpr (is_probed<Product>)
      return {space, matrix};
    else
      return matrix;
  }

  /// Throws if an option is out of range.
  State first_state(const SolveOptions& options) const {
    const State first{Convergence::start<value_type>(name, Steps::matrices, options, all_rows_)};
    require_same(space_, name, "options", options.rtol, options.atol, options.max_iterations);
    return first;
  }

  auto program(const ConstStridedVector& b, const Vector& x, const StridedVector& kept) const {
    return sequence(method_.program(a_, m_, b, x, kept),
                    for_step("report", 1, AddToReport<Memory>{report_, unread_.cell()}));
  }

  /// The iterations need an x without gaps. If it has them, it and the spare vector change places
  /// for the length of the program.
  Recording record_solve(const ConstStridedVector& b, const StridedVector& x) const {
    return record_part(space_, Steps::label, [&, this] {
      if (x.stride(0) == 1)
        return run(space_, state_,
                   program(b,
                           ViewAccess::make<Vector>(ViewAccess::address(x), shape_of(x),
                                                    ViewAccess::owner(x)),
                           spare_));
      const ExchangeRow<Vector, StridedVector> swap{spare_, x};
      parallel_for(local_of(space_), "gather x", x.size(), swap);
      run(space_, state_, program(b, spare_, x));
      parallel_for(local_of(space_), "scatter x", x.size(), swap);
    });
  }

  Recording recording_for(const ConstStridedVector& b, const StridedVector& x) {
    if (monitored_) fail(name, {}, "a monitor cannot solve with the solver that it watches");
    check_vectors(name, a_.rows(), footprint_of(b), footprint_of(x));
    check_spacing(name, footprint_of(x));
    constexpr bool reusable = Steady<Product, Space> && Steady<Preconditioner, Space>;
    if (!reusable || Turn(space_.queue(), name, {}).recorder() != nullptr)
      return record_solve(b, x);
    const bool stale = !prepared_ || !same_place(prepared_->b, b) || !same_place(prepared_->x, x);
    if (over_ranks(space_, Max<int>{}, stale) != 0 || !prepared_)  // recording may be collective
      prepared_ = {borrowed(b), borrowed(x), record_solve(borrowed(b), borrowed(x))};
    return prepared_->solve;
  }

  template <class V>
  static V borrowed(const V& view) {
    return ViewAccess::make<V>(ViewAccess::address(view), shape_of(view), {});
  }
  template <class V>
  static bool same_place(const V& a, const V& b) {
    return ViewAccess::address(a) == ViewAccess::address(b) && a.stride(0) == b.stride(0);
  }

  /// `adjust()` may queue a change to the first State.
  void enqueue_after(const ConstStridedVector& b, const StridedVector& x,
                     const SolveOptions& options, FunctionRef<void()> adjust) {
    collectively(space_, [&, this] {
      State first = first_state(options);
      first.stop.mark_enqueued();
      unread_.watch(describe_unread);
      const Recording solve = recording_for(b, x);
      state_.set(first);
      adjust();
      solve.launch();
    });
  }

  void launch(const Recording& solve, const State& from) const {
    state_.set(from);
    solve.launch();
  }

  SolveResult solve_from(State s, const ConstStridedVector& b, const StridedVector& x,
                         const Monitor<SolveProgress>& monitor) {
    const Recording solve = recording_for(b, x);
    Watch watch(space_, name, monitor);
    if (!watch.active()) {
      launch(solve, s);
      return report_.get().last;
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
  Vector spare_;
  Scalar<State, Memory> state_;
  Scalar<SolveReport, Memory> report_;
  UnreadFailure<SolveResult, Memory> unread_;
  std::optional<Prepared> prepared_;
  bool monitored_ = false;
};

}  // namespace refrain::detail
