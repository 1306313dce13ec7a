#include <algorithm>
#include <string>
#include <utility>

#include "matrix_market_reader.hpp"

namespace refrain::detail::matrix_market {
namespace {

bool has_word(const TextReader& text) {
  return !text.rest_of_line().empty() && text.rest_of_line().front() != '%';
}

std::string next_word_or(TextReader& text, const char* usual) {
  return has_word(text) ? lowercase(text.word({})) : usual;
}

bool is_symmetry(std::string_view word) {
  return word == "general" || word == "symmetric" || word == "skew-symmetric" ||
         word == "hermitian";
}

/// Reads from the format on. Some writers leave out the field or the symmetry.
void read_qualifiers(TextReader& text, Header& header) {
  const std::string format = lowercase(text.word("the format (coordinate or array)"));
  if (format != "coordinate" && format != "array")
    text.fail("the format must be coordinate or array, not ", shown(format));
  if (format == "array") header.indices = 0;

  const std::string word = next_word_or(text, "real");
  const std::string field = is_symmetry(word) ? "real" : word;
  if (field == "complex")
    text.fail(
        "the values are complex, and only real matrices are read; write the system in real "
        "form, at twice the size");
  header.pattern = field == "pattern";
  if (!header.pattern && field != "real" && field != "double" && field != "float" &&
      field != "integer" && field != "unsigned-integer")
    text.fail("the field must be real, integer or pattern, not ", shown(field));
  if (header.is_array() && header.pattern)
    text.fail("an array lists values, so it cannot be a pattern");

  const std::string symmetry = is_symmetry(word) ? word : next_word_or(text, "general");
  if (!is_symmetry(symmetry))
    text.fail("the symmetry must be general, symmetric or skew-symmetric, not ", shown(symmetry));
  if (symmetry != "general")
    header.symmetry = symmetry == "skew-symmetric" ? Symmetry::skew : Symmetry::symmetric;
  text.expect_end_of_line("the banner");
}

/// An array or a vector may leave out its number of columns, which is then 1.
void read_size(TextReader& text, Header& header, bool vector) {
  if (!next_data_line(text)) text.fail("the file ends before the size line");
  const auto number_of = [&](const std::string& what) {
    return text.whole_number("the number of " + what, 0, max_csr_size);
  };
  const Index rows = header.rows = number_of("rows");
  header.columns = header.is_array() && !has_word(text) ? 1 : number_of("columns");
  if (header.is_array()) {
    header.entries = header.symmetry == Symmetry::general ? rows * header.columns
                     : header.symmetry == Symmetry::skew  ? rows * (rows - 1) / 2
                                                          : rows * (rows + 1) / 2;
  } else if (vector && !has_word(text)) {
    header.indices = 1;
    header.entries = std::exchange(header.columns, 1);
  } else {
    header.entries = number_of("entries");
  }
  text.expect_end_of_line("the size");
}

void check_size(const TextReader& text, const Header& header) {
  const std::string size = words(header.rows, " x ", header.columns);
  if (header.symmetry != Symmetry::general && header.rows != header.columns)
    text.fail("a symmetric or skew-symmetric matrix must be square, not ", size);
  if (header.entries > max_csr_size)
    text.fail("an array of ", size, " has over ", max_csr_size, " entries");
  // Rows take memory whether or not the file fills them, so the header's word is not enough.
  constexpr Index rows_on_trust = Index{1} << 24;
  if (std::max(header.rows, header.columns) > rows_on_trust + 2 * header.entries)
    text.fail("a size of ", size, " is implausible for ", header.entries,
              " entries; check the size line");
}

/// How many words the line has, or 0 unless they all look like numbers.
int count_numbers(TextReader& text) {
  int count = 0;
  for (; has_word(text); ++count)
    if (text.word({}).find_first_not_of("0123456789+-.eEdD") != std::string_view::npos) return 0;
  return count;
}

}  // namespace

bool next_data_line(TextReader& text) {
  while (text.next_line())
    if (has_word(text)) return true;
  return false;
}

bool find_banner(TextReader& text) {
  while (text.next_line() && text.rest_of_line().front() == '%') {
    constexpr std::string_view name = "matrixmarket";
    const std::string_view line = text.rest_of_line();
    const std::size_t start = std::min(line.find_first_not_of("% "), line.size());
    if (lowercase(line.substr(start, name.size())) == name) return true;
  }
  return false;
}

void fail_for_lack_of_banner(TextReader& text) {
  if (text.rest_of_line().empty()) text.fail_at(0, "the file is empty, or has only comments");
  const Index line = text.line_number();
  const std::string first = shown(text.rest_of_line());
  while (text.rest_of_line().starts_with('#')) text.next_line();
  const int on_first = count_numbers(text);
  const int on_second = on_first > 0 && next_data_line(text) ? count_numbers(text) : 0;
  const bool array = on_first == 2 && on_second == 1;
  if (!array && on_second != 2 && on_second != 3)
    text.fail_at(line, "a Matrix Market file starts with %%MatrixMarket, not " + first +
                           "; unpack an archive, and convert any other format or encoding to "
                           "Matrix Market text in UTF-8, as scipy.io.mmwrite does");
  const std::string form = array            ? "array real"
                           : on_second == 2 ? "coordinate pattern"
                                            : "coordinate real";
  text.fail_at(line,
               "there is no banner; add \"%%MatrixMarket matrix " + form +
                   " general\" as the first line, with symmetric for general if the file "
                   "lists one triangle" +
                   (array ? "" : ". The next must give the numbers of rows, columns and entries"));
}

Header read_header(TextReader& text) {
  while (text.word("the banner").ends_with('%')) {  // a blank may follow the percent signs
  }
  const std::string object = lowercase(text.word("the object (matrix)"));
  if (object != "matrix" && object != "vector")
    text.fail("the object must be matrix or vector, not ", shown(object));
  Header header;
  read_qualifiers(text, header);
  read_size(text, header, object == "vector");
  check_size(text, header);
  return header;
}

}  // namespace refrain::detail::matrix_market
