// What a swarm finds, on every backend and lowering.

#include "serial_swarm.hpp"

using rf::SwarmStatus, rf::Topology;
using test::Landscape, test::TeamLandscape, test::Terrain;

namespace {

/// A GPU fuses its multiplications and additions, and ten rounds amplify the difference.
template <class T>
constexpr double rounding = 1e4 * std::numeric_limits<T>::epsilon();

template <class T>
double largest_difference(const std::vector<T>& a, const std::vector<T>& b) {
  REQUIRE(a.size() == b.size());
  double largest = 0;
  for (std::size_t k = 0; k < a.size(); ++k)
    if (a[k] != b[k]) {
      const double difference = std::fabs(a[k] - b[k]) / (1 + std::fabs(b[k]));
      if (!(difference <= largest))
        largest = rf::detail::is_nan(difference) ? INFINITY : difference;
    }
  return largest;
}

/// Calls `check(result)` for a plain objective and for one that takes a team.
template <class Space, class T, class Check>
void run_both_ways(const Space& space, const rf::SwarmOptions<T>& options, Terrain terrain,
                   const Check& check) {
  rf::ParticleSwarm swarm(space, options);
  check(swarm.minimize(Landscape<T>{terrain}));
  check(swarm.minimize(TeamLandscape<T>{terrain}));
}

template <class Space, class T>
void check_against_serial(const Space& space, rf::SwarmOptions<T> options, Terrain terrain) {
  for (const Topology topology : {Topology::global, Topology::ring}) {
    INFO(options.particles, " x ", options.lower.size(), ", topology ", topology);
    options.topology = topology;
    test::SerialSwarm<T> serial(options, terrain);
    for (Index round = 0; round <= options.stop.max_iterations; ++round) serial.round();
    run_both_ways(space, options, terrain, [&](const rf::SwarmResult<T>& result) {
      CHECK(largest_difference(result.history, serial.history) <= rounding<T>);
      CHECK(largest_difference(result.position, serial.particles[serial.leader()].best) <=
            rounding<T>);
      CHECK(result.failed_evaluations == serial.failures);
      CHECK(result.iterations == options.stop.max_iterations);
      CHECK(result.evaluations == options.particles * (options.stop.max_iterations + 1));
    });
  }
}

}  // namespace

TEST_CASE_TEMPLATE("a short run matches a serial swarm", Space, ALL_SPACES) {
  const auto space = test::each_variant<Space>();
  for (const auto& [particles, dimensions] : {std::pair{1, 1}, {2, 3}, {33, 1}, {37, 5}, {9, 70}}) {
    check_against_serial(space, test::swarm_options(particles, dimensions, 10), Terrain::holed);
    check_against_serial(space, test::swarm_options<float>(particles, dimensions, 10),
                         Terrain::holed);
  }
}

TEST_CASE_TEMPLATE("a swarm that fills a GPU matches a serial one", Space, ALL_SPACES) {
  const auto space = test::each_variant<Space>();
  for (const auto& [particles, dimensions] :
       {std::pair{701, 5}, {1025, 33}, {20'011, 9}, {150'001, 1}})
    check_against_serial(space, test::swarm_options(particles, dimensions, 3), Terrain::holed);
}

TEST_CASE_TEMPLATE("weights, lanes and a guess act as in a serial swarm", Space, ALL_SPACES) {
  const auto space = test::each_variant<Space>();
  rf::SwarmOptions options = test::swarm_options(19, 3, 10);
  options.guess = {0.31, 0.5, -1};
  options.inertia = 0.4, options.cognitive = 0.7, options.social = 2.1, options.max_velocity = 0.1;
  for (const int lanes : {1, 3, 1024}) {
    options.lanes = lanes;
    check_against_serial(space, options, Terrain::needle);
  }
}

TEST_CASE_TEMPLATE("every particle follows the serial one, round by round", Space, ALL_SPACES) {
  const auto space = test::each_variant<Space>();
  for (const Topology topology : {Topology::global, Topology::ring}) {
    rf::SwarmOptions options = test::swarm_options(37, 5, 10);
    options.topology = topology;
    rf::ParticleSwarm swarm(space, options);
    test::SerialSwarm serial(options, Terrain::holed);
    for (int round = 0; round <= 10; ++round) {
      serial.round();
      const auto asked = swarm.ask();
      double largest = 0;
      for (int i = 0; i < 37; ++i)
        largest = std::max(
            largest, largest_difference({&asked(i, 0), &asked(i, 0) + 5}, serial.particles[i].x));
      CHECK(largest <= (round == 0 ? 0 : rounding<double>));
      const rf::SwarmProgress progress = test::ask_and_tell(swarm, Terrain::holed);
      CHECK(progress.status == (round < 10 ? SwarmStatus::running : SwarmStatus::iteration_limit));
      CHECK(progress.failed_evaluations == serial.failures);
    }
    CHECK(largest_difference(swarm.result().history, serial.history) <= rounding<double>);
  }
}

TEST_CASE_TEMPLATE("the value is the objective's at the position, and never worsens", Space,
                   ALL_SPACES) {
  const auto space = test::each_variant<Space>();
  for (const Index iterations : {0, 1, 5, 17, 200}) {
    run_both_ways(space, test::swarm_options(30, 4, iterations), Terrain::bowl,
                  [&](const rf::SwarmResult<>& result) {
                    CHECK(result.status == SwarmStatus::iteration_limit);
                    CHECK(result.iterations == iterations);
                    const double value = test::value_at(Terrain::bowl, result.position);
                    CHECK(std::fabs(result.value - value) <= 1e-15 * value);  // the sum's order
                    CHECK(std::ssize(result.history) == iterations + 1);
                    CHECK(result.history.back() == result.value);
                    CHECK(std::ranges::is_sorted(result.history, std::greater{}));
                    CHECK((iterations < 200 || result.value < 1e-10));
                  });
  }
}

TEST_CASE_TEMPLATE("on a constant objective the first draw of particle 0 wins", Space, ALL_SPACES) {
  const auto space = test::each_variant<Space>();
  for (const Index particles : {1, 65, 3001}) {
    const rf::SwarmOptions options = test::swarm_options(particles, 3, 4);
    test::SerialSwarm serial(options, Terrain::flat);
    serial.round();
    run_both_ways(space, options, Terrain::flat, [&](const rf::SwarmResult<>& result) {
      CHECK(result.status == SwarmStatus::iteration_limit);
      CHECK(result.value == 7);
      CHECK(result.position == serial.particles.front().x);
    });
  }
}

TEST_CASE_TEMPLATE("the result is never worse than the guess", Space, ALL_SPACES) {
  const auto space = test::each_variant<Space>();
  for (const Index iterations : {0, 30}) {
    rf::SwarmOptions options = test::swarm_options(10, 6, iterations);
    options.guess.assign(6, 0.3);
    run_both_ways(space, options, Terrain::bowl, [&](const rf::SwarmResult<>& result) {
      CHECK(result.value == 0);
      CHECK(result.position == options.guess);
    });
  }
}

TEST_CASE_TEMPLATE("a value that is not finite never wins, and is counted", Space, ALL_SPACES) {
  const auto space = test::each_variant<Space>();
  rf::SwarmOptions options = test::swarm_options(3, 2, 400);
  for (const Topology topology : {Topology::global, Topology::ring}) {
    options.topology = topology;
    run_both_ways(space, options, Terrain::needle, [&](const rf::SwarmResult<>& result) {
      CHECK(!rf::detail::is_finite(result.history.front()));  // it had to search for a finite value
      CHECK(result.status == SwarmStatus::iteration_limit);
      CHECK(result.value >= 0);
      CHECK(result.value < 1e-3);
      CHECK(result.failed_evaluations > 3);
    });
    run_both_ways(space, options, Terrain::failing, [&](const rf::SwarmResult<>& result) {
      CHECK(result.status == SwarmStatus::no_finite_value);
      CHECK(result.value == INFINITY);
      CHECK(result.failed_evaluations == result.evaluations);
      CHECK(std::fabs(result.position[0]) <= 1);
    });
  }
}

TEST_CASE_TEMPLATE("nothing is evaluated outside the box, whatever the weights", Space,
                   ALL_SPACES) {
  const auto space = test::each_variant<Space>();
  rf::SwarmOptions options = test::swarm_options(16, 4, 2000);
  options.lower[1] = options.upper[1] = 0.25;
  options.inertia = 2;
  const auto stays_inside = [](const rf::SwarmResult<>& result) {
    CHECK(result.value >= 0);
    CHECK(result.failed_evaluations == 0);
    CHECK(result.position[1] == 0.25);
  };
  run_both_ways(space, options, Terrain::fenced, stays_inside);
  options.stop.max_iterations = 50;
  options.inertia = options.cognitive = options.social = 1.7e308;  // infinities of both signs meet
  run_both_ways(space, options, Terrain::fenced, stays_inside);
}

TEST_CASE_TEMPLATE("a lambda may capture data, and share it among a team", Space, ALL_SPACES) {
  const auto space = test::each_variant<Space>();
  std::vector<double> line(100);
  for (int k = 0; k < 100; ++k) line[k] = 2 - 0.5 * k / 100;
  const auto y = test::upload(space, line);
  using Team = typename Space::Team;
  const auto misfit = REFRAIN_LAMBDA(const Team& team, const rf::Position<double>& x) {
    return team.reduce(y.size(), rf::Sum<double>{}, [&](Index k, double& squares) {
      const double error = x[0] + x[1] * static_cast<double>(k) / 100 - y(k);
      squares += error * error;
    });
  };
  rf::ParticleSwarm swarm(space, {.lower = {-5, -5},
                                  .upper = {5, 5},
                                  .particles = 20,
                                  .stop = {.target = 1e-12},
                                  .lanes = 32});
  const rf::SwarmResult best = swarm.minimize(misfit);
  CHECK(best.status == SwarmStatus::target_reached);
  CHECK(best.position[0] == doctest::Approx(2).epsilon(1e-5));
  CHECK(best.position[1] == doctest::Approx(-0.5).epsilon(1e-5));
  CHECK(best.history.empty());
}
