#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

namespace refrain::detail {

/// A line of a table, cut into cells at its semicolons, or else its commas, or else its blanks.
struct TableRow {
  /// The line without its comment, and without separators at its end.
  std::string_view text;
  /// A semicolon, a comma or a blank.
  char separator = ' ';
  /// From the first that is not empty to the last, without quotes and outer blanks.
  std::vector<std::string_view> cells;
  /// How many empty cells precede those.
  std::size_t indent = 0;

  /// The row refers to `line`.
  void assign(std::string_view line);
  std::size_t width() const { return indent + cells.size(); }
};

/// Whether a cell is meant as a number, however badly it is written.
bool looks_numeric(std::string_view cell);

/// Whether the text could be one number with a decimal comma or thousands separators, such as 1,5
/// or 1.234,5 or 1,234.5 or 1 234.
bool may_be_one_number(std::string_view text);

/// Whether the cells of a row could be pieces of such numbers, as in 1,5 2,5 or 1,000,2,000.
bool may_split_numbers(const TableRow& row);

}  // namespace refrain::detail
