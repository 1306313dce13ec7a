#pragma once

#include <algorithm>
#include <chrono>
#include <cmath>
#include <string>
#include <vector>

#include <refrain/refrain.hpp>

#include "report.hpp"

namespace refrain::perf {

/// What the rows of the pattern benchmark work on.
struct Sizes {
  /// The time spent on each row.
  double seconds = 1;
  Index elements, cube_side, bodies;
};

/// Times two ways to do one job, in turns, so that both meet the same noise. Each waits for its
/// work. It reports their median times in microseconds, each over `passes`, and their ratio.
template <class Ours, class Baseline>
void race(const std::string& table, const std::string& name, double seconds, const Ours& ours,
          const Baseline& baseline, Index passes = 1) {
  using Clock = std::chrono::steady_clock;
  const auto time = [](const auto& work) {
    const Clock::time_point start = Clock::now();
    work();
    return std::chrono::duration<double>(Clock::now() - start).count();
  };
  ours();
  baseline();
  std::vector<double> first, second;
  for (double spent = 0; first.size() < 3 || spent < seconds;
       spent += first.back() + second.back()) {
    first.push_back(time(ours));
    second.push_back(time(baseline));
  }
  std::ranges::sort(first);
  std::ranges::sort(second);
  const double a = first[first.size() / 2], b = second[second.size() / 2];
  const double unit = 1e6 / static_cast<double>(passes);
  report(table, name, "Refrain", a * unit);
  report(table, name, "Baseline", b * unit);
  report(table, name, "Ratio", a / b);
}

/// Throws unless a row's two results agree within rounding.
inline void check_same(const std::string& name, double ours, double baseline) {
  if (!(std::fabs(ours - baseline) <= 1e-9 * std::fabs(baseline)) || baseline == 0)
    throw Error(name + ": Refrain gave " + detail::to_text(ours) + " and the baseline " +
                detail::to_text(baseline));
}

void race_on_host(const Sizes& sizes);
void race_on_gpu(const Sizes& sizes);
void race_nested_on_gpu(const Sizes& sizes);
/// The examples' loops on the device, against the same driven from the host.
void race_loops(double seconds, Index relaxation_side, Index search_side);

}  // namespace refrain::perf
