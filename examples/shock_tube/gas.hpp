#pragma once

// An ideal gas: the HLLC flux (Toro, Riemann Solvers and Numerical Methods for Fluid Dynamics,
// chapter 10) and fifth-order WENO reconstruction (Jiang and Shu, J. Comput. Phys. 126, 1996).

#include <array>
#include <cmath>

#include <refrain/refrain.hpp>

namespace tube {

inline constexpr double heat_ratio = 1.4;

/// Density, three components of velocity, and pressure. Or, conserved: mass, momentum and energy.
using Gas = std::array<double, 5>;

REFRAIN_FUNCTION inline double square(double x) { return x * x; }
REFRAIN_FUNCTION inline double speed_squared(const Gas& w) {
  return square(w[1]) + square(w[2]) + square(w[3]);
}
REFRAIN_FUNCTION inline double sound_speed(const Gas& w) {
  return std::sqrt(heat_ratio * w[4] / w[0]);
}

REFRAIN_FUNCTION inline Gas primitive(const Gas& u) {
  Gas w{u[0], u[1] / u[0], u[2] / u[0], u[3] / u[0], 0};
  w[4] = (heat_ratio - 1) * (u[4] - w[0] * speed_squared(w) / 2);
  return w;
}

/// The flux through a face whose normal is the first component of velocity.
REFRAIN_FUNCTION inline Gas hllc(const Gas& left, const Gas& right) {
  const double slowest = std::fmin(left[1] - sound_speed(left), right[1] - sound_speed(right));
  const double fastest = std::fmax(left[1] + sound_speed(left), right[1] + sound_speed(right));
  const double swept_left = left[0] * (slowest - left[1]);
  const double swept_right = right[0] * (fastest - right[1]);
  const double contact = (right[4] - left[4] + swept_left * left[1] - swept_right * right[1]) /
                         (swept_left - swept_right);

  // F = F(w) + s (U* - U), on the side of the contact that the face lies on.
  const bool from_left = contact >= 0;
  Gas w;
  for (int v = 0; v < 5; ++v) w[v] = from_left ? left[v] : right[v];
  const double wave = from_left ? slowest : fastest, swept = from_left ? swept_left : swept_right;
  const double s = from_left ? std::fmin(wave, 0.0) : std::fmax(wave, 0.0);
  const double energy = w[4] / (heat_ratio - 1) + w[0] * speed_squared(w) / 2;
  const double star_mass = swept / (wave - contact);
  const double star_energy =
      star_mass * (energy / w[0] + (contact - w[1]) * (contact + w[4] / swept));
  const double mass = w[0] * w[1] + s * (star_mass - w[0]);
  return {mass, w[0] * square(w[1]) + w[4] + s * (star_mass * contact - w[0] * w[1]), mass * w[2],
          mass * w[3], (energy + w[4]) * w[1] + s * (star_energy - energy)};
}

/// The value at the face between c and d, from five cells' means.
REFRAIN_FUNCTION inline double weno5(double a, double b, double c, double d, double e) {
  const auto weight = [](double ideal, double curvature, double slope) {
    return ideal / square(1e-6 + 13.0 / 12 * square(curvature) + square(slope) / 4);
  };
  const double far = weight(0.1, a - 2 * b + c, a - 4 * b + 3 * c);
  const double central = weight(0.6, b - 2 * c + d, b - d);
  const double near = weight(0.3, c - 2 * d + e, 3 * c - 4 * d + e);
  return (far * (2 * a - 7 * b + 11 * c) + central * (5 * c - b + 2 * d) +
          near * (2 * c + 5 * d - e)) /
         (6 * (far + central + near));
}

}  // namespace tube
