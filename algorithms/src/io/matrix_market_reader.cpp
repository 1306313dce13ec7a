#include "matrix_market_reader.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <refrain/algorithms/io/detail/files.hpp>
#include <refrain/core/base/detail/host_memory.hpp>

namespace refrain {
namespace detail::matrix_market {
namespace {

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
  if (!text.next_plain_line({size, header.indices}, place, header.pattern ? nullptr : &value)) {
    if (!next_data_line(text))
      text.fail("the file ends after ", listed, " of its ", header.entries, " entries");
    if (header.indices > 0) place[0] = text.whole_number("the row index", 1, header.rows);
    if (header.indices > 1) place[1] = text.whole_number("the column index", 1, header.columns);
    if (!header.pattern) value = text.real_number(text.word("the value"));
    text.expect_end_of_line("the entry");
  }
  return {static_cast<int>(place[0] - 1), static_cast<int>(place[1] - 1), value};
}

/// Throws unless the entries and the matrix made of them will fit.
void require_memory(const TextReader& text, const Header& header) {
  const auto listed = static_cast<double>(header.entries);
  const double stored = header.symmetry == Symmetry::general ? listed : 2 * listed;
  require_host_bytes(text.name() + ": the matrix",
                     listed * sizeof(Entry) + stored * (sizeof(int) + sizeof(double)) +
                         static_cast<double>(header.rows) * sizeof(int));
}

struct Listing {
  EntryList entries;
  /// How many lie below the diagonal and above it. They are counted only under a symmetry.
  Index below = 0, above = 0;

  bool on_both_sides() const { return below > 0 && above > 0; }
};

Listing read_entries(TextReader& text, const Header& header, SizeCheck check) {
  // A short file with a vast size line is damaged, not too large. So the memory is checked only
  // once this many entries have been read.
  const Index enough_to_believe = std::min<Index>(header.entries - 1, 10'000);
  const bool general = header.symmetry == Symmetry::general;
  Listing listing;
  ArrayOrder order(header);
  for (Index listed = 0; listed < header.entries; ++listed) {
    Entry entry = read_entry(text, header, listed);
    if (header.is_array()) entry = order.next(entry.value);
    if (listed == enough_to_believe) {
      require_memory(text, header);
      const Index mirrored = general || listing.on_both_sides() ? 0 : header.entries - header.rows;
      check(header.rows, header.entries + std::max<Index>(mirrored, 0));
    }
    listing.entries.push_back(entry);
    if (general) continue;
    if (header.symmetry == Symmetry::skew && entry.row == entry.column && entry.value != 0)
      text.fail("the diagonal of a skew-symmetric matrix must be zero");
    listing.below += static_cast<Index>(entry.row > entry.column);
    listing.above += static_cast<Index>(entry.row < entry.column);
    if (listed + listing.below + listing.above >= max_csr_size)
      text.fail("the matrix has over ", max_csr_size, " entries");
  }
  if (next_data_line(text))
    text.fail("there are more than the ", header.entries, " entries that the size line gives",
              (header.is_array() && !general
                   ? "; if the array lists both triangles, write general in the banner"
                   : ""));
  return listing;
}

}  // namespace

HostMatrix read_body(TextReader& text, const Header& header, SizeCheck check) {
  Listing listing = read_entries(text, header, check);
  const auto assembled = [&](Symmetry symmetry) {
    HostMatrix a = assemble(header.rows, header.columns, symmetry, std::move(listing.entries));
    if (!std::ranges::all_of(a.values, [](double value) { return std::isfinite(value); }))
      text.fail_at(0, "entries in the same place add up to more than a double can hold");
    return a;
  };
  if (listing.on_both_sides())
    listing.entries = each_pair_once(assembled(Symmetry::general), header.symmetry, text.name());
  return assembled(header.symmetry);
}

}  // namespace detail::matrix_market

HostMatrix detail::read_matrix(std::istream& input, const std::string& name, SizeCheck check) {
  TextReader text(input, name);
  if (!matrix_market::find_banner(text)) matrix_market::fail_for_lack_of_banner(text);
  return matrix_market::read_body(text, matrix_market::read_header(text), check);
}

HostMatrix read_matrix_market(std::istream& input, const std::string& name) {
  return detail::read_matrix(input, name, [](Index, Index) {});
}

HostMatrix read_matrix_market(const std::string& path) {
  std::ifstream file = detail::open_input(path);
  return read_matrix_market(file, path);
}

}  // namespace refrain
