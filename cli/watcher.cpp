#include "watcher.hpp"

#include <unistd.h>

#include <algorithm>
#include <iomanip>
#include <iostream>
#include <sstream>
#include <utility>

#include "job.hpp"

namespace refrain::cli {
namespace {

/// A slice is short enough for Ctrl-C to feel prompt, and long beside the wait that ends it.
constexpr double slice_seconds = 0.05, line_seconds = 0.1;
/// Even Checked does this many operations in about that time.
constexpr double first_slice_work = 3e6;

}  // namespace

Watcher::Watcher(std::string quantity, double work, bool keeps_all)
    : quantity_(std::move(quantity)),
      keeps_all_(keeps_all),
      on_terminal_(job::leads() && isatty(STDERR_FILENO) != 0),
      slice_(keeps_all ? 1 : static_cast<Index>(std::max(first_slice_work / (work + 1000), 1.0))) {}

void Watcher::begin_column(Index column, Index count) {
  if (count > 1) column_ = detail::words("column ", column + 1, " of ", count, "   ");
  last_iterations_ = 0;
}

void Watcher::clear_line() {
  // Ctrl-C's echo takes two more columns.
  if (line_length_ > 0)
    std::cerr << '\r' + std::string(std::exchange(line_length_, 0) + 2, ' ') + '\r';
}

bool Watcher::look(Index iterations, double value) {
  const Clock::time_point now = Clock::now();
  const auto done = static_cast<double>(iterations - std::exchange(last_iterations_, iterations));
  const double taken = seconds(now - std::exchange(last_look_, now));
  if (keeps_all_)
    values_.resize(iterations + 1, value);
  else if (done > 0)
    slice_ = static_cast<Index>(std::clamp(done * slice_seconds / taken, 1.0, 32 * done));

  if (on_terminal_ && seconds(now - last_line_) >= line_seconds) {
    std::ostringstream line;
    line << column_ << "iteration " << iterations << "   " << quantity_ << ' ' << std::scientific
         << std::setprecision(2) << value << "   " << std::fixed << std::setprecision(1)
         << seconds(now - start_) << " s ";
    std::string text = line.str();
    line_length_ = std::max(line_length_, text.size());
    text.resize(line_length_, ' ');
    std::cerr << '\r' + text;
    last_line_ = now;
  }
  return !StopSignals::received();
}

}  // namespace refrain::cli
