#include "swarm_support.hpp"

namespace {

using Options = rf::SwarmOptions<double>;

template <class T = double>
void make(const rf::SwarmOptions<T>& options) {
  const rf::ParticleSwarm swarm(rf::OpenMP{}, options);
}

/// Makes a good swarm but for one member.
template <class Member, class Value>
void make_with(Member Options::* member, const Value& value) {
  Options options{.lower = {0, -1}, .upper = {1, 2}};
  options.*member = value;
  make(options);
}

}  // namespace

TEST_CASE("bad bounds are refused, with the allowed range and the value given") {
  CHECK_ERROR(make({.lower = {}, .upper = {}}), "between 1 and 1000000000, not 0");
  CHECK_ERROR(make({.lower = {0, 0}, .upper = {1}}), "upper holds 1 values but lower holds 2");
  CHECK_ERROR(make({.lower = {0, 3}, .upper = {1, 2.5}}),
              "ParticleSwarm: upper[1] must be at least lower[1] = 3, not 2.5");
  CHECK_ERROR(make({.lower = {NAN}, .upper = {1}}), "lower[0] must be finite, not nan");
  CHECK_ERROR(make({.lower = {0}, .upper = {NAN}}), "upper[0] must be finite, not nan");
  CHECK_ERROR(make({.lower = {-INFINITY}, .upper = {1}}), "lower[0] must be finite, not -inf");
  CHECK_ERROR(make({.lower = {INFINITY}, .upper = {INFINITY}}), "must be finite, not inf");
  CHECK_ERROR(make({.lower = {-1e308}, .upper = {1e308}}),
              "must be at most 1.7976931348623157e+308, but the bounds are -1e+308 and 1e+308");
  CHECK_ERROR(make<float>({.lower = {-3e38F}, .upper = {3e38F}}), "must be at most 3.4028");
}

TEST_CASE("the widest box that does not overflow works") {
  rf::ParticleSwarm swarm(rf::OpenMP{}, {.lower = {0}, .upper = {1.7e308}, .max_velocity = 1});
  const rf::SwarmResult best = swarm.minimize([](rf::Position<> x) { return -x[0]; });
  CHECK(best.value == -1.7e308);
  CHECK(best.failed_evaluations == 0);
}

TEST_CASE("each other option is refused out of its range") {
  using Point = std::vector<double>;
  CHECK_ERROR(make_with(&Options::guess, Point{0}), "guess holds 1 values but lower holds 2");
  CHECK_ERROR(make_with(&Options::guess, Point{0, 3}), "guess[1] must be between -1 and 2, not 3");
  CHECK_ERROR(make_with(&Options::guess, Point{NAN, 0}), "between 0 and 1, not nan");
  CHECK_ERROR(make_with(&Options::particles, 0),
              "particles must be between 1 and 2000000000, not 0");
  CHECK_ERROR(make_with(&Options::particles, Index{1} << 32), "not 4294967296");
  CHECK_ERROR(make_with(&Options::inertia, NAN), "inertia must be finite, not nan");
  CHECK_ERROR(make<float>({.lower = {0}, .upper = {1}, .inertia = 1e39}), "inertia must be finite");
  CHECK_ERROR(make_with(&Options::cognitive, -1),
              "cognitive must be finite and at least 0, not -1");
  CHECK_ERROR(make_with(&Options::social, INFINITY),
              "social must be finite and at least 0, not inf");
  CHECK_ERROR(make_with(&Options::max_velocity, 0), "above 0 and at most 1, not 0");
  CHECK_ERROR(make_with(&Options::max_velocity, 1.5), "above 0 and at most 1, not 1.5");
  CHECK_ERROR(make_with(&Options::lanes, -1), "lanes must be between 0 and 1024, not -1");
  CHECK_ERROR(make_with(&Options::topology, rf::Topology{2}), "global or ring, not 2");

  const auto stopping = [](const rf::SwarmStop& stop) { make_with(&Options::stop, stop); };
  CHECK_ERROR(stopping({.max_iterations = -1}), "stop.max_iterations must be at least 0, not -1");
  CHECK_ERROR(stopping({.target = NAN}), "stop.target must be finite, not nan");
  CHECK_ERROR(stopping({.stall_window = 0}), "stop.stall_window must be at least 1, not 0");
  CHECK_ERROR(stopping({.stall_window = 1, .stall_tolerance = -1}), "at least 0, not -1");
  CHECK_ERROR(stopping({.stall_tolerance = 1}), "0 without a stop.stall_window, not 1");

  rf::ParticleSwarm swarm(rf::OpenMP{}, test::swarm_options(2, 2, 2));
  CHECK_ERROR(swarm.minimize(test::Landscape<double>{}, {.every = 0}), "at least 1, not 0");
}

TEST_CASE("a swarm too large for memory names what it could not allocate") {
  CHECK_ERROR(make(test::swarm_options(2'000'000'000, 100'000, 1)), "swarm particles");
}
