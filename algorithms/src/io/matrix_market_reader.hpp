#pragma once

// The stages of reading a Matrix Market file, which the readers of matrices and vectors share.

#include <cstddef>

#include <refrain/algorithms/io/matrix_market.hpp>

#include "entry_list.hpp"
#include "text_reader.hpp"

namespace refrain::detail::matrix_market {

/// What the banner and the size line say.
struct Header {
  /// How many precede each value: none in an array, one in a coordinate vector, and otherwise two.
  std::size_t indices = 2;
  bool pattern = false;
  Symmetry symmetry = Symmetry::general;
  Index rows = 0;
  Index columns = 0;
  /// How many the file lists.
  Index entries = 0;

  bool is_array() const { return indices == 0; }
};

/// Moves past the opening comments and tells whether a banner is among them. If so it stops there,
/// and if not at the first other line, if there is one.
bool find_banner(TextReader& text);
/// Says what a file needs in which that found none.
[[noreturn]] void fail_for_lack_of_banner(TextReader& text);

Header read_header(TextReader& text);
HostMatrix read_body(TextReader& text, const Header& header, SizeCheck check);

/// Moves to the next line that is neither blank nor a comment, if there is one.
bool next_data_line(TextReader& text);

}  // namespace refrain::detail::matrix_market
