#pragma once

// The two mini-applications in plain Kokkos. They share the examples' physics and data layout, and
// allocate nothing once they have run. The host drives the loops, with one wait in each step.

#include <Kokkos_Core.hpp>

#include "../../examples/block_hydro.hpp"
#include "../../examples/molecular_dynamics.hpp"

template <>
struct Kokkos::reduction_identity<example::md::Pull> {
  KOKKOS_FUNCTION static example::md::Pull sum() { return {}; }
};

namespace refrain::perf::in_kokkos {

namespace md = example::md;
namespace hydro = example::hydro;

/// Its hint spares a large functor the wait for constant memory.
inline auto indices(std::size_t count) {
  return Kokkos::Experimental::require(
      Kokkos::RangePolicy<Kokkos::IndexType<int>>(0, static_cast<int>(count)),
      Kokkos::Experimental::WorkItemProperty::HintLightWeight);
}

using Member = Kokkos::TeamPolicy<>::member_type;

/// A host's team is one thread.
inline auto teams(int count, int threads, int lanes) {
  constexpr bool on_host =
      std::same_as<Kokkos::DefaultExecutionSpace::memory_space, Kokkos::HostSpace>;
  return Kokkos::Experimental::require(
      Kokkos::TeamPolicy<>(count, on_host ? 1 : threads, on_host ? 1 : lanes),
      Kokkos::Experimental::WorkItemProperty::HintLightWeight);
}

using Triples = Kokkos::View<double* [3], Kokkos::LayoutRight>;

struct Atoms {
  Atoms(int lattice, std::size_t n)
      : unit_cells(lattice),
        cube(lattice),
        x("x", n),
        v("v", n),
        listed("listed", n),
        sorted_v("sorted v", n),
        cell("cell", n),
        place("place", n),
        count("count", n),
        first("first", cube.cells * cube.cells * cube.cells + 1),
        neighbours("neighbours", n, 16) {}

  int unit_cells;
  md::Cube cube;
  Triples x, v, listed, sorted_v;
  Kokkos::View<int*> cell, place, count, first;
  Kokkos::View<int**, Kokkos::LayoutRight> neighbours;
};

/// It sorts by counting, which is faster than Kokkos's `sort_by_key`.
inline void sort_into_cells(const Atoms& atoms) {
  const auto cube = atoms.cube;
  const auto x = atoms.x, v = atoms.v, listed = atoms.listed, sorted_v = atoms.sorted_v;
  const auto cell = atoms.cell, place = atoms.place, first = atoms.first;
  Kokkos::deep_copy(Kokkos::DefaultExecutionSpace(), first, 0);
  Kokkos::parallel_for(
      indices(cell.size()), KOKKOS_LAMBDA(int i) {
        cell(i) = cube.cell_of(md::row(x, i));
        place(i) = Kokkos::atomic_fetch_add(&first(cell(i)), 1);
      });
  Kokkos::parallel_scan(
      indices(first.size()), KOKKOS_LAMBDA(int c, int& before, bool final) {
        const int own = first(c);
        if (final) first(c) = before;
        before += own;
      });
  Kokkos::parallel_for(
      indices(cell.size()), KOKKOS_LAMBDA(int i) {
        const int to = first(cell(i)) + place(i);
        for (int k = 0; k < 3; ++k)
          listed(to, k) = cube.wrapped(x(i, k)), sorted_v(to, k) = v(i, k);
      });
}

/// Gives the length of the longest list.
inline int list_neighbours(const Atoms& atoms) {
  const auto cube = atoms.cube;
  const auto x = atoms.x, v = atoms.v, listed = atoms.listed, sorted_v = atoms.sorted_v;
  const auto first = atoms.first, count = atoms.count;
  const auto neighbours = atoms.neighbours;
  const int room = neighbours.extent_int(1), n = count.extent_int(0);
  const md::Sharing sharing(n);
  const auto list = KOKKOS_LAMBDA(const Member& team, int& longest) {
    const int begin = team.league_rank() * sharing.atoms_a_team;
    Kokkos::parallel_for(
        Kokkos::TeamThreadRange(team, begin, std::min(begin + sharing.atoms_a_team, n)),
        [&](int i) {
          const md::Triple own = md::row(listed, i);
          const int home = cube.cell_of(own);
          Kokkos::parallel_scan(
              Kokkos::ThreadVectorRange(team, 27), [&](int around, int& found, bool final) {
                const int c = cube.beside(home, around);
                for (int j = first(c), end = first(c + 1); j < end; ++j) {
                  if (j == i ||
                      md::squared(cube.between(own, md::row(listed, j))) >= md::reach * md::reach)
                    continue;
                  if (final && found < room) neighbours(i, found) = j;
                  ++found;
                }
                if (final && around == 26) count(i) = found;
              });
          Kokkos::single(Kokkos::PerThread(team), [] {});  // the lanes meet
          Kokkos::single(Kokkos::PerThread(team), [&] {
            for (int k = 0; k < 3; ++k) x(i, k) = own[k], v(i, k) = sorted_v(i, k);
            longest = std::max(longest, count(i));
          });
        });
  };
  int most = 0;
  Kokkos::parallel_reduce(teams(sharing.teams, sharing.atoms_a_team, sharing.lanes), list,
                          Kokkos::Max<int>(most));
  return most;
}

inline void rebuild(Atoms& atoms) {
  sort_into_cells(atoms);
  for (int longest = 0; (longest = list_neighbours(atoms)) > atoms.neighbours.extent_int(1);)
    Kokkos::realloc(atoms.neighbours, atoms.count.size(), longest * 9 / 8);
}

/// Says whether an atom has left its list's reach.
inline bool kick_and_drift(const Atoms& atoms, double kick) {
  const auto cube = atoms.cube;
  const auto x = atoms.x, v = atoms.v, listed = atoms.listed;
  const auto count = atoms.count;
  const auto neighbours = atoms.neighbours;
  const int atom_count = count.extent_int(0);
  const md::Sharing sharing(atom_count);
  const auto pull_and_kick = KOKKOS_LAMBDA(const Member& team) {
    const int begin = team.league_rank() * sharing.atoms_a_team;
    Kokkos::parallel_for(
        Kokkos::TeamThreadRange(team, begin, std::min(begin + sharing.atoms_a_team, atom_count)),
        [&](int i) {
          const md::Triple own = md::row(x, i);
          md::Pull all;
          Kokkos::parallel_reduce(
              Kokkos::ThreadVectorRange(team, count(i)),
              [&](int n, md::Pull& pull) {
                pull.add(cube.between(own, md::row(x, neighbours(i, n))));
              },
              all);
          Kokkos::single(Kokkos::PerThread(team), [&] {
            for (int k = 0; k < 3; ++k) v(i, k) += kick * all.force[k];
          });
        });
  };
  Kokkos::parallel_for(teams(sharing.teams, sharing.atoms_a_team, sharing.lanes), pull_and_kick);
  int too_far = 0;
  Kokkos::parallel_reduce(
      indices(count.size()),
      KOKKOS_LAMBDA(int i, int& any) {
        for (int k = 0; k < 3; ++k) x(i, k) += md::dt * v(i, k);
        any += !(md::squared(cube.between(md::row(x, i), md::row(listed, i))) <
                 md::skin * md::skin / 4);
      },
      too_far);
  return too_far > 0;
}

inline void melt(Atoms& atoms, double temperature, int steps) {
  const auto x = atoms.x, v = atoms.v;
  const int cells = atoms.unit_cells;
  const double side = atoms.cube.side;
  Kokkos::parallel_for(
      indices(x.extent(0)), KOKKOS_LAMBDA(int i) {
        for (int k = 0; k < 3; ++k)
          x(i, k) = md::site(i, k, cells, side), v(i, k) = md::thermal(i, k, temperature);
      });
  rebuild(atoms);
  for (int step = 0; step < steps; ++step)
    if (kick_and_drift(atoms, step == 0 ? md::dt / 2 : md::dt)) rebuild(atoms);
}

/// For each atom.
inline double potential_energy(const Atoms& atoms) {
  double total = 0;
  Kokkos::parallel_reduce(
      indices(atoms.count.size()),
      KOKKOS_LAMBDA(int i, double& sum) {
        for (int n = 0; n < atoms.count(i); ++n)
          sum += md::half_energy(
              atoms.cube.between(md::row(atoms.x, i), md::row(atoms.x, atoms.neighbours(i, n))));
      },
      total);
  return total / static_cast<double>(atoms.count.size());
}

using Field = Kokkos::View<double*****, Kokkos::LayoutRight>;
using Block =
    Kokkos::View<const double****, Kokkos::LayoutRight, Kokkos::MemoryTraits<Kokkos::Unmanaged>>;
using Table = Kokkos::View<Block* [3][3][3], Kokkos::LayoutRight>;

struct Flow {
  explicit Flow(hydro::Grid blocks)
      : grid(blocks),
        u(field(grid.side)),
        halfway(field(grid.side)),
        w(field(grid.side + 2 * hydro::ghosts)),
        around_u(table_of(u)),
        around_halfway(table_of(halfway)) {}

  Field field(int side) const { return Field("field", grid.count(), 5, side, side, side); }

  Table table_of(const Field& of) const {
    const Table table(Kokkos::ViewAllocateWithoutInitializing("table"), grid.count());
    const auto host = Kokkos::create_mirror(table);
    for (int b = 0; b < grid.count(); ++b)
      for (int place = 0; place < 27; ++place) {
        const int k = place / 9, j = place / 3 % 3, i = place % 3;
        host(b, k, j, i) = Block(of.data() + grid.beside(b, k - 1, j - 1, i - 1) * of.stride(0), 5,
                                 grid.side, grid.side, grid.side);
      }
    Kokkos::deep_copy(table, host);
    return table;
  }

  hydro::Grid grid;
  Field u, halfway, w;
  Table around_u, around_halfway;
};

/// Calls `body(b, k, j, i, rest...)` for a flat index, which beats Kokkos's MDRangePolicy.
template <class Body>
struct OverCells {
  using value_type = double;
  int side;
  Body body;

  template <class... Rest>
  KOKKOS_FUNCTION void operator()(int cell, Rest&... rest) const {
    const int row = cell / side, plane = row / side, b = plane / side;
    body(b, plane - b * side, row - plane * side, cell - row * side, rest...);
  }
};

struct FindPrimitives {
  hydro::Grid grid;
  Table around;
  Field w;

  KOKKOS_FUNCTION hydro::Gas operator()(int b, int k, int j, int i) const {
    const Block& block = around(b, grid.third(k), grid.third(j), grid.third(i));
    hydro::Gas gas{};
    for (int v = 0; v < 5; ++v) gas[v] = block(v, grid.within(k), grid.within(j), grid.within(i));
    gas = hydro::primitive(gas);
    if (!(gas[0] > 0 && gas[4] > 0)) Kokkos::abort("negative density or pressure");
    for (int v = 0; v < 5; ++v) w(b, v, k, j, i) = gas[v];
    return gas;
  }
  KOKKOS_FUNCTION void operator()(int b, int k, int j, int i, double& fastest) const {
    fastest = std::max(fastest, hydro::signal_speed((*this)(b, k, j, i)));
  }
};

template <bool corrector>
void advance(const Flow& flow, const Field& to, double rate) {
  const Field w = flow.w, from = flow.u;
  const int side = flow.grid.side;
  const auto planes = teams(flow.grid.count() * side, flow.grid.pencils_at_once(), side);
  Kokkos::parallel_for(
      planes, KOKKOS_LAMBDA(const Member& team) {
        const int b = team.league_rank() / side, k = team.league_rank() % side;
        Kokkos::parallel_for(Kokkos::TeamThreadRange(team, side), [&](int j) {
          Kokkos::parallel_for(Kokkos::ThreadVectorRange(team, side), [&](int i) {
            constexpr int g = hydro::ghosts;
            const hydro::Gas inflow = hydro::inflow_at<corrector>(w, b, k + g, j + g, i + g);
            for (int v = 0; v < 5; ++v) to(b, v, k, j, i) = from(b, v, k, j, i) + rate * inflow[v];
          });
        });
      });
}

/// Gives the steps that it took.
inline int carry_wave(const Flow& flow, double end) {
  const hydro::Grid grid = flow.grid;
  const Field u = flow.u;
  const auto set = KOKKOS_LAMBDA(int b, int k, int j, int i) {
    const hydro::Gas gas = hydro::conserved(grid.wave(b, k, j, i, 0));
    for (int v = 0; v < 5; ++v) u(b, v, k, j, i) = gas[v];
  };
  Kokkos::parallel_for(indices(u.size() / 5), OverCells<decltype(set)>{grid.side, set});
  const auto padded = indices(flow.w.size() / 5);
  const OverCells<FindPrimitives> at_start{flow.w.extent_int(4), {grid, flow.around_u, flow.w}};
  const OverCells<FindPrimitives> at_half{flow.w.extent_int(4),
                                          {grid, flow.around_halfway, flow.w}};
  hydro::Clock clock{.end = end};
  for (; end > clock.time; clock.end_step()) {
    double fastest = 0;
    Kokkos::parallel_reduce(padded, at_start, Kokkos::Max<double>(fastest));
    clock.choose_step(grid.dx(), fastest);
    advance<false>(flow, flow.halfway, clock.dt / 2 / grid.dx());
    Kokkos::parallel_for(padded, at_half);
    advance<true>(flow, u, clock.dt / grid.dx());
  }
  Kokkos::fence();
  return clock.steps;
}

inline double mean_error(const Flow& flow, double time) {
  const hydro::Grid grid = flow.grid;
  const Field u = flow.u;
  const auto add = KOKKOS_LAMBDA(int b, int k, int j, int i, double& sum) {
    sum += std::fabs(u(b, 0, k, j, i) - grid.wave(b, k, j, i, time)[0]);
  };
  double total = 0;
  Kokkos::parallel_reduce(indices(u.size() / 5), OverCells<decltype(add)>{grid.side, add},
                          Kokkos::Sum<double>(total));
  return total * grid.dx() * grid.dx() * grid.dx();
}

}  // namespace refrain::perf::in_kokkos
