#include <algorithm>
#include <array>
#include <cmath>
#include <iomanip>
#include <span>
#include <sstream>

#include "history.hpp"

namespace refrain::cli {
namespace {

constexpr int width = 720, height = 440, left = 80, right = 690, top = 45, bottom = 385;
constexpr std::array colours{"#1565c0", "#d84315", "#2e7d32", "#6a1b9a", "#00838f", "#5d4037"};

std::string escaped(const std::string& text) {
  std::string safe;
  for (const char c : text) {
    const bool printable = c >= ' ' && c <= '~';  // a file's name need not be UTF-8
    safe += c == '&'   ? "&amp;"
            : c == '<' ? "&lt;"
            : c == '>' ? "&gt;"
                       : std::string(1, printable ? c : '?');
  }
  return safe;
}

/// The least of 1, 2, 5, 10, 20, ... that cuts `span` into at most ten.
long tick_step(long span) {
  for (long power = 1;; power *= 10)
    for (const long factor : {1, 2, 5})
      if (span <= 10 * factor * power) return factor * power;
}

/// Iterations across, and powers of ten up. Zero and below lie on the floor, and what is not finite
/// on the ceiling.
struct Axes {
  long last = 1, lowest = 400, highest = -400;

  explicit Axes(const History& history) {
    bool needs_floor = false;
    for (const std::vector<double>& curve : history.curves) {
      last = std::max<long>(last, std::ssize(curve) - 1);
      for (const double value : curve) {
        needs_floor = needs_floor || value <= 0;
        if (value <= 0 || !std::isfinite(value)) continue;
        lowest = std::min(lowest, std::lround(std::floor(std::log10(value))));
        highest = std::max(highest, std::lround(std::ceil(std::log10(value))));
      }
    }
    if (lowest > highest) highest = 0;
    if (lowest >= highest || needs_floor) lowest = std::min(lowest, highest) - 1;
  }

  double x(long iteration) const {
    return left + (right - left) * share(static_cast<double>(iteration), last);
  }
  double y_of_power(double power) const {
    return bottom - (bottom - top) * share(power - static_cast<double>(lowest), highest - lowest);
  }
  double y(double value) const {
    return !std::isfinite(value) ? top : value <= 0 ? bottom : y_of_power(std::log10(value));
  }
  static double share(double part, long whole) { return part / static_cast<double>(whole); }
};

void draw_grid(std::ostream& svg, const Axes& axes) {
  for (long k = 0; k <= axes.last; k += tick_step(axes.last))
    svg << "<path d='M" << axes.x(k) << ' ' << top << 'V' << bottom << "' stroke='#ddd'/><text x='"
        << axes.x(k) << "' y='" << bottom + 18 << "'>" << k << "</text>\n";
  for (long power = axes.highest; power >= axes.lowest;
       power -= tick_step(axes.highest - axes.lowest)) {
    const double y = axes.y_of_power(static_cast<double>(power));
    svg << "<path d='M" << left << ' ' << y << 'H' << right << "' stroke='#ddd'/><text x='"
        << left - 8 << "' y='" << y + 4 << "' text-anchor='end'>1e" << power << "</text>\n";
  }
}

/// Of the values that share a column of the picture, it draws the least and the greatest.
void draw_curve(std::ostream& svg, const Axes& axes, std::span<const double> values,
                const char* colour) {
  const auto point = [&](auto at) {
    svg << axes.x(at - values.begin()) << ',' << axes.y(*at) << ' ';
  };
  const long group = axes.last / width + 1;
  svg << "<polyline fill='none' stroke='" << colour << "' stroke-width='1.5' points='";
  for (auto first = values.begin(); first != values.end();) {
    const auto end = first + std::min(group, values.end() - first);
    const auto [least, greatest] = std::minmax_element(first, end);
    point(std::min(least, greatest));
    if (least != greatest) point(std::max(least, greatest));
    first = end;
  }
  svg << "'/>\n<circle r='3' fill='" << colour << "' cx='" << axes.x(std::ssize(values) - 1)
      << "' cy='" << axes.y(values.back()) << "'/>\n";
}

/// Each of several has its number at its end.
void draw_curves(std::ostream& svg, const Axes& axes, const History& history) {
  for (std::size_t c = 0; c < history.curves.size(); ++c) {
    const std::vector<double>& curve = history.curves[c];
    const char* const colour = colours[c % colours.size()];
    if (curve.empty()) continue;
    draw_curve(svg, axes, curve, colour);
    if (history.curves.size() > 1)
      svg << "<text fill='" << colour << "' x='" << axes.x(std::ssize(curve) - 1) + 6 << "' y='"
          << axes.y(curve.back()) - 4 << "' text-anchor='start'>" << c + 1 << "</text>\n";
  }
}

}  // namespace

std::string plot(const History& history) {
  const Axes axes(history);
  std::string quantity = history.quantity;
  std::ranges::replace(quantity, '_', ' ');
  std::ostringstream svg;
  svg << std::fixed << std::setprecision(1) << "<svg xmlns='http://www.w3.org/2000/svg' width='"
      << width << "' height='" << height
      << "' font-family='sans-serif' font-size='13' text-anchor='middle'>\n"
      << "<rect width='100%' height='100%' fill='white'/>\n"
      << "<text x='" << (left + right) / 2 << "' y='26' font-size='15'>" << escaped(history.title)
      << "</text>\n"
      << "<text x='" << (left + right) / 2 << "' y='" << height - 14 << "'>iteration</text>\n"
      << "<text transform='translate(20 " << (top + bottom) / 2 << ") rotate(-90)'>" << quantity
      << "</text>\n";
  draw_grid(svg, axes);
  draw_curves(svg, axes, history);
  svg << "</svg>\n";
  return svg.str();
}

}  // namespace refrain::cli
