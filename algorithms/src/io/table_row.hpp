#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "text_reader.hpp"

namespace refrain::detail {

inline constexpr std::size_t nowhere = std::string_view::npos;
inline constexpr std::string_view blank_characters = " \t", decimal_digits = "0123456789";

inline std::string_view trimmed_end(std::string_view text, std::string_view unwanted) {
  return text.substr(0, text.find_last_not_of(unwanted) + 1);
}

inline std::string_view trimmed(std::string_view text, std::string_view unwanted) {
  text.remove_prefix(std::min(text.find_first_not_of(unwanted), text.size()));
  return trimmed_end(text, unwanted);
}

/// The place of the first of `wanted` outside double quotes, or the text's size.
inline std::size_t find_unquoted(std::string_view text, std::string_view wanted) {
  bool quoted = false;
  for (std::size_t k = 0; k < text.size(); ++k) {
    quoted = quoted != (text[k] == '"');
    if (!quoted && std::ranges::find(wanted, text[k]) != wanted.end()) return k;
  }
  return text.size();
}

/// A comment follows a blank, and is more than its sign: 50% and 50 % are not 50.
inline std::string_view without_comment(std::string_view line) {
  line = trimmed_end(line, " \t,;");
  const std::size_t sign = find_unquoted(line, "#%");
  const bool is_comment = sign > 0 && sign + 1 < line.size() && is_blank(line[sign - 1]);
  return is_comment ? trimmed_end(line.substr(0, sign), " \t,;") : line;
}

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
  void assign(std::string_view line) {
    text = without_comment(line);
    separator = find_unquoted(text, ";") < text.size()   ? ';'
                : find_unquoted(text, ",") < text.size() ? ','
                                                         : ' ';
    cells.clear();
    indent = 0;
    for (std::string_view rest = text; !rest.empty();) {
      const std::size_t end = find_unquoted(
          rest, separator == ' ' ? blank_characters : std::string_view(&separator, 1));
      const std::string_view cell = trimmed(rest.substr(0, end), " \t\"");
      if (cell.empty() && cells.empty())
        ++indent;
      else
        cells.push_back(cell);
      rest = trimmed(rest.substr(std::min(end + 1, rest.size())), blank_characters);
    }
    while (!cells.empty() && cells.back().empty()) cells.pop_back();
  }

  std::size_t width() const { return indent + cells.size(); }

  /// Whether the cells are 0, 1, 2 and so on, as pandas calls the columns that have no name.
  bool is_numbering() const {
    for (std::size_t k = 0; k < cells.size(); ++k)
      if (cells[k] != std::to_string(k)) return false;
    return true;
  }
};

/// Whether a cell is meant as a number, however badly it is written.
inline bool looks_numeric(std::string_view cell) {
  cell = trimmed(cell, "+-.");
  if (!cell.empty() && is_digit(cell[0])) return true;
  const std::string word = lowercase(cell);
  return word == "nan" || word == "inf" || word == "infinity";
}

/// Whether the text could be one number with a decimal comma or thousands separators, such as 1,5
/// or 1.234,5 or 1,234.5 or 1 234.
inline bool may_be_one_number(std::string_view text) {
  const std::size_t mark = text.find_first_not_of("+-.0123456789");
  if (mark == nowhere || mark == 0 || (text[mark] != ',' && text[mark] != ' ')) return false;
  const std::string_view before = text.substr(0, mark), after = text.substr(mark + 1);
  const std::size_t point = before.rfind('.');
  const std::size_t digits = std::min(after.find_first_not_of(decimal_digits), after.size());
  const bool thousands = point == nowhere && digits == 3;
  const bool decimal = text[mark] == ',' && digits > 0 && after.find_first_of(".,") == nowhere &&
                       (point == nowhere || point + 4 == before.size());
  return thousands || decimal;
}

/// Whether some comma between the cells of a row could be within such a number.
inline bool may_join_cells(const TableRow& row) {
  for (std::size_t k = 1; row.separator == ',' && k < row.cells.size(); ++k)
    if (may_be_one_number({row.cells[k - 1].begin(), row.cells[k].end()})) return true;
  return false;
}

/// Whether the cells of a row could be pieces of such numbers, as in 1,5 2,5 or 1,000,2,000.
inline bool may_split_numbers(const TableRow& row) {
  for (std::size_t k = 1; k < row.cells.size(); ++k) {
    const std::string_view cell = row.cells[k];
    if (row.separator != ';' && cell.size() > 2 && cell[0] == '0' && is_digit(cell[1])) return true;
  }
  if (row.separator != ',' || row.text.find_first_of(blank_characters) == nowhere) return false;
  for (std::string_view rest = row.text; !rest.empty();) {
    const std::size_t end = find_unquoted(rest, blank_characters);
    if (may_be_one_number(trimmed(rest.substr(0, end), ","))) return true;
    rest = trimmed(rest.substr(end), blank_characters);
  }
  return false;
}

}  // namespace refrain::detail
