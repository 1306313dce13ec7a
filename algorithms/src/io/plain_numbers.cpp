#include <algorithm>
#include <string>
#include <utility>

#include "table_row.hpp"
#include "vector_formats.hpp"

namespace refrain::detail {
namespace {

constexpr const char* vector_forms =
    "a vector is read from a column or a row of numbers in UTF-8 text, from Matrix Market or from "
    ".npy, so unpack or convert any other format";

/// Whether a cell has neither a sign, a point nor an exponent, as a count has.
bool is_bare(std::string_view cell) { return std::ranges::all_of(cell, is_digit); }

std::string count_of(Index count, const std::string& thing) {
  return std::to_string(count) + " " + thing + (count == 1 ? "" : "s");
}

class PlainReader {
 public:
  PlainReader(TextReader& text, const WantedColumns& wanted)
      : text_(text), wanted_(wanted), size_(wanted.size), most_(wanted.most) {}

  Columns read() {
    bool more = skip_titles();
    if (more && !title_.names_columns() && row_.cells.size() == 1 && is_bare(row_.cells[0])) {
      lead_ = here();
      lead_value_ = text_.real_number(row_.cells[0]);
      more = next_row();
    }
    for (; more; more = next_row()) add_row();
    if (width_ > 1 && rows_ == 1) finish_row();
    if (width_ > 1 && rows_ > 1) finish_table();
    if (lead_) place_lead();
    if (length() != size_) fail_for_size(count_of(length(), columns_ > 1 ? "row" : "value"));
    if (is_only_index())
      text_.fail_at(first_.number, "this column is only an index; the values are missing");
    return {columns_, std::move(values_), may_have_index_};
  }

 private:
  /// A line that an error may yet name.
  struct Line {
    Index number = 0;
    std::string shown;

    explicit operator bool() const { return number > 0; }
  };

  /// The last line before the numbers.
  struct Title {
    char separator = ' ';
    std::size_t indent = 0, width = 0;

    bool names_columns() const { return separator != ' ' && width > 1; }
    /// Whether it has a name for each of so many. With blanks, more words are only a title.
    bool names_all(std::size_t columns) const {
      return names_columns() ? width >= columns : width == columns;
    }
    /// Whether it has an empty corner cell above an index column, as pandas writes, for rows with
    /// this indent.
    bool has_corner(std::size_t row_indent) const { return row_indent < indent && indent < width; }
  };

  Line here() const { return {text_.line_number(), shown(text_.rest_of_line())}; }

  Index length() const { return std::ssize(values_) / columns_; }

  bool next_row() {
    const Index next = text_.line_number() + 1;
    if (!text_.next_line()) return false;
    if (text_.line_number() > next) skipped_ = {next, "a blank line"};
    return cut_row();
  }

  /// Cuts up the current line, or the first after it that is not a comment, if there is one.
  bool cut_row() {
    for (; text_.rest_of_line().find_first_of("#%") == 0; text_.next_line())
      skipped_ = here();  // it may be a spreadsheet's #N/A
    if (text_.rest_of_line().find('\0') != std::string_view::npos)
      text_.fail("the line has a zero byte; ", vector_forms);
    row_.assign(text_.rest_of_line());
    return !text_.rest_of_line().empty();
  }

  /// pandas leaves a cell empty above its index.
  bool is_title() const {
    if (row_.cells.empty() || !looks_numeric(row_.cells[0])) return true;
    return row_.is_numbering() && row_.indent == 1 && title_.indent == 0;
  }

  /// False if nothing follows them.
  bool skip_titles() {
    constexpr int most_titles = 100;
    bool more = cut_row();
    for (int titles = 0; more && is_title(); more = next_row()) {
      if (++titles > most_titles) text_.fail("no numbers so far; ", vector_forms);
      title_ = {row_.separator, row_.indent, row_.width()};
      skipped_ = here();
    }
    return more;
  }

  void add_row() {
    if (row_.cells.empty()) {
      if (!gap_) gap_ = here();
      return;
    }
    if (gap_) text_.fail_at(gap_.number, "the cell is empty, so a value is missing");
    if (wanted_.prefers_one) drop_remarks();
    if (follows_numbering()) make_header_of_first_row(1);
    if (may_split_numbers(row_)) fail_for_commas(here());
    if (may_be_one_number(row_.text) && (title_.separator != row_.separator || title_.width < 2)) {
      if (!doubtful_) doubtful_ = here();
      ++doubtful_rows_;
    }
    if (title_.separator == ',' && row_.width() > title_.width && may_join_cells(row_))
      ++overfull_rows_;
    for (const std::string_view cell : row_.cells) {
      if (cell.empty()) text_.fail("a cell is empty, so a value is missing");
      values_.push_back(text_.real_number(cell));
      if (cell.find_first_of(".eE") != std::string_view::npos) ++pointed_;
    }
    if (is_bare(row_.cells[0])) ++bare_firsts_;
    const bool has_sign = row_.cells[0].find_first_of("+-") == 0;
    if (++rows_ == 1) {
      first_ = here();
      width_ = std::ssize(row_.cells);
      indent_ = row_.indent;
      separator_ = row_.separator;
      numbered_ = row_.is_numbering();
      starts_with_value_ = has_sign;
    } else {
      if (rows_ == 2 && has_sign) starts_with_value_ = false;
      check_shape();
    }
    // A few long rows are a wrong shape, not too many columns.
    constexpr Index enough_to_believe = 100;
    if (rows_ == enough_to_believe) wanted_.check(width_ - (all_count(rows_) ? 1 : 0));
  }

  /// Whether the row is the first under pandas' header 0, 1, whose corner does not show with tabs.
  bool follows_numbering() const {
    return most_ > 1 && rows_ == 1 && numbered_ && width_ > 1 && separator_ == ' ' &&
           std::ssize(row_.cells) == width_ + 1 && row_.cells[0] == "0";
  }

  /// Whether the table has one row too many because the first is such a header, with no index
  /// column.
  bool has_numbering_above() const {
    return numbered_ && rows_ == size_ + 1 && pointed_ == size_ * width_ && width_ <= most_ &&
           !all_count(rows_);
  }

  /// Treats the first row as a header that numbers the columns, after `corner` empty cells.
  void make_header_of_first_row(std::size_t corner) {
    title_ = {separator_, indent_ + corner, indent_ + corner + static_cast<std::size_t>(width_)};
    values_.erase(values_.begin(), values_.begin() + width_);
    --rows_;
  }

  /// Drops the text cells that follow the numbers, if their columns have headings.
  void drop_remarks() {
    const std::size_t least = title_.has_corner(row_.indent) ? 2 : 1;
    while (title_.names_columns() && row_.width() <= title_.width && row_.cells.size() > least &&
           !looks_numeric(row_.cells.back())) {
      if (!figure_ && std::ranges::any_of(row_.cells.back(), is_digit))
        figure_ = {text_.line_number(), shown(row_.cells.back())};
      row_.cells.pop_back();
    }
  }

  /// Throws unless the rows so far are few enough columns, alone or beside an index, and not too
  /// long.
  void check_shape() const {
    const bool lost_a_cell =
        figure_.number == first_.number || figure_.number == text_.line_number();
    if (std::ssize(row_.cells) != width_ && lost_a_cell) fail_for_figure();
    if (std::ssize(row_.cells) != width_ || row_.indent != indent_)
      fail_for_shape(here(), shown(row_.text) + " does not fill the same columns as line " +
                                 std::to_string(first_.number) + ", " + first_.shown +
                                 "; is a cell missing?");
    if (width_ > most_ + 1 || (width_ > most_ && !counts(rows_ - 1)))
      fail_for_shape(here(), "this is a table of " + count_of(width_, "column") + "; keep " +
                                 (most_ == 1 ? "one row or one column"
                                             : "up to " + count_of(most_, "column")) +
                                 ", alone or after an index that counts up from 0 or 1");
    if (rows_ > size_ + 1)
      fail_for_size("more than " + count_of(size_, most_ > 1 && width_ > 1 ? "row" : "value"));
  }

  /// Whether a row's first number is what an index from 0 or 1 would have, and whether all are.
  bool counts(Index row) const {
    return !starts_with_value_ && (values_[0] == 0 || values_[0] == 1) &&
           values_[row * width_] == values_[0] + static_cast<double>(row);
  }
  bool all_count(Index rows) const {
    for (Index i = 0; i < rows; ++i)
      if (!counts(i)) return false;
    return true;
  }

  /// Whether a column counts up under a title that leads one to expect an index there.
  bool is_only_index() const {
    if (width_ != 1 || size_ < 2 || !all_count(size_)) return false;
    return title_.has_corner(indent_) ||
           (values_[0] == 0 && (title_.names_columns() || title_.indent > indent_));
  }

  /// A row may start with its index or its count. Vectors of one value make a row too.
  void finish_row() {
    if (doubtful_ && width_ == 2 && separator_ == ',') fail_for_commas(doubtful_);
    const bool counted =
        width_ == size_ + 1 && values_[0] == static_cast<double>(size_) && !starts_with_value_;
    if (title_.has_corner(indent_) || (counted && !doubtful_)) values_.erase(values_.begin());
    if (size_ == 1 && !doubtful_ && length() <= most_) columns_ = length();
  }

  /// Whether the header leads one to expect an index. R, and pandas with tabs, leave a name out.
  bool expects_index() const {
    if (title_.has_corner(indent_)) return true;
    const std::size_t names = lead_ && lead_value_ == 0 ? 1 : title_.width;
    return names + 1 == indent_ + static_cast<std::size_t>(width_) &&
           (title_.names_columns() || (bare_firsts_ == rows_ && pointed_ > 0));
  }

  /// Whether the first column of a table is an index.
  bool find_index() {
    const bool counting = all_count(rows_), expected = expects_index();
    if (expected && !counting)
      text_.fail_at(first_.number,
                    "a column has no name, like an index, but the first does not count up from 0 "
                    "or 1; name every column, or put the rows in order and leave the index out");
    if (!counting || expected || width_ > most_) return counting;
    const bool stands_out = bare_firsts_ == rows_ && pointed_ > 0;
    const bool named = title_.names_all(indent_ + static_cast<std::size_t>(width_));
    if (!named && !stands_out)
      text_.fail_at(first_.number,
                    "the first column counts the rows, and may be an index or a vector; leave an "
                    "index out, or name every vector in a header");
    may_have_index_ = named && !(stands_out && width_ == 2 && wanted_.prefers_one);
    return !may_have_index_;
  }

  void finish_table() {
    if (doubtful_rows_ == rows_) fail_for_commas(doubtful_);
    if (overfull_rows_ == rows_ && width_ > 2) fail_for_commas(first_);
    doubtful_ = {};
    if (has_numbering_above()) {
      make_header_of_first_row(0);
      starts_with_value_ = true;  // pandas would have left a corner above an index
    }
    const bool indexed = find_index();
    columns_ = width_ - (indexed ? 1 : 0);
    if (columns_ > 1 && figure_) fail_for_figure();
    for (Index k = 0; indexed && k < rows_ * columns_; ++k)
      values_[k] = values_[k + k / columns_ + 1];
    values_.resize(rows_ * columns_);
    values_.shrink_to_fit();
    // With tabs, nothing shows of the empty cell before pandas' header 0.
    if (lead_ && lead_value_ == 0) skipped_ = std::exchange(lead_, {});
  }

  /// A first line of one whole number is the count, or the first value of a column.
  void place_lead() {
    const Index others = length();
    if (others == size_ && lead_value_ == static_cast<double>(size_)) return;
    if (others == size_ || width_ > 1)
      fail_for_shape(lead_, lead_.shown + " is followed by " + count_of(others, "value") +
                                " and the vector has " + std::to_string(size_) +
                                (lead_value_ == 0 ? "; if it is the header that pandas gives, "
                                                    "save with header=False"
                                                  : ", so as a count it does not match"));
    // Among whole numbers, a count that is one out cannot be told from a value.
    const bool stands_out = lead_value_ == static_cast<double>(size_)
                                ? pointed_ > 0 || skipped_.number > lead_.number
                                : lead_value_ == static_cast<double>(others) && pointed_ == others;
    if (others + 1 == size_ && others > 1 && stands_out)
      text_.fail_at(lead_.number, lead_.shown + " may be a count, and then " +
                                      count_of(others, "value") + " follow where " +
                                      std::to_string(size_) +
                                      " are needed; if it is a value, give it a decimal point");
    values_.insert(values_.begin(), lead_value_);
  }

  [[noreturn]] void fail_for_commas(const Line& line) const {
    text_.fail_at(line.number, line.shown +
                                   " may have a decimal comma or a thousands separator; write a "
                                   "decimal point in each number, and no thousands separator");
  }

  [[noreturn]] void fail_for_figure() const {
    text_.fail_at(figure_.number, figure_.shown +
                                      " may be a remark or a value; write it as a plain number, "
                                      "or leave out its column");
  }

  [[noreturn]] void fail_for_shape(const Line& line, const std::string& problem) const {
    if (doubtful_) fail_for_commas(doubtful_);
    text_.fail_at(line.number, problem);
  }

  [[noreturn]] void fail_for_size(const std::string& found) const {
    std::string problem =
        "the file has " + found + ", where the vector has " + std::to_string(size_);
    if (skipped_ && length() < size_)
      problem += "; line " + std::to_string(skipped_.number) + ", " + skipped_.shown +
                 ", is not a number and was skipped";
    if (most_ > 1 && rows_ > 1 && columns_ == size_)
      problem += "; if its rows are the vectors, transpose it";
    fail_for_shape({}, values_.empty() ? problem + "; " + vector_forms : problem);
  }

  TextReader& text_;
  const WantedColumns& wanted_;
  Index size_, most_;
  TableRow row_;
  Title title_;

  /// The numbers after the lead, row by row, and how many of them have a point or an exponent.
  std::vector<double> values_;
  Index pointed_ = 0;
  /// The rows that start with a bare number.
  Index bare_firsts_ = 0;
  Index rows_ = 0, width_ = 0, columns_ = 1;
  std::size_t indent_ = 0;
  char separator_ = ' ';
  Line first_;
  /// Whether that row may be pandas' header, and whether its first number is known to be no index,
  /// as when it has a sign and the one below has none.
  bool numbered_ = false, starts_with_value_ = false;
  bool may_have_index_ = false;

  /// A first line of one whole number.
  Line lead_;
  double lead_value_ = 0;
  /// The rows whose cells may be pieces of one number, and the first of them.
  Index doubtful_rows_ = 0;
  Line doubtful_;
  /// The rows with more cells than the header, of which two may be such pieces.
  Index overfull_rows_ = 0;
  /// The first remark with a digit in it.
  Line figure_;
  /// The first row of empty cells, and the last title, comment or blank line.
  Line gap_, skipped_;
};

}  // namespace

Columns read_plain_numbers(TextReader& text, const WantedColumns& wanted) {
  return PlainReader(text, wanted).read();
}

}  // namespace refrain::detail
