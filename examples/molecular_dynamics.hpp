#pragma once

// Lennard-Jones atoms in a periodic cube, in reduced units, by velocity Verlet. The atoms are
// sorted by cell, and each lists its neighbours from the cells around it. The lists serve until an
// atom has moved half their skin. All of that stays on the device, and the host comes in only to
// lengthen lists that have overflowed.

#include <algorithm>
#include <array>
#include <cmath>

#include <refrain/refrain.hpp>

namespace example::md {

namespace rf = refrain;
using rf::Index;

inline constexpr double density = 0.8442, cutoff = 2.5, skin = 0.3, reach = cutoff + skin,
                        dt = 0.005;
using Triple = std::array<double, 3>;

/// The cube, cut into cells that are as wide as a list's reach. It has at least three a side.
struct Cube {
  double side;
  int cells;

  /// For `unit_cells` of a face-centred lattice a side.
  explicit Cube(int unit_cells)
      : side(unit_cells * std::cbrt(4 / density)), cells(static_cast<int>(side / reach)) {}

  REFRAIN_FUNCTION double wrapped(double x) const { return x - side * std::floor(x / side); }
  REFRAIN_FUNCTION int slab_of(double x) const {
    return std::min(static_cast<int>(wrapped(x) / side * cells), cells - 1);
  }
  REFRAIN_FUNCTION int cell_of(const Triple& x) const {
    return (slab_of(x[0]) * cells + slab_of(x[1])) * cells + slab_of(x[2]);
  }
  /// Number k of the 27 cells around one.
  REFRAIN_FUNCTION int beside(int cell, int k) const {
    const auto moved = [this](int slab, int by) {
      return (slab % cells + by % 3 - 1 + cells) % cells;
    };
    return (moved(cell / cells / cells, k / 9) * cells + moved(cell / cells, k / 3)) * cells +
           moved(cell, k);
  }
  /// From the nearest image of `b` to `a`.
  REFRAIN_FUNCTION Triple between(const Triple& a, const Triple& b) const {
    Triple d{};
    for (int k = 0; k < 3; ++k) {
      d[k] = a[k] - b[k];
      d[k] += d[k] > side / 2 ? -side : d[k] < -side / 2 ? side : 0;
    }
    return d;
  }
};

REFRAIN_FUNCTION inline double squared(const Triple& d) {
  return d[0] * d[0] + d[1] * d[1] + d[2] * d[2];
}

template <class Rows>
REFRAIN_FUNCTION Triple row(const Rows& rows, Index i) {
  return {rows(i, 0), rows(i, 1), rows(i, 2)};
}

/// The force on an atom.
struct Pull {
  Triple force = {};

  REFRAIN_FUNCTION void add(const Triple& separation) {
    const double r2 = squared(separation);
    if (r2 >= cutoff * cutoff) return;
    const double inverse = 1 / r2, sixth = inverse * inverse * inverse;
    for (int k = 0; k < 3; ++k) force[k] += 48 * sixth * (sixth - 0.5) * inverse * separation[k];
  }
  REFRAIN_FUNCTION Pull& operator+=(const Pull& other) {
    for (int k = 0; k < 3; ++k) force[k] += other.force[k];
    return *this;
  }
  REFRAIN_FUNCTION friend Pull operator+(Pull a, const Pull& b) { return a += b; }
};

/// An atom's half of a pair's potential energy.
REFRAIN_FUNCTION inline double half_energy(const Triple& separation) {
  const double r2 = squared(separation), sixth = 1 / (r2 * r2 * r2);
  return r2 < cutoff * cutoff ? 2 * sixth * (sixth - 1) : 0;
}

/// A thread takes an atom. The fewer those are, the more lanes it needs to fill a GPU.
struct Sharing {
  int lanes, atoms_a_team = 128 / lanes, teams;

  explicit Sharing(int atoms)
      : lanes(atoms < 30'000 ? 16 : 4), teams((atoms + atoms_a_team - 1) / atoms_a_team) {}
};

/// Coordinate k of site i of the lattice, and of a velocity at this temperature.
REFRAIN_FUNCTION inline double site(Index i, int k, int unit_cells, double side) {
  const Index cell = i / 4 /
                     (k == 0   ? 1
                      : k == 1 ? unit_cells
                               : unit_cells * unit_cells) %
                     unit_cells;
  const double offset = i % 4 == 3 || i % 4 == k ? 0.25 : 0.75;
  return (static_cast<double>(cell) + offset) * side / unit_cells;
}
REFRAIN_FUNCTION inline double thermal(Index i, int k, double temperature) {
  return std::sqrt(temperature) * rf::Philox(2026)(i, k).normal();
}

struct Clock {
  int steps = 0, last_step = 0, rebuilds = 0;
  /// The length of the longest list, and whether they are out of date.
  int longest = 0;
  bool stale = true;
};

/// Between steps the positions are half a step ahead of the velocities.
template <class Memory>
struct Atoms {
  using Triples = rf::View<double* [3], rf::LayoutRight, Memory>;

  Cube cube;
  Sharing sharing;
  Triples x, v, x_when_listed, v_sorted;
  /// Each atom's cell, in rising order; where each came from; and where each cell's atoms begin.
  rf::View<int*, Memory> cell, origin, first;
  rf::View<int*, Memory> count;
  rf::View<int**, rf::LayoutRight, Memory> neighbours;

  template <class Space>
  Atoms(const Space& space, int unit_cells, int room)
      : cube(unit_cells), sharing(4 * unit_cells * unit_cells * unit_cells) {
    const Index n = Index{4} * unit_cells * unit_cells * unit_cells;
    for (Triples* triples : {&x, &v, &x_when_listed, &v_sorted})
      *triples = Triples(space, "triples", n);
    for (auto* numbers : {&cell, &origin, &count}) *numbers = {space, "numbers", n};
    first = {space, "first atoms", cube.cells * cube.cells * cube.cells + 1};
    neighbours = {space, rf::without_zeroing, "neighbours", n, room};
  }

  REFRAIN_FUNCTION Index size() const { return x.extent(0); }
  REFRAIN_FUNCTION bool holds(const Clock& clock) const {
    return clock.longest <= neighbours.extent(1);
  }

  /// Shares the atoms of a team among its threads.
  template <class Team, class Body>
  REFRAIN_FUNCTION void for_atoms(const Team& team, const Body& body) const {
    const int first_atom = static_cast<int>(team.index()) * sharing.atoms_a_team;
    team.for_each(first_atom, std::min(first_atom + sharing.atoms_a_team, static_cast<int>(size())),
                  body);
  }
  rf::Teams teams() const { return {sharing.teams, sharing.atoms_a_team, sharing.lanes}; }

  /// Shares the neighbours of atom i among a thread's lanes.
  template <class Team>
  REFRAIN_FUNCTION Pull pull_on(const Team& team, int i) const {
    const Triple own = row(x, i);
    return team.reduce(count(i), rf::Sum<Pull>{}, [&](int n, Pull& pull) {
      pull.add(cube.between(own, row(x, neighbours(i, n))));
    });
  }
};

template <class Memory>
struct PlaceOnLattice {
  Atoms<Memory> a;
  int unit_cells;
  double temperature;

  REFRAIN_FUNCTION void operator()(Index i, Index k) const {
    a.x(i, k) = site(i, static_cast<int>(k), unit_cells, a.cube.side);
    a.v(i, k) = thermal(i, static_cast<int>(k), temperature);
  }
};

template <class Memory>
struct FindCell {
  Atoms<Memory> a;

  REFRAIN_FUNCTION void operator()(Index i) const {
    REFRAIN_CHECK(squared(row(a.v, i)) * dt * dt < 1, "an atom is too fast for the time step");
    a.cell(i) = a.cube.cell_of(row(a.x, i));
    a.origin(i) = static_cast<int>(i);
  }
};

/// Fetches the atom that now comes i-th, and notes the cells that begin with it.
template <class Memory>
struct Reorder {
  Atoms<Memory> a;

  REFRAIN_FUNCTION void operator()(Index i) const {
    for (int k = 0; k < 3; ++k) {
      a.x_when_listed(i, k) = a.cube.wrapped(a.x(a.origin(i), k));
      a.v_sorted(i, k) = a.v(a.origin(i), k);
    }
    for (int c = i == 0 ? 0 : a.cell(i - 1) + 1; c <= a.cell(i); ++c)
      a.first(c) = static_cast<int>(i);
    if (i + 1 == a.size())
      for (int c = a.cell(i) + 1; c < a.first.size(); ++c) a.first(c) = static_cast<int>(i + 1);
  }
};

/// Each lane searches some of the cells around. A list that overflows is still counted to its end.
template <class Space>
struct ListNeighbours {
  Atoms<typename Space::Memory> a;

  REFRAIN_FUNCTION void operator()(const typename Space::Team& team, int& longest) const {
    a.for_atoms(team, [&](int i) {
      const Triple own = row(a.x_when_listed, i);
      const int length = team.scan(27, rf::Sum<int>{}, [&](int around, int& found, bool final) {
        const int c = a.cube.beside(a.cell(i), around);
        for (int j = a.first(c), end = a.first(c + 1); j < end; ++j) {
          if (j == i || squared(a.cube.between(own, row(a.x_when_listed, j))) >= reach * reach)
            continue;
          if (final && found < a.neighbours.extent(1)) a.neighbours(i, found) = j;
          ++found;
        }
      });
      team.single([&] {
        for (int k = 0; k < 3; ++k) a.x(i, k) = own[k], a.v(i, k) = a.v_sorted(i, k);
        a.count(i) = length;
      });
      longest = std::max(longest, length);
    });
  }
};

struct NoteLists {
  REFRAIN_FUNCTION void operator()(Clock& clock, int longest) const {
    clock.longest = longest;
    clock.stale = false;
    ++clock.rebuilds;
  }
};

/// The second half of one step's kick, and the first half of the next's.
template <class Space>
struct Kick {
  Atoms<typename Space::Memory> a;

  REFRAIN_FUNCTION void operator()(const typename Space::Team& team, const Clock& clock) const {
    a.for_atoms(team, [&](int i) {
      const Pull pull = a.pull_on(team, i);
      team.single([&] {
        for (int k = 0; k < 3; ++k) a.v(i, k) += (clock.steps == 0 ? dt / 2 : dt) * pull.force[k];
      });
    });
  }
};

template <class Memory>
struct Drift {
  Atoms<Memory> a;

  REFRAIN_FUNCTION void operator()(Index i, bool& too_far) const {
    for (int k = 0; k < 3; ++k) a.x(i, k) += dt * a.v(i, k);
    too_far = too_far ||
              !(squared(a.cube.between(row(a.x, i), row(a.x_when_listed, i))) < skin * skin / 4);
  }
};

struct EndStep {
  REFRAIN_FUNCTION void operator()(Clock& clock, bool too_far) const {
    clock.stale = too_far;
    ++clock.steps;
  }
};

struct Stale {
  REFRAIN_FUNCTION bool operator()(const Clock& clock) const { return clock.stale; }
};
struct CanStep {
  Index room;
  REFRAIN_FUNCTION bool operator()(const Clock& clock) const {
    return !clock.stale && clock.longest <= room && clock.steps < clock.last_step;
  }
};
struct HasWork {
  CanStep can_step;
  REFRAIN_FUNCTION bool operator()(const Clock& clock) const {
    return clock.stale || can_step(clock);
  }
};

template <class Memory>
struct AddEnergies {
  Atoms<Memory> a;
  bool kicked;

  REFRAIN_FUNCTION void operator()(Index i, double& kinetic, double& potential) const {
    Pull pull;
    for (int n = 0; n < a.count(i); ++n) {
      const Triple separation = a.cube.between(row(a.x, i), row(a.x, a.neighbours(i, n)));
      pull.add(separation);
      potential += half_energy(separation);
    }
    for (int k = 0; k < 3; ++k) {
      const double v = a.v(i, k) + (kicked ? dt / 2 * pull.force[k] : 0);
      kinetic += v * v / 2;
    }
  }
};

/// For each atom.
struct Energies {
  double kinetic = 0, potential = 0;
};

template <rf::ExecutionSpace Space>
class Simulation {
  using Memory = typename Space::Memory;

 public:
  /// A crystal of at least 6 unit cells a side, whose lists start with `room` for neighbours.
  Simulation(const Space& space, int unit_cells, int room = 16)
      : space_(space),
        unit_cells_(unit_cells),
        atoms_(space, unit_cells, room),
        clock_(space, "clock"),
        loop_(record_loop()) {}

  void start(double temperature) {
    rf::parallel_for(space_, "lattice", rf::MDRange(atoms_.size(), 3),
                     PlaceOnLattice<Memory>{atoms_, unit_cells_, temperature});
    now_ = {};
  }

  void advance(int steps) {
    now_.last_step += steps;
    while (true) {
      clock_.set(now_);
      loop_.launch();
      now_ = clock_.get();
      if (atoms_.holds(now_)) return;
      rf::realloc(space_, rf::without_zeroing, atoms_.neighbours, atoms_.size(),
                  now_.longest * 9 / 8);
      loop_ = record_loop();  // the old one has the old lists
      now_.stale = true;
    }
  }

  /// It needs the lists that `advance` leaves.
  Energies energies() const {
    Energies sum;
    rf::parallel_reduce(space_, "energies", atoms_.size(),
                        AddEnergies<Memory>{atoms_, now_.steps > 0}, sum.kinetic, sum.potential);
    const auto n = static_cast<double>(atoms_.size());
    return {sum.kinetic / n, sum.potential / n};
  }

  const Clock& clock() const { return now_; }
  Index room() const { return atoms_.neighbours.extent(1); }

 private:
  /// A sort ends fusion, so the steps between two sorts are a program of their own.
  rf::Recording record_loop() const {
    const Atoms<Memory>& a = atoms_;
    const CanStep can_step{room()};
    // clang-format off
    const rf::Recording sort = rf::record(space_, "sort", [&] { rf::sort_by_key(space_, a.cell, a.origin); });
    const rf::Recording steps = rf::record(space_, "steps", [&] {
      rf::run(space_, clock_, rf::repeat_while(can_step,
          rf::for_step("kick", a.teams(), Kick<Space>{a}),
          rf::reduce_step("drift", a.size(), rf::LOr{}, Drift<Memory>{a}, EndStep{})));
    });
    return rf::record(space_, "dynamics", [&] {
      rf::run(space_, clock_, rf::repeat_while(HasWork{can_step},
          rf::run_if(Stale{},
              rf::for_step("find cells", a.size(), FindCell<Memory>{a}),
              sort,
              rf::for_step("reorder", a.size(), Reorder<Memory>{a}),
              rf::reduce_step("list", a.teams(), rf::Max<int>{}, ListNeighbours<Space>{a}, NoteLists{})),
          steps));
    });
    // clang-format on
  }

  Space space_;
  int unit_cells_;
  Atoms<Memory> atoms_;
  rf::Scalar<Clock, Memory> clock_;
  Clock now_;
  rf::Recording loop_;
};

}  // namespace example::md
