#pragma once

// A benchmark prints a line for each figure, and run.py makes the tables.

#include <cstdio>
#include <string>

#include <refrain/core/space.hpp>

namespace refrain::perf {

inline void report(const std::string& table, const std::string& row, const std::string& column,
                   const std::string& text) {
  std::printf("%s\t%s\t%s\t%s\n", table.c_str(), row.c_str(), column.c_str(), text.c_str());
}

inline void report(const std::string& table, const std::string& row, const std::string& column,
                   double value) {
  std::printf("%s\t%s\t%s\t%.12g\n", table.c_str(), row.c_str(), column.c_str(), value);
}

/// Reports what a space runs on, or why its figures are missing, and gives whether it runs.
inline bool runs(const std::string& name, const Availability& space) {
  report(space ? "machine" : "skipped", name, space ? "is" : "because", space.reason);
  return space.usable;
}

}  // namespace refrain::perf
