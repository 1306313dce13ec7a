// How a swarm's run stops, is watched, goes on and joins a graph, on every backend and lowering.

#include "swarm_support.hpp"

using rf::SwarmStatus;
using test::Terrain, test::check_same;

namespace {

constexpr test::Landscape<double> bowl{Terrain::bowl}, flat{Terrain::flat}, holed{Terrain::holed},
    failing{Terrain::failing};

template <class Space>
rf::SwarmResult<> run_until(const Space& space, const rf::SwarmStop& stop,
                            const test::Landscape<double>& objective) {
  rf::SwarmOptions options = test::swarm_options(12, 3, 0);
  options.stop = stop;
  return rf::ParticleSwarm(space, options).minimize(objective);
}

/// Copies what a swarm published, as a later kernel of the same graph would read it.
template <class Space>
struct ReadResult {
  test::Scalar<Space, rf::SwarmReport> report;
  test::Vector<Space, const double> position;
  test::Vector<Space, double> seen;

  REFRAIN_FUNCTION void operator()(Index d) const {
    seen(d) = d < position.size() ? position(d) : report().last.value;
  }
};

}  // namespace

TEST_CASE_TEMPLATE("a target stops a run at the first value that meets it", Space, ALL_SPACES) {
  const auto space = test::each_variant<Space>();
  const rf::SwarmResult result = run_until(space, {.target = 1e-6}, bowl);
  CHECK(result.status == SwarmStatus::target_reached);
  CHECK(result.value <= 1e-6);
  CHECK(result.history.at(result.iterations - 1) > 1e-6);
  CHECK(std::ranges::adjacent_find(result.history) !=
        result.history.end());  // it paused on the way

  CHECK(run_until(space, {.target = 7}, flat).iterations == 0);
  CHECK(run_until(space, {.max_iterations = 9, .target = 6}, flat).status ==
        SwarmStatus::iteration_limit);
  CHECK(run_until(space, {.max_iterations = 9, .target = 6}, holed).value >= 0);
  CHECK(run_until(space, {.max_iterations = result.iterations, .target = 1e-6}, bowl).status ==
        SwarmStatus::target_reached);
  CHECK(
      run_until(space, {.max_iterations = std::numeric_limits<Index>::max(), .target = 1e-6}, bowl)
          .iterations == result.iterations);
}

TEST_CASE_TEMPLATE("a run stalls only after a whole window without progress", Space, ALL_SPACES) {
  const auto space = test::each_variant<Space>();
  CHECK(run_until(space, {.max_iterations = 50}, flat).iterations == 50);
  for (const Index window : {1, 5, 20}) {
    const rf::SwarmResult result = run_until(space, {.stall_window = window}, flat);
    CHECK(result.status == SwarmStatus::stalled);
    CHECK(result.iterations == window);
  }

  const rf::SwarmResult result = run_until(space, {.stall_window = 4}, bowl);
  const std::vector<double>& best = result.history;
  CHECK(result.status == SwarmStatus::stalled);
  for (Index k = 4; k <= result.iterations; ++k)
    CHECK((best[k] == best[k - 4]) == (k == result.iterations));

  const rf::SwarmResult slow =
      run_until(space, {.stall_window = 25, .stall_tolerance = 1e-3}, bowl);
  CHECK(slow.status == SwarmStatus::stalled);
  CHECK(slow.history.at(slow.iterations - 25) - slow.value > 0);
  CHECK(slow.history.at(slow.iterations - 25) - slow.value <= 1e-3);
  CHECK(run_until(space, {.stall_window = 3}, failing).status == SwarmStatus::no_finite_value);
}

TEST_CASE_TEMPLATE("a run gives the same bits at once, watched, resumed and repeated", Space,
                   ALL_SPACES) {
  const auto space = test::each_variant<Space>();
  rf::SwarmOptions options = test::swarm_options(41, 5, 40);
  options.topology = rf::Topology::ring;
  rf::ParticleSwarm swarm(space, options);
  const rf::SwarmResult whole = swarm.minimize(holed);

  for (const Index every : {1, 7, 40}) {
    Index looks = 0;
    const auto look = [&](const rf::SwarmProgress& progress) {
      CHECK(progress.status == SwarmStatus::running);
      CHECK(progress.iterations == ++looks * every);
      CHECK(progress.value == whole.history.at(progress.iterations));
      CHECK(swarm.result().value == progress.value);
      return true;
    };
    check_same(swarm.minimize(holed, {.every = every, .keep_going = look}), whole);
    CHECK(looks == 39 / every);
  }

  swarm.minimize(failing);
  check_same(swarm.minimize(holed), whole);

  options.stop.max_iterations = 0;
  rf::ParticleSwarm in_parts(space, options);
  in_parts.enqueue(holed);
  for (const Index more : {1, 0, 22, 17}) in_parts.resume(holed, {.max_iterations = more});
  check_same(in_parts.result(), whole);

  options.seed ^= std::uint64_t{1} << 63;
  CHECK(rf::ParticleSwarm(space, options).minimize(holed).value != whole.history.front());
}

TEST_CASE_TEMPLATE("a monitor cancels a run, which keeps its best and can go on", Space,
                   ALL_SPACES) {
  const auto space = test::each_variant<Space>();
  rf::ParticleSwarm swarm(space, test::swarm_options(12, 3, 40));
  const rf::SwarmResult whole = swarm.minimize(bowl);
  const auto until_15 = [](const rf::SwarmProgress& progress) { return progress.iterations < 15; };
  const rf::SwarmResult part = swarm.minimize(bowl, {.every = 5, .keep_going = until_15});
  CHECK(part.status == SwarmStatus::cancelled);
  CHECK(part.history == std::vector(whole.history.begin(), whole.history.begin() + 16));
  CHECK(swarm.report().get().last.status == SwarmStatus::cancelled);
  check_same(swarm.result(), part);
  check_same(swarm.resume(bowl, {.max_iterations = 25}), whole);
}

TEST_CASE_TEMPLATE("a run goes on under new rules", Space, ALL_SPACES) {
  const auto space = test::each_variant<Space>();
  rf::ParticleSwarm swarm(space, test::swarm_options(12, 3, 2));
  swarm.minimize(bowl);
  const Index reached = swarm.resume(bowl, {.target = 1e-3}).iterations;
  CHECK(swarm.resume(bowl, {.target = 1e-3}).iterations == reached);
  check_same(swarm.resume(bowl, {.target = 1e-9}), run_until(space, {.target = 1e-9}, bowl));

  swarm.minimize(flat);
  CHECK(swarm.resume(flat, {.stall_window = 5}).iterations == 5);
  CHECK(swarm.resume(flat, {.stall_window = 5}).iterations == 10);
  CHECK(swarm.resume(flat, {.stall_window = 8}).iterations == 13);
  CHECK(swarm.resume(flat, {.max_iterations = 20}).iterations == 33);
  CHECK(swarm.resume(flat, {.stall_window = 4}).iterations == 37);

  swarm.minimize(bowl);
  swarm.resume(bowl, {.max_iterations = 58, .stall_window = 100, .stall_tolerance = 10});
  check_same(swarm.resume(bowl, {.max_iterations = 40, .stall_window = 70}),
             run_until(space, {.max_iterations = 100}, bowl));
}

TEST_CASE_TEMPLATE("a run that resumes with another objective reports that one's value", Space,
                   ALL_SPACES) {
  const auto space = test::each_variant<Space>();
  rf::ParticleSwarm swarm(space, test::swarm_options(12, 3, 30));
  const rf::SwarmResult before = swarm.minimize(bowl);
  const rf::SwarmResult now = swarm.resume(flat, {.max_iterations = 0, .target = 1e-3});
  CHECK(now.value == flat(rf::Position(now.position.data(), 3)));
  CHECK(now.status == SwarmStatus::iteration_limit);
  CHECK(now.history.back() == now.value);
  CHECK(now.evaluations == before.evaluations + 12);

  CHECK(swarm.resume(failing, {.max_iterations = 2}).status == SwarmStatus::no_finite_value);
  CHECK(swarm.resume(bowl, {.target = 1e-6}).status == SwarmStatus::target_reached);
}

TEST_CASE_TEMPLATE("an enqueued run that finds nothing cannot go unseen", Space, ALL_SPACES) {
  const auto space = test::each_variant<Space>();
  rf::ParticleSwarm swarm(space, test::swarm_options(12, 3, 3));
  swarm.enqueue(failing);
  CHECK(swarm.result().status == SwarmStatus::no_finite_value);
  swarm.enqueue(failing);
  CHECK_ERROR(space.fence(), "an enqueued run ended as no_finite_value");
  swarm.enqueue(failing);
  swarm.enqueue(bowl);
  CHECK_ERROR(swarm.result(), "an enqueued run ended as no_finite_value");
  CHECK(swarm.result().status == SwarmStatus::iteration_limit);

  swarm.enqueue(failing);
  CHECK(swarm.report().get().failures == 4);
  CHECK_NOTHROW(space.fence());
  swarm.enqueue(failing);
  CHECK_ERROR(space.fence(), "an enqueued run ended as no_finite_value");
  swarm.tolerate_failures();
  swarm.enqueue(failing);
  CHECK_NOTHROW(space.fence());
}

TEST_CASE_TEMPLATE("a recorded run restarts at each launch, and kernels read its result", Space,
                   ALL_SPACES) {
  const auto space = test::each_variant<Space>();
  const rf::SwarmOptions options = test::swarm_options(12, 3, 30);
  const rf::SwarmResult expected = rf::ParticleSwarm(space, options).minimize(holed);
  std::optional<rf::ParticleSwarm<Space>> owner(std::in_place, space, options);
  rf::ParticleSwarm<Space>& swarm = *owner;
  swarm.tolerate_failures();
  const ReadResult<Space> read{swarm.report(), swarm.best_position(), {space, "seen", 4}};
  const rf::Recording both = rf::record(space, "two runs", [&] {
    swarm.enqueue(failing);
    swarm.enqueue(holed);
    rf::parallel_for(space, "read", 4, read);
  });
  CHECK_ERROR(swarm.result(), "nothing has been evaluated yet");
  if constexpr (requires { space.compiler(); })
    if (space.queue().capabilities().conditional_nodes) CHECK_FALSE(both.plan().host_driven);

  both.launch();
  check_same(swarm.result(), expected);
  swarm.resume(holed, {.max_iterations = 5});
  both.launch();
  check_same(swarm.result(), expected);

  owner.reset();
  read.report.set({});
  rf::deep_copy(space, read.seen, 0.0);
  for (int launch = 0; launch < 3; ++launch) both.launch();
  std::vector<double> published = expected.position;
  published.push_back(expected.value);
  CHECK(test::download(space, read.seen) == published);
  CHECK(read.report.get().runs == 6);
  CHECK(read.report.get().failures == 3);
}

TEST_CASE_TEMPLATE("a swarm works under StaticGraph, and refuses to wait in a recording", Space,
                   ALL_SPACES) {
  const auto space = test::each_variant<Space>();
  rf::ParticleSwarm swarm(space, test::swarm_options(12, 3, 30));
  const rf::SwarmResult on_bowl = swarm.minimize(bowl), on_holed = swarm.minimize(holed);
  rf::StaticGraph graph(space);
  for (int call = 0; call < 4; ++call) {
    graph([&] { swarm.enqueue(call % 2 == 0 ? bowl : holed); });
    check_same(swarm.result(), call % 2 == 0 ? on_bowl : on_holed);
  }
  graph([&] { check_same(swarm.minimize(bowl), on_bowl); });

  CHECK_ERROR(rf::record(space, "r", [&] { swarm.minimize(bowl); }), "call enqueue");
  CHECK_ERROR(rf::record(space, "r", [&] { swarm.resume(bowl, {}); }), "waits in resume");
  CHECK_ERROR(rf::record(space, "r", [&] { swarm.ask(); }), "waits in ask");
  check_same(swarm.result(), on_bowl);
}
