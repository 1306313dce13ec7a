#include "../cli/standard_functions.hpp"

#include "support.hpp"

namespace {

double value_of(std::string_view name, const std::vector<double>& x) {
  using rf::standard::Problem, rf::standard::problems;
  const Problem* problem = std::ranges::find(problems, name, &Problem::name);
  REQUIRE(problem != problems.end());
  return problem->function(rf::detail::SoloTeam<>(0), {x.data(), static_cast<int>(x.size())});
}

}  // namespace

TEST_CASE("the standard functions are 0 at their known minima") {
  for (const char* name : {"sphere", "rastrigin", "ackley", "griewank"})
    CHECK(value_of(name, {0, 0, 0}) == 0);
  CHECK(value_of("rosenbrock", {1, 1, 1}) == 0);
  CHECK(std::fabs(value_of("schwefel", std::vector(3, 420.9687463))) < 1e-9);
}

TEST_CASE("the standard functions match their textbook formulas elsewhere") {
  const std::vector<double> x{0.5, -1.25, 2};
  const auto about = [](double value) { return doctest::Approx(value).epsilon(1e-13); };
  CHECK(value_of("sphere", x) == 5.8125);
  CHECK(value_of("rosenbrock", x) == 225.25 + 24.203125);
  CHECK(value_of("rastrigin", x) == about(30 + 5.8125 - 10 * (-1 + 0 + 1)));
  CHECK(value_of("ackley", x) ==
        about(-20 * std::exp(-0.2 * std::sqrt(5.8125 / 3)) - 1 + 20 + std::exp(1)));
  CHECK(value_of("griewank", x) ==
        about(1 + 5.8125 / 4000 -
              std::cos(0.5) * std::cos(1.25 / std::sqrt(2)) * std::cos(2 / std::sqrt(3))));
  CHECK(value_of("schwefel", x) ==
        about(3 * 418.9828872724338 - 0.5 * std::sin(std::sqrt(0.5)) +
              1.25 * std::sin(std::sqrt(1.25)) - 2 * std::sin(std::sqrt(2))));
}
