#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include "support.hpp"

namespace test {

enum class Terrain : std::uint8_t {
  /// A bowl whose least value is 0, where every coordinate is 0.3.
  bowl,
  flat,
  /// The bowl, but NaN, +infinity or -infinity where x_0 is below 0.
  holed,
  /// The bowl within 0.02 of its bottom in x_0, and failing elsewhere.
  needle,
  failing,
  /// The bowl, but -1 outside the box of `swarm_options`, or if x_1 is not 0.25.
  fenced,
};

/// Every objective of the tests, so that a swarm is compiled once for all.
template <class T>
struct Landscape {
  Terrain terrain = Terrain::bowl;

  REFRAIN_FUNCTION T operator()(const rf::Position<T>& x) const {
    T sum = 0;
    for (int d = 0; d < x.size(); ++d) sum += term(x, d);
    return shape(x, sum);
  }

  REFRAIN_FUNCTION static T term(const rf::Position<T>& x, int d) {
    return T(1 + d % 3) * (x[d] - T(0.3)) * (x(d) - T(0.3));
  }

  REFRAIN_FUNCTION T shape(const rf::Position<T>& x, T bowl) const {
    const T infinity = rf::Min<T>::identity();
    const T failure = x[0] < T(-0.6) ? -infinity : x[0] < T(-0.3) ? infinity : T(NAN);
    switch (terrain) {
      case Terrain::flat: return 7;
      case Terrain::holed: return x[0] < 0 ? failure : bowl;
      case Terrain::needle: return std::fabs(x[0] - T(0.3)) < T(0.02) ? bowl : failure;
      case Terrain::failing: return failure;
      case Terrain::fenced:
        for (int d = 0; d < x.size(); ++d)
          if (!(x[d] >= -1 && x[d] <= T(1 + d % 4))) return -1;
        return x[1] == T(0.25) ? bowl : -1;
      default: return bowl;
    }
  }
};

/// The same, shared among a team. A lane reads coordinates that others moved.
template <class T>
struct TeamLandscape {
  Terrain terrain = Terrain::bowl;

  template <class Team>
  REFRAIN_FUNCTION T operator()(const Team& team, const rf::Position<T>& x) const {
    const T bowl = team.reduce(x.size(), rf::Sum<T>{}, [&](int d, T& sum) {
      sum += Landscape<T>::term(x, x.size() - 1 - d);
    });
    return Landscape<T>{terrain}.shape(x, bowl);
  }
};

template <class T>
T value_at(Terrain terrain, const std::vector<T>& x) {
  return Landscape<T>{terrain}({x.data(), static_cast<int>(x.size())});
}

/// A box whose dimensions differ in width, and a history.
template <class T = double>
rf::SwarmOptions<T> swarm_options(Index particles, int dimensions, Index iterations) {
  rf::SwarmOptions<T> options{.lower = std::vector<T>(dimensions, -1),
                              .upper = {},
                              .particles = particles,
                              .seed = 0x123456789,
                              .stop = {.max_iterations = iterations},
                              .history = true};
  for (int d = 0; d < dimensions; ++d) options.upper.push_back(T(1 + d % 4));
  return options;
}

template <class T>
void check_same(const rf::SwarmResult<T>& a, const rf::SwarmResult<T>& b) {
  CHECK(a.status == b.status);
  CHECK(a.value == b.value);
  CHECK(a.position == b.position);
  CHECK(a.iterations == b.iterations);
  CHECK(a.evaluations == b.evaluations);
  CHECK(a.failed_evaluations == b.failed_evaluations);
  CHECK(a.history == b.history);
}

/// One round through `ask` and `tell`.
template <class Swarm>
rf::SwarmProgress ask_and_tell(Swarm& swarm, Terrain terrain) {
  using T = typename Swarm::value_type;
  const auto positions = swarm.ask();
  std::vector<T> values(positions.extent(0));
  for (Index i = 0; i < positions.extent(0); ++i)
    values[i] = Landscape<T>{terrain}({&positions(i, 0), static_cast<int>(positions.extent(1))});
  return swarm.tell(values);
}

}  // namespace test
