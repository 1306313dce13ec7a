#pragma once

// The test functions that optimisers are compared on, in their usual forms and boxes. Each has a
// least value of 0, and shares its dimensions among a team.

#include <array>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <string_view>

#include <refrain/algorithms/swarm/objective.hpp>
#include <refrain/core/base/reducers.hpp>

namespace refrain::standard {

using Point = Position<double>;

inline constexpr double two_pi = 2 * std::numbers::pi;

/// The sum of `term(d)` for d in [0, count).
template <class Team, class Term>
REFRAIN_FUNCTION double sum(const Team& team, int count, const Term& term) {
  return team.reduce(count, Sum<double>{}, [&](int d, double& total) { total += term(d); });
}

/// sum x_d^2
struct Sphere {
  template <class Team>
  REFRAIN_FUNCTION double operator()(const Team& team, const Point& x) const {
    return sum(team, x.size(), [&](int d) { return x(d) * x(d); });
  }
};

/// sum 100 (x_{d+1} - x_d^2)^2 + (x_d - 1)^2
struct Rosenbrock {
  template <class Team>
  REFRAIN_FUNCTION double operator()(const Team& team, const Point& x) const {
    return sum(team, x.size() - 1, [&](int d) {
      const double across = x(d + 1) - x(d) * x(d), along = x(d) - 1;
      return 100 * across * across + along * along;
    });
  }
};

/// sum x_d^2 + 10 (1 - cos(2 pi x_d))
struct Rastrigin {
  template <class Team>
  REFRAIN_FUNCTION double operator()(const Team& team, const Point& x) const {
    return sum(team, x.size(),
               [&](int d) { return x(d) * x(d) + 10 * (1 - std::cos(two_pi * x(d))); });
  }
};

/// 20 (1 - exp(-0.2 sqrt(mean x_d^2))) + e - exp(mean cos(2 pi x_d))
struct Ackley {
  template <class Team>
  REFRAIN_FUNCTION double operator()(const Team& team, const Point& x) const {
    const double squares = Sphere{}(team, x);
    const double cosines = sum(team, x.size(), [&](int d) { return std::cos(two_pi * x(d)); });
    return -20 * std::expm1(-0.2 * std::sqrt(squares / x.size())) -
           std::numbers::e * std::expm1(cosines / x.size() - 1);
  }
};

/// sum x_d^2 / 4000 + 1 - product cos(x_d / sqrt(d + 1))
struct Griewank {
  struct Product {
    using value_type = double;
    REFRAIN_FUNCTION static double identity() { return 1; }
    REFRAIN_FUNCTION static double join(double a, double b) { return a * b; }
  };

  template <class Team>
  REFRAIN_FUNCTION double operator()(const Team& team, const Point& x) const {
    const double cosines = team.reduce(x.size(), Product{}, [&](int d, double& product) {
      product *= std::cos(x(d) / std::sqrt(d + 1.0));
    });
    return Sphere{}(team, x) / 4000 + (1 - cosines);
  }
};

/// sum 418.98... - x_d sin(sqrt |x_d|)
struct Schwefel {
  template <class Team>
  REFRAIN_FUNCTION double operator()(const Team& team, const Point& x) const {
    constexpr double greatest_term = 418.9828872724338;
    return sum(team, x.size(),
               [&](int d) { return greatest_term - x(d) * std::sin(std::sqrt(std::fabs(x(d)))); });
  }
};

/// One of the six, chosen at run time so that a swarm is compiled once for all.
struct Function {
  enum class Kind : std::uint8_t { sphere, rosenbrock, rastrigin, ackley, griewank, schwefel };
  Kind kind;

  template <class Team>
  REFRAIN_FUNCTION double operator()(const Team& team, const Point& x) const {
    switch (kind) {
      case Kind::sphere: return Sphere{}(team, x);
      case Kind::rosenbrock: return Rosenbrock{}(team, x);
      case Kind::rastrigin: return Rastrigin{}(team, x);
      case Kind::ackley: return Ackley{}(team, x);
      case Kind::griewank: return Griewank{}(team, x);
      default: return Schwefel{}(team, x);
    }
  }
};

/// A function, and its bounds in every dimension.
struct Problem {
  std::string_view name;
  Function function;
  double lower, upper;
  int least_dimensions = 1;
};

inline constexpr std::array problems{Problem{"sphere", {Function::Kind::sphere}, -5.12, 5.12},
                                     Problem{"rosenbrock", {Function::Kind::rosenbrock}, -5, 10, 2},
                                     Problem{"rastrigin", {Function::Kind::rastrigin}, -5.12, 5.12},
                                     Problem{"ackley", {Function::Kind::ackley}, -32.768, 32.768},
                                     Problem{"griewank", {Function::Kind::griewank}, -600, 600},
                                     Problem{"schwefel", {Function::Kind::schwefel}, -500, 500}};

}  // namespace refrain::standard
