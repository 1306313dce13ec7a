#pragma once

#include <string>
#include <vector>

namespace refrain::cli {

struct History {
  /// What was run, and what was measured, as a JSON key would say it.
  std::string title, quantity;
  /// One for each column of a solve. Its entry k is the value after k iterations.
  std::vector<std::vector<double>> curves;
};

/// Throws unless the name ends in .csv or .svg.
void check_history_name(const std::string& path);

/// Writes a table or a plot, by the file's ending. The file appears whole or not at all.
void write_history(const std::string& path, const History& history);

/// An SVG document that plots the values on a logarithmic scale.
std::string plot(const History& history);

}  // namespace refrain::cli
