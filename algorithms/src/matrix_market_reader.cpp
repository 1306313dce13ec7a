#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <system_error>
#include <utility>

#include <refrain/algorithms/matrix_market.hpp>
#include <refrain/core/error.hpp>
#include <refrain/core/host_memory.hpp>

#include "entry_list.hpp"
#include "other_formats.hpp"
#include "text_reader.hpp"

namespace refrain {
namespace {

using detail::Entry;
using detail::EntryList;
using detail::max_csr_size;
using detail::shown;
using detail::Symmetry;
using detail::TextReader;

struct Header {
  bool array = false;
  bool pattern = false;
  Symmetry symmetry = Symmetry::general;
  Index rows = 0;
  Index columns = 0;
  /// How many the file lists.
  Index entries = 0;
};

std::string lowercase(std::string_view word) {
  std::string text(word);
  for (char& c : text)
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  return text;
}

void read_banner(TextReader& text, Header& header) {
  if (text.opening().empty()) text.fail("the file is empty");
  const std::string_view other_format = detail::name_other_format(text.opening());
  if (!text.next_line()) text.fail("the file is blank");
  const std::string_view first = text.word("the banner");
  if (lowercase(first) != "%%matrixmarket") {
    if (!other_format.empty()) throw Error(text.name() + ": " + std::string(other_format));
    text.fail("a Matrix Market file starts with %%MatrixMarket, not " + shown(first));
  }

  const std::string object = lowercase(text.word("the object (matrix)"));
  if (object != "matrix")
    text.fail("the object must be \"matrix\", not " + shown(object) +
              "; a vector is a matrix of one column");

  const std::string format = lowercase(text.word("the format (coordinate or array)"));
  if (format != "coordinate" && format != "array")
    text.fail("the format must be coordinate or array, not " + shown(format));
  header.array = format == "array";

  const std::string field = lowercase(text.word("the field (real, integer or pattern)"));
  if (field == "complex")
    text.fail(
        "the values are complex, and only real matrices are read; write the system in real "
        "form, at twice the size");
  if (field != "real" && field != "double" && field != "integer" && field != "pattern")
    text.fail("the field must be real, integer or pattern, not " + shown(field));
  header.pattern = field == "pattern";
  if (header.array && header.pattern) text.fail("an array lists values, so it cannot be a pattern");

  const std::string symmetry = lowercase(text.word("the symmetry (such as general)"));
  if (symmetry == "symmetric" || symmetry == "hermitian")
    header.symmetry = Symmetry::symmetric;
  else if (symmetry == "skew-symmetric")
    header.symmetry = Symmetry::skew;
  else if (symmetry != "general")
    text.fail("the symmetry must be general, symmetric or skew-symmetric, not " + shown(symmetry));
  text.expect_end_of_line("the banner");
}

bool next_data_line(TextReader& text) {
  while (text.next_line())
    if (text.rest_of_line().front() != '%') return true;
  return false;
}

void read_size(TextReader& text, Header& header) {
  if (!next_data_line(text)) text.fail("the file ends before the size line");
  const Index rows = header.rows = text.whole_number("the number of rows", 0, max_csr_size);
  header.columns = text.whole_number("the number of columns", 0, max_csr_size);
  const std::string size = std::to_string(rows) + " x " + std::to_string(header.columns);
  if (header.symmetry != Symmetry::general && rows != header.columns)
    text.fail("a symmetric or skew-symmetric matrix must be square, not " + size);
  if (!header.array)
    header.entries = text.whole_number("the number of entries", 0, max_csr_size);
  else if (header.symmetry == Symmetry::general)
    header.entries = rows * header.columns;
  else
    header.entries = rows * (header.symmetry == Symmetry::skew ? rows - 1 : rows + 1) / 2;
  text.expect_end_of_line("the size");

  if (header.entries > max_csr_size)
    text.fail("an array of " + size + " has over " + std::to_string(max_csr_size) + " entries");
  // Rows take memory whether or not the file fills them, so the header's word is not enough.
  constexpr Index rows_on_trust = Index{1} << 24;
  if (std::max(rows, header.columns) > rows_on_trust + 2 * header.entries)
    text.fail("a size of " + size + " is implausible for " + std::to_string(header.entries) +
              " entries; check the size line");
}

/// The places of an array's values: by columns, and only the lower triangle under a symmetry.
class ArrayOrder {
 public:
  explicit ArrayOrder(const Header& header) : header_(&header), row_(top_of(0)) {}

  Entry next(double value) {
    if (row_ == header_->rows) row_ = top_of(++column_);
    return {row_++, column_, value};
  }

 private:
  int top_of(int column) const {
    if (header_->symmetry == Symmetry::general) return 0;
    return header_->symmetry == Symmetry::skew ? column + 1 : column;
  }

  const Header* header_;
  int row_;
  int column_ = 0;
};

/// Reads the line after `listed` entries. An array's has only the value.
Entry read_entry(TextReader& text, const Header& header, Index listed) {
  const Index size[] = {header.rows, header.columns};
  Index place[] = {1, 1};
  double value = 1;
  if (!text.next_plain_line({size, header.array ? 0U : 2U}, place,
                            header.pattern ? nullptr : &value)) {
    if (!next_data_line(text))
      text.fail("the file ends after " + std::to_string(listed) + " of its " +
                std::to_string(header.entries) + " entries");
    if (!header.array) {
      place[0] = text.whole_number("the row index", 1, header.rows);
      place[1] = text.whole_number("the column index", 1, header.columns);
    }
    if (!header.pattern) value = text.real_number();
    text.expect_end_of_line("the entry");
  }
  return {static_cast<int>(place[0] - 1), static_cast<int>(place[1] - 1), value};
}

/// Throws unless the entries and the matrix made of them will fit.
void require_memory(const TextReader& text, const Header& header) {
  const auto listed = static_cast<double>(header.entries);
  const double stored = header.symmetry == Symmetry::general ? listed : 2 * listed;
  detail::require_host_bytes(text.name() + ": the matrix",
                             listed * sizeof(Entry) + stored * (sizeof(int) + sizeof(double)) +
                                 static_cast<double>(header.rows) * sizeof(int));
}

EntryList read_entries(TextReader& text, const Header& header) {
  // A short file with a vast header is damaged, not too large, and this many entries tell which.
  const Index enough_to_believe = std::min<Index>(header.entries - 1, 10'000);
  EntryList entries;
  ArrayOrder order(header);
  for (Index listed = 0, stored = 0; listed < header.entries; ++listed) {
    Entry entry = read_entry(text, header, listed);
    if (header.array) entry = order.next(entry.value);
    if (listed == enough_to_believe) require_memory(text, header);
    if (header.symmetry == Symmetry::skew && entry.row == entry.column && entry.value != 0)
      text.fail("the diagonal of a skew-symmetric matrix must be zero");
    stored += header.symmetry != Symmetry::general && entry.row != entry.column ? 2 : 1;
    if (stored > max_csr_size)
      text.fail("the matrix has over " + std::to_string(max_csr_size) + " entries");
    entries.push_back(entry);
  }
  if (next_data_line(text))
    text.fail("there are more than the " + std::to_string(header.entries) +
              " entries that the size line gives");
  return entries;
}

}  // namespace

HostMatrix read_matrix_market(std::istream& input, const std::string& name) {
  TextReader text(input, name);
  Header header;
  read_banner(text, header);
  read_size(text, header);
  HostMatrix matrix =
      detail::assemble(header.rows, header.columns, header.symmetry, read_entries(text, header));
  if (!std::ranges::all_of(matrix.values, [](double value) { return std::isfinite(value); }))
    throw Error(name + ": entries in the same place add up to more than a double can hold");
  return matrix;
}

HostMatrix read_matrix_market(const std::string& path) {
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored))
    throw Error(path + ": this is a folder; name the .mtx file in it");
  std::ifstream file(path, std::ios::binary);
  if (!file) throw Error(path + ": cannot open: " + std::generic_category().message(errno));
  return read_matrix_market(file, path);
}

}  // namespace refrain
