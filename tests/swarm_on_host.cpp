// What needs no device, in a file that the host compiler builds whatever the default space is.

#include <functional>
#include <span>

#include "counting_space.hpp"
#include "swarm_support.hpp"

using rf::OpenMP, rf::SwarmStatus;
using test::Terrain, test::check_same;

namespace {

constexpr test::Landscape<double> bowl{Terrain::bowl}, holed{Terrain::holed};

double squares(std::span<const double> x) { return x[0] * x[0] + x[1] * x[1]; }

}  // namespace

TEST_CASE("a seed gives the same run on any number of threads, and driven from the host") {
  for (const rf::Topology topology : {rf::Topology::global, rf::Topology::ring}) {
    rf::SwarmOptions options = test::swarm_options(53, 7, 60);
    options.topology = topology;
    const rf::SwarmResult one = rf::ParticleSwarm(OpenMP({.threads = 1}), options).minimize(holed);
    for (const int threads : {0, 8, 100})
      check_same(rf::ParticleSwarm(OpenMP({.threads = threads}), options).minimize(holed), one);
    check_same(rf::ParticleSwarm(test::Counting{}, options).minimize(holed), one);
  }
}

TEST_CASE("even a small swarm gets every thread") {
  const std::string threads = std::to_string(std::min(8, std::stoi(OpenMP::available().reason)));
  const rf::ParticleSwarm swarm(OpenMP{}, test::swarm_options(8, 2, 1));
  CHECK(swarm.plan(bowl).reason.find("split " + threads + " way") != std::string::npos);
}

TEST_CASE("ask and tell give the run that minimize does, and mix with resume") {
  rf::ParticleSwarm swarm(OpenMP{}, test::swarm_options(15, 4, 30));
  while (test::ask_and_tell(swarm, Terrain::holed).status == SwarmStatus::running) {
  }
  const rf::SwarmResult told = swarm.result();
  check_same(swarm.minimize(holed), told);

  for (int round = 0; round < 5; ++round)
    CHECK(test::ask_and_tell(swarm, Terrain::holed).status == SwarmStatus::iteration_limit);
  check_same(swarm.resume(holed, {.max_iterations = 5}),
             rf::ParticleSwarm(OpenMP{}, test::swarm_options(15, 4, 40)).minimize(holed));
}

TEST_CASE("ask and tell out of turn are refused, and lose nothing") {
  rf::ParticleSwarm swarm(OpenMP{}, test::swarm_options(3, 2, 10));
  CHECK_ERROR(swarm.tell(std::vector{1.0, 2.0, 3.0}), "call ask before each tell");
  CHECK_ERROR(swarm.resume(bowl, {}), "nothing has been evaluated yet");
  test::ask_and_tell(swarm, Terrain::bowl);
  CHECK_ERROR(swarm.tell(std::vector{1.0, 2.0, 3.0}), "call ask before each tell");

  const rf::SwarmResult before = swarm.result();
  const double first = swarm.ask()(2, 1);
  CHECK(swarm.ask()(2, 1) == first);
  CHECK_ERROR(swarm.tell(std::vector{1.0, 2.0}), "each of the 3 particles, not 2");
  CHECK_ERROR(swarm.resume(bowl, {}), "call tell before resume");
  check_same(swarm.result(), before);

  test::ask_and_tell(swarm, Terrain::bowl);
  CHECK_ERROR(swarm.resume(bowl, {.max_iterations = -1}), "at least 0, not -1");
  const rf::SwarmResult resumed = swarm.resume(bowl, {.max_iterations = 9});
  check_same(swarm.minimize(bowl), resumed);

  swarm.ask();
  swarm.minimize(bowl);
  CHECK_ERROR(swarm.tell(std::vector{1.0, 2.0, 3.0}), "call ask before each tell");
}

TEST_CASE("an ask changes nothing in the result") {
  rf::ParticleSwarm swarm(OpenMP{}, test::swarm_options(5, 2, 20));
  swarm.minimize(bowl);
  for (int round = 0; round < 10; ++round) {
    const rf::SwarmResult before = swarm.result();
    swarm.ask();
    check_same(swarm.result(), before);
    test::ask_and_tell(swarm, Terrain::bowl);
  }
}

TEST_CASE("an optimum on a wall, or just off it, is found from every seed") {
  for (const double optimum : {0.0, 1e-4, 0.5, 9.99, 10.0}) {
    const auto distance = [&](const rf::Position<>& x) {
      double sum = 0;
      for (const double xd : x) sum += (xd - optimum) * (xd - optimum);
      return sum;
    };
    for (std::uint64_t seed = 0; seed < 5; ++seed) {
      rf::ParticleSwarm swarm(OpenMP({.threads = 1}), {.lower = std::vector(10, 0.0),
                                                       .upper = std::vector(10, 10.0),
                                                       .seed = seed,
                                                       .stop = {.target = 1e-12}});
      CHECK_MESSAGE(swarm.minimize(distance).status == SwarmStatus::target_reached, optimum);
    }
  }
}

TEST_CASE("a float swarm takes its target as a float") {
  const auto tenth = [](const rf::Position<float>&) { return 0.1F; };
  rf::ParticleSwarm<OpenMP, float> swarm({}, {.lower = {0}, .upper = {1}, .stop = {.target = 0.1}});
  CHECK(swarm.minimize(tenth).status == SwarmStatus::target_reached);
  CHECK(swarm.resume(tenth, {.target = 0.1}).iterations == 0);
  CHECK(swarm.resume(tenth, {.max_iterations = 2, .target = -1e300}).iterations == 2);
}

TEST_CASE("on the host any callable is an objective") {
  rf::ParticleSwarm swarm(OpenMP{}, {.lower = {-1, -1}, .upper = {1, 2}, .particles = 10});
  const rf::SwarmResult expected = swarm.minimize(squares);
  CHECK(expected.value == squares(expected.position));
  check_same(swarm.minimize(std::function(squares)), expected);
  check_same(swarm.minimize([](const auto& x) { return squares(x); }), expected);
  const auto owning = [scale = std::make_unique<double>(1)](rf::Position<> x) {
    return *scale * squares(x);
  };
  check_same(swarm.minimize(std::cref(owning)), expected);
}

TEST_CASE("an exception from a monitor keeps the run, and one from the objective ends it") {
  rf::ParticleSwarm swarm(OpenMP{}, test::swarm_options(9, 2, 20));
  const rf::SwarmResult whole = swarm.minimize(bowl);
  const auto stop = [](const rf::SwarmProgress&) -> bool { throw rf::Error("from the monitor"); };
  CHECK_ERROR(swarm.minimize(bowl, {.every = 5, .keep_going = stop}), "from the monitor");
  check_same(swarm.resume(bowl, {.max_iterations = 15}), whole);

  const auto fragile = [&](const rf::Position<>& x) {
    if (bowl(x) <= whole.value) throw rf::Error("from the objective");
    return bowl(x);
  };
  CHECK_ERROR(swarm.minimize(fragile), "from the objective");
  CHECK_ERROR(swarm.result(), "the objective threw");
  CHECK_ERROR(swarm.resume(bowl, {}), "the objective threw");
  CHECK(test::ask_and_tell(swarm, Terrain::bowl).value == whole.history.front());
  check_same(swarm.minimize(bowl), whole);

  const auto meddle = [&](const rf::SwarmProgress&) { return swarm.minimize(bowl).value > 0; };
  CHECK_ERROR(swarm.minimize(bowl, {.every = 5, .keep_going = meddle}), "may not run the swarm");
}

TEST_CASE("a history may be longer than its buffer") {
  const OpenMP space({.threads = 1});
  rf::ParticleSwarm swarm(space, test::swarm_options(2, 40, 10));
  swarm.minimize(bowl);
  std::vector<Index> looks;
  const auto look = [&](const rf::SwarmProgress& progress) {
    looks.push_back(progress.iterations);
    return true;
  };
  check_same(swarm.resume(bowl, {.max_iterations = 3990}, {.every = 1500, .keep_going = look}),
             rf::ParticleSwarm(space, test::swarm_options(2, 40, 4000)).minimize(bowl));
  CHECK(looks == std::vector<Index>{1510, 3010});
  CHECK_ERROR(rf::ParticleSwarm(space, test::swarm_options(2, 1, 1'000'001)).enqueue(bowl),
              "to keep a history, stop.max_iterations must be between 0 and 1000000, not 1000001");
}

TEST_CASE("a swarm holds three values a coordinate, a fourth for ask, and allocates none to run") {
  constexpr std::size_t particles = 1000, dimensions = 50, few = 6;
  const test::Counting space;
  rf::SwarmOptions options = test::swarm_options<float>(particles, dimensions, 3);
  options.history = false;
  rf::ParticleSwarm swarm(space, options);
  const std::size_t allocations = space.queue().allocations;
  swarm.minimize(test::Landscape<float>{});
  CHECK(space.queue().allocations == allocations);
  CHECK(space.queue().bytes_held <= sizeof(float) * particles * (3 * dimensions + few));
  test::ask_and_tell(swarm, Terrain::bowl);
  CHECK(space.queue().bytes_held <= sizeof(float) * particles * (4 * dimensions + few));
}

TEST_CASE("teams grow with the dimensions until the device is full") {
  const auto on_h100 = [](int particles, int dimensions, int lanes, bool team_objective) {
    const auto formation = rf::detail::swarm::choose_formation(
        {.lanes = 32, .threads = 132 * 1024}, particles, dimensions, lanes, team_objective);
    return std::pair(formation.lanes, formation.group);
  };
  CHECK(on_h100(256, 3, 0, true) == std::pair(4, 1));
  CHECK(on_h100(1024, 1000, 0, false) == std::pair(32, 1));
  CHECK(on_h100(65'536, 32, 0, true) == std::pair(8, 1));
  CHECK(on_h100(65'536, 32, 0, false) == std::pair(32, 16));
  CHECK(on_h100(2'000'000'000, 3, 0, false) == std::pair(4, 4));
  CHECK(on_h100(65'536, 2, 1000, true) == std::pair(32, 1));
}
