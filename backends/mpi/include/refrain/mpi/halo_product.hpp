#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include <refrain/algorithms/sparse/detail/spmv.hpp>
#include <refrain/mpi/exchange.hpp>
#include <refrain/mpi/lowering.hpp>

namespace refrain::detail::mpi {

// The halo of a rank's rows: the entries of a vector that they read and other ranks hold.
//
// A rank's columns are renumbered in their order. Its own are 0 to rows - 1, the halo's entries of
// lower ranks are negative, and those of higher ranks follow its own. A band thus stays a band.

inline constexpr std::string_view matrix_name = "DistributedMatrix";

struct Halo {
  Index first_row = 0, all_rows = 0;
  /// The halo's entries, and how many of them are from lower ranks.
  int size = 0, below = 0;
  /// The rows whose entries the neighbours read, in the order of the routes' sends.
  std::vector<int> sent_rows;
  Routes routes;
  /// Each entry's new column.
  std::vector<int> columns;
};

/// Finds the ranks that own the halo's columns, and tells each which it must send. It is
/// collective, and throws if rows are malformed.
Halo plan_halo(Ranks& ranks, std::span<const Index> offsets, std::span<const Index> columns,
               Index values);

/// The rows that wait for the halo: those that read it, and those longer than `longest`.
struct Boundary {
  std::vector<int> rows;
  /// For each row, whether it is one of them.
  std::vector<std::uint8_t> marks;
};
Boundary find_boundary(std::span<const Index> offsets, std::span<const int> columns, Index longest);

/// Throws unless a matrix is used among the ranks that it was made on.
void check_same_ranks(Ranks& made_on, Ranks& used_on);

// A DistributedMatrix in a solver. The step over its rows is cut in two: the interior rows run
// while the halo travels, and the boundary rows once it has come.

/// What kernels know of a Halo and its Boundary.
template <class Memory>
struct HaloIndices {
  View<const int*, Memory> sent_rows, boundary_rows;
  View<const std::uint8_t*, Memory> on_boundary;
  int halo_size = 0, below = 0;
};

/// The entries of a vector that have come from other ranks.
template <class T, class Memory>
struct Ghosts {
  View<T*, Memory> values;
  Index rows, below;

  /// The function of the column that is `own` between them.
  template <class Vector>
  REFRAIN_FUNCTION auto around(const Vector& own) const {
    return [this, own](Index j) -> T {
      return j < 0 ? values(below + j) : j < rows ? T(own(j)) : values(below + j - rows);
    };
  }
};

/// The input of a product with its ghosts, as a formula.
template <class In, class T, class Memory>
struct WithGhosts {
  In in;
  Ghosts<T, Memory> ghosts;

  template <class State>
  REFRAIN_FUNCTION auto entries(const State& state) const {
    return ghosts.around(entries_of(in, state));
  }
};

/// Gathers the entries that the neighbours read.
template <class In, class T, class Memory>
struct PackHalo {
  static constexpr Cost cost = Cost::light;
  In in;
  View<const int*, Memory> rows;
  View<T*, Memory> send_buffer;

  template <class State>
  REFRAIN_FUNCTION void operator()(Index k, const State& state) const {
    send_buffer(k) = entries_of(in, state)(rows(k));
  }
};

/// These make a body over all rows into one over some.
template <class Body, class Memory>
struct InteriorRows {
  static constexpr Cost cost = cost_of<Body>;
  Body body;
  View<const std::uint8_t*, Memory> on_boundary;

  template <class Team, class State, class... Total>
  REFRAIN_FUNCTION void operator()(const Team& team, const State& state, Total&... sum) const {
    if (on_boundary(team.index()) == 0) body(team, state, sum...);
  }
};
template <class Body, class Memory>
struct ListedRows {
  static constexpr Cost cost = cost_of<Body>;
  Body body;
  View<const int*, Memory> list;

  template <class Team, class State, class... Total>
  REFRAIN_FUNCTION void operator()(const Team& team, const State& state, Total&... sum) const {
    body(detail_moved_to(team, list(team.index())), state, sum...);
  }
};

template <class T, class Memory>
class HaloProduct {
 public:
  using value_type = T;
  static constexpr bool detail_lays_out_steps = true, detail_orders_rows = true;

  template <class Space>
  HaloProduct(const Space& space, const sparse::Product<T, Memory>& own,
              const HaloIndices<Memory>& indices, const Routes& routes)
      : own_(own),
        indices_(indices),
        send_buffer_(space, "halo sent", indices.sent_rows.size()),
        ghosts_{{space, "halo received", indices.halo_size}, own.rows(), indices.below},
        exchange_(new Exchange(space.detail_shared_ranks(), {space.queue(), send_buffer_},
                               {space.queue(), ghosts_.values}, routes)) {}

  Index rows() const { return own_.rows(); }
  Index detail_scattered_entries() const { return own_.detail_scattered_entries(); }
  int lanes() const { return own_.lanes(); }

  template <class In, class Rows>
  auto product_steps(const In& in, const Rows& rows) const {
    return sequence(exchange_behind(in, interior(rows(own_))),
                    own_.product_steps(with_ghosts(in),
                                       [&, this](const auto&) { return boundary(rows(*this)); }));
  }
  template <class Team, class Vector>
  REFRAIN_FUNCTION T times(const Team& team, Index i, const Vector& v) const {
    return own_.times(team, i, ghosts_.around(by_reference(v)));
  }

  template <class In, class Rows>
  auto residual_steps(const In& x, const Rows& rows) const {
    return sequence(exchange_behind(x, interior(rows(own_))),
                    own_.residual_steps(with_ghosts(x),
                                        [&, this](const auto&) { return boundary(rows(*this)); }));
  }
  template <class Team, class Vector>
  REFRAIN_FUNCTION Rounded detail_residual(const Team& team, Index i, T b, const Vector& v) const {
    return own_.detail_residual(team, i, b, ghosts_.around(by_reference(v)));
  }
  template <class Team>
  REFRAIN_FUNCTION RowSize detail_row_size(const Team& team, Index i) const {
    return own_.detail_row_size(team, i);
  }

 private:
  template <class Vector>
  REFRAIN_FUNCTION static auto by_reference(const Vector& v) {
    return [&v](Index j) { return v(j); };
  }

  template <class In>
  WithGhosts<In, T, Memory> with_ghosts(const In& in) const {
    return {in, ghosts_};
  }

  /// Exchanges the halo of `in` while a step runs.
  template <class In, class Step>
  auto exchange_behind(const In& in, const Step& meanwhile) const {
    return sequence(
        for_step("pack halo", send_buffer_.size(),
                 PackHalo<In, T, Memory>{in, indices_.sent_rows, send_buffer_}),
        message_step("send halo", [owner = exchange_](const auto&) { exchange(owner).start(); }),
        meanwhile,
        message_step("await halo", [owner = exchange_](const auto&) { exchange(owner).finish(); }));
  }

  static const Exchange& exchange(const Owner& owner) {
    return static_cast<const Exchange&>(*owner.get());
  }

  template <class Step>
  auto interior(const Step& all) const {
    const RowTeams teams{indices_.boundary_rows.size() < rows() ? rows() : 0, lanes()};
    const InteriorRows<decltype(all.body), Memory> body{all.body, indices_.on_boundary};
    if constexpr (requires { all.update; })
      return reduce_step(all.label.text(), teams, all.reducer, body, FirstPart{});
    else
      return for_step(all.label.text(), teams, body);
  }

  template <class Step>
  auto boundary(const Step& all) const {
    const RowTeams teams{indices_.boundary_rows.size(), lanes()};
    const ListedRows<decltype(all.body), Memory> body{all.body, indices_.boundary_rows};
    if constexpr (requires { all.update; })
      return reduce_step(all.label.text(), teams, all.reducer, body,
                         SecondPart<decltype(all.update)>{all.update});
    else
      return for_step(all.label.text(), teams, body);
  }

  sparse::Product<T, Memory> own_;
  HaloIndices<Memory> indices_;
  View<T*, Memory> send_buffer_;
  Ghosts<T, Memory> ghosts_;
  Owner exchange_;
};

struct NoState {};

/// `out = A in`, as a program of its own.
template <class Space, class A, class In, class Out>
void multiply_alone(const Space& space, std::string_view label, const A& a, const In& in,
                    const Out& out) {
  using Local = std::remove_cvref_t<decltype(space.local())>;
  const auto step = [&](const auto& policy, const auto& body) {
    return for_step(label, policy, body);
  };
  drive(HostRunner<Local, NoState>{space.local(), nullptr, {}}, space.detail_ranks(),
        product_steps<Space>(a, in, StoreProduct<In, Out>{in, out}, step));
}

}  // namespace refrain::detail::mpi
