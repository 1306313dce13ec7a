#include <cmath>
#include <limits>
#include <string>

#include <refrain/algorithms/swarm/detail/state.hpp>
#include <refrain/core/base/error.hpp>

namespace refrain::detail::swarm {
namespace {

constexpr int most_threads = 1024;

template <class... Pieces>
[[noreturn]] void refuse(const Pieces&... problem) {
  fail(name, {}, problem...);
}

void require(bool holds, const std::string& what, const std::string& allowed, double given) {
  if (!holds) refuse(what, " must be ", allowed, ", not ", given);
}

void require_one_each(const std::string& what, std::size_t values, std::size_t dimensions) {
  if (values != dimensions) refuse(what, " holds ", values, " values but lower holds ", dimensions);
}

template <class T>
void check_dimension(const SwarmOptions<T>& options, std::size_t d) {
  const T lower = options.lower[d], upper = options.upper[d];
  const bool guess_inside =
      options.guess.empty() || (options.guess[d] >= lower && options.guess[d] <= upper);
  if (lower <= upper && std::isfinite(upper - lower) && guess_inside) return;

  const std::string at = '[' + std::to_string(d) + ']';
  require(std::isfinite(lower), "lower" + at, "finite", lower);
  require(std::isfinite(upper), "upper" + at, "finite", upper);
  require(lower <= upper, "upper" + at, "at least lower" + at + " = " + to_text(lower), upper);
  if (!std::isfinite(upper - lower))
    refuse("upper", at, " - lower", at, " must be at most ", std::numeric_limits<T>::max(),
           ", but the bounds are ", lower, " and ", upper);
  refuse("guess", at, " must be between ", lower, " and ", upper, ", not ", options.guess[d]);
}

}  // namespace

template <class T>
void check_options(const SwarmOptions<T>& options) {
  const std::size_t dimensions = options.lower.size();
  in_range(name, {}, "the number of dimensions, which is the size of lower,",
           std::ssize(options.lower), 1, most_dimensions);
  require_one_each("upper", options.upper.size(), dimensions);
  if (!options.guess.empty()) require_one_each("guess", options.guess.size(), dimensions);
  for (std::size_t d = 0; d < dimensions; ++d) check_dimension(options, d);

  in_range(name, {}, "particles", options.particles, 1, most_particles);
  in_range(name, {}, "lanes", options.lanes, 0, most_threads);
  if (options.topology != Topology::global && options.topology != Topology::ring)
    refuse("topology must be global or ring, not ", static_cast<int>(options.topology));
  const auto finite = [](double value) {
    return std::fabs(value) <= std::numeric_limits<T>::max();
  };
  require(finite(options.inertia), "inertia", "finite", options.inertia);
  require(finite(options.cognitive) && options.cognitive >= 0, "cognitive", "finite and at least 0",
          options.cognitive);
  require(finite(options.social) && options.social >= 0, "social", "finite and at least 0",
          options.social);
  require(options.max_velocity > 0 && options.max_velocity <= 1, "max_velocity",
          "above 0 and at most 1", options.max_velocity);
}

template void check_options(const SwarmOptions<double>&);
template void check_options(const SwarmOptions<float>&);

void check_stop(const SwarmStop& stop) {
  in_range(name, {}, "stop.max_iterations", stop.max_iterations, 0);
  if (stop.target) require(std::isfinite(*stop.target), "stop.target", "finite", *stop.target);
  if (stop.stall_window) in_range(name, {}, "stop.stall_window", *stop.stall_window, 1);
  require(std::isfinite(stop.stall_tolerance) && stop.stall_tolerance >= 0, "stop.stall_tolerance",
          "finite and at least 0", stop.stall_tolerance);
  require(stop.stall_window || stop.stall_tolerance == 0, "stop.stall_tolerance",
          "0 without a stop.stall_window", stop.stall_tolerance);
}

void check_history_fits(Index iterations, Index longest_slice) {
  in_range(name, {}, "for enqueue to keep a history, stop.max_iterations", iterations, 0,
           longest_slice);
}

void check_has_result(const State& s) {
  if (s.round_due())
    refuse(
        "the objective threw, which ended the last run; call minimize to start again, and "
        "return a NaN for an evaluation that fails");
  if (s.round() == 0)
    refuse(
        "nothing has been evaluated yet; call minimize, enqueue or tell, or launch the "
        "recording that holds a run");
}

void check_resumable(const State& s) {
  if (s.asked())
    refuse("the positions of the last ask have no values yet; call tell before resume");
  check_has_result(s);
}

void check_told(const State& s, Index particles, Index values) {
  if (!s.asked()) refuse("tell has no positions to judge; call ask before each tell");
  if (values != particles)
    refuse("tell needs a value for each of the ", particles, " particles, not ", values);
}

void check_undisturbed(const State& before, const State& after) {
  if (before != after) refuse("a monitor may read its swarm's result, but may not run the swarm");
}

std::string describe_unread(const SwarmProgress& progress) {
  return "an enqueued run ended as no_finite_value after " + std::to_string(progress.evaluations) +
         " evaluations; to handle a failure yourself, call result before other waits and before "
         "the next run, or tolerate_failures";
}

}  // namespace refrain::detail::swarm
