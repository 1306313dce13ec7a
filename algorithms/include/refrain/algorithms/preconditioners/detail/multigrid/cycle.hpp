#pragma once

// A V-cycle with one sweep on either side. On each level, for the scaled b,
//
//   r = E b                  the residual of the first sweep, whose x is b
//   b' = R r                 which is (R E) b, so that a small level need not wait for r
//   x = b + r + Q x'         the correction and the second sweep
//
// Each is a product with a matrix, so the cycle is a table of steps of one type.

#include <vector>

#include <refrain/algorithms/linear/statements.hpp>
#include <refrain/algorithms/preconditioners/detail/multigrid/level.hpp>
#include <refrain/core/program/step_table.hpp>
#include <refrain/core/program/steps.hpp>

namespace refrain::detail::multigrid {

/// The vectors of one solver's cycle. It keeps their hierarchy alive.
template <class Memory>
struct Workspace final : Resource {
  explicit Workspace(const Owner& of) : Resource("multigrid vectors"), hierarchy(of) {}

  Owner hierarchy;
  std::vector<View<double*, Memory>> vectors;
};

/// One thread's part of the sum of `values[k] * x[column(k)]`. A GPU loads a batch of entries and
/// then x at their columns, so it pays the memory latency twice a batch. Longer batches, vector
/// loads and prefetches gained nothing on an H100.
template <class Memory, class T, class Column>
REFRAIN_FUNCTION double sum_in_batches(int begin, int end, Sharers lanes, const T* values,
                                       const double* x, const Column& column) {
  constexpr int batch = Memory::host_accessible ? 1 : 4;
  double sum = 0;
  REFRAIN_DETAIL_NO_UNROLL
  for (int k = begin + lanes.rank; k < end; k += batch * lanes.count) {
    const auto stored = [&](int u) { return u == 0 || k + u * lanes.count < end; };
    int js[batch];
    T factors[batch];
    double entries[batch];
    for (int u = 0; u < batch; ++u) js[u] = stored(u) ? column(k + u * lanes.count) : 0;
    for (int u = 0; u < batch; ++u) factors[u] = stored(u) ? values[k + u * lanes.count] : 0;
    for (int u = 0; u < batch; ++u) entries[u] = x[js[u]];
    for (int u = 0; u < batch; ++u)
      if (stored(u)) sum += factors[u] * entries[u];
  }
  return sum;
}

/// Computes scale (M x + b + r), where M, b, r and scale may each be null. It holds pointers
/// instead of Views, so that a table of them fits in a kernel's parameters.
template <class Memory>
struct Product {
  Owner workspace;
  const int *offsets = nullptr, *columns = nullptr;
  const float* values = nullptr;
  const double *x = nullptr, *b = nullptr, *r = nullptr, *scale = nullptr;

  /// `product()` gives row i of M x. The other loads come first, to overlap it.
  template <class Multiply>
  REFRAIN_FUNCTION double finish(int i, const Multiply& product) const {
    const double own = b != nullptr ? b[i] : 0, residual = r != nullptr ? r[i] : 0;
    const double factor = scale != nullptr ? scale[i] : 1;
    return factor * (product() + (own + residual));
  }

  /// A thread's share of row i of M x.
  REFRAIN_FUNCTION double share(int i, Sharers lanes) const {
    if (offsets == nullptr) return 0;
    return sum_in_batches<Memory>(offsets[i], offsets[i + 1], lanes, values, x,
                                  [this](int k) { return columns[k]; });
  }
};

/// A step of the cycle, which stores a Product in y. On the coarsest level M is the dense inverse.
template <class Memory>
struct CycleStep : Product<Memory> {
  static constexpr Cost cost = Cost::light;
  double* y = nullptr;
  const double* dense = nullptr;
  int size = 0, pitch = 0;

  REFRAIN_FUNCTION double any_share(int i, Sharers lanes) const {
    if (dense != nullptr)
      return sum_in_batches<Memory>(0, size, lanes, dense + Index{i} * pitch, this->x,
                                    [](int j) { return j; });
    return this->share(i, lanes);
  }

  template <class Team>
  REFRAIN_FUNCTION void operator()(const Team& team) const {
    const int i = static_cast<int>(team.index());
    const Sharers lanes{team.lane(), team.size()};
    const double value =
        this->finish(i, [&, this] { return team.reduce(Sum<double>{}, any_share(i, lanes)); });
    if (lanes.rank == 0) y[i] = value;
  }
};

/// The cycle's last Product, as an operator that needs no input.
template <class T, class Memory>
struct LastProduct : Product<Memory> {
  using value_type = T;
  SmallTeams teams{0, 1};

  Index rows() const { return teams.count; }
  int lanes() const { return teams.threads; }

  template <class Team, class Vector>
  REFRAIN_FUNCTION T times(const Team& team, Index row, const Vector&) const {
    const int i = static_cast<int>(row);
    return static_cast<T>(this->finish(i, [&, this] {
      return team.reduce(Sum<double>{}, this->share(i, {team.lane(), team.size()}));
    }));
  }
};

/// The finest level's right-hand side b, which is the preconditioner's input, scaled.
template <class Memory>
struct FinestRhs {
  View<double*, Memory> b, scale;
  REFRAIN_FUNCTION void enter(Index i, double entry) const { b(i) = scale(i) * entry; }
};

/// Stores b as a statement, which shares a step with those that compute the input.
template <class In, class Memory>
struct Enter : algebra::Effect<In> {
  static constexpr algebra::Uses uses = In::uses | algebra::Uses{.has_data = true};
  FinestRhs<Memory> rhs;

  template <class Row>
  REFRAIN_FUNCTION void run(Row& row) const {
    if (row.stores) rhs.enter(row.index, In{}.value(row));
  }
};

/// Stores b as the body of a `parallel_for`.
template <class T, class Memory>
struct EnterRow : FinestRhs<Memory> {
  View<const T*, Memory> in;
  REFRAIN_FUNCTION void operator()(Index i) const { this->enter(i, in(i)); }
};

/// A V-cycle with its own work vectors: the working copy of a Multigrid.
template <class T, class Memory>
class Cycle {
 public:
  using value_type = T;
  static constexpr bool detail_is_composite = true, is_steady = true;

  template <class Space>
  Cycle(const Space& space, const Owner& owner) {
    const auto& hierarchy = static_cast<const Hierarchy<Memory>&>(*owner.get());
    auto* const workspace = new Workspace<Memory>(owner);
    last_.workspace = Owner(workspace);
    const auto vector = [&](Index rows) {
      return ViewAccess::address(
          workspace->vectors.emplace_back(space, without_zeroing, "multigrid vector", rows));
    };
    const Level<Memory>& finest = hierarchy.levels.front();
    const double* b = vector(finest.rows());
    rhs_ = {workspace->vectors.front(), finest.scale};
    const Pending ascent = descend(hierarchy, 0, b, capacity_of(space), vector);
    if (hierarchy.levels.size() > 1) {
      last_ = {ascent.body, ascent.teams};
    } else {  // the last step must not gather from b, as it may be fused with the next store to b
      last_.b = add("solve", ascent, vector(finest.rows()));
      last_.teams = {finest.rows(), 1};
    }
  }

  Index rows() const { return last_.rows(); }

  template <class Z, class R, class Use>
  auto detail_expand(const Z& z, const R& r, const Use& use) const {
    return use(Enter<R, Memory>{{}, rhs_}, table_, z = last_ * r);
  }

  /// Queues the cycle as separate kernels, outside a program.
  template <class Space>
  void apply(const Space& space, const View<const T*, Memory>& in,
             const View<T*, Memory>& out) const {
    parallel_for(space, "enter the cycle", rows(), EnterRow<T, Memory>{rhs_, in});
    for (int k = 0; k < table_.size(); ++k)
      parallel_for(space, table_[k].label.text(), table_[k].domain, table_[k].body);
    apply_by_rows(space, "Multigrid", last_, in, out);
  }

 private:
  /// A step whose output vector is not yet chosen.
  struct Pending {
    CycleStep<Memory> body;
    SmallTeams teams;
  };

  Pending product(const Csr<float, Memory>& m, const double* x, Capacity capacity) const {
    CycleStep<Memory> body;
    body.workspace = last_.workspace;
    body.offsets = ViewAccess::address(m.offsets);
    body.columns = ViewAccess::address(m.columns);
    body.values = ViewAccess::address(m.values);
    body.x = x;
    return {body, {m.rows(), sparse::threads_per_row(m.rows(), m.entries(), capacity, 10)}};
  }

  const double* add(std::string_view label, Pending step, double* y, bool independent = false) {
    step.body.y = y;
    const auto made = for_step(label, step.teams, step.body);
    independent ? table_.add_independent(made) : table_.add(made);
    return y;
  }

  /// Adds the steps of level k and the coarser ones, except the last, which gives level k's x and
  /// is returned.
  template <class NewVector>
  Pending descend(const Hierarchy<Memory>& hierarchy, std::size_t k, const double* b,
                  Capacity capacity, const NewVector& vector) {
    const Level<Memory>& level = hierarchy.levels[k];
    Pending ascent = product(level.e, b, capacity);
    if (k + 1 < hierarchy.levels.size()) {
      const Level<Memory>& next = hierarchy.levels[k + 1];
      const bool shortcut = level.re.entries() > 0;
      const double* r = add("residual", ascent, vector(level.rows()));
      Pending descent = shortcut ? product(level.re, b, capacity) : product(level.r, r, capacity);
      descent.body.scale = ViewAccess::address(next.scale);
      const double* next_b = add("restrict", descent, vector(next.rows()), shortcut);
      const Pending below = descend(hierarchy, k + 1, next_b, capacity, vector);
      ascent = product(level.q, add("correct", below, vector(next.rows())), capacity);
      ascent.body.r = r;
    }
    ascent.body.scale = ViewAccess::address(level.scale);
    if (level.rows() > coarsest_rows) {
      ascent.body.b = b;
    } else {
      ascent.body.dense = ViewAccess::address(hierarchy.inverse);
      ascent.body.size = static_cast<int>(level.rows());
      ascent.body.pitch = static_cast<int>(hierarchy.inverse.extent(1));
      ascent.teams.threads =
          sparse::threads_per_row(level.rows(), hierarchy.inverse.size(), capacity);
    }
    return ascent;
  }

  FinestRhs<Memory> rhs_;
  StepTable<decltype(for_step("", SmallTeams(0, 1), CycleStep<Memory>{})), 3 * (most_levels - 1)>
      table_;
  LastProduct<T, Memory> last_;
};

}  // namespace refrain::detail::multigrid
