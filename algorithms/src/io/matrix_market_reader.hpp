#pragma once

// The stages of reading a Matrix Market file, which the readers of matrices and vectors share.

#include <cstddef>
#include <cstdint>
#include <deque>
#include <string>

#include <refrain/algorithms/io/matrix_market.hpp>
#include <refrain/algorithms/sparse/host_matrix.hpp>

#include "text_reader.hpp"

namespace refrain::detail {

enum class Symmetry : std::uint8_t { general, symmetric, skew };

/// One entry of a matrix, counted from 0.
struct Entry {
  int row;
  int column;
  double value;
};

/// Unlike a vector, it grows without holding its entries twice.
using EntryList = std::deque<Entry>;

/// Sorts entries into CSR, summing duplicates in the order given. Under a symmetry each
/// that is off the diagonal also stands for its mirror image.
HostMatrix assemble(Index rows, Index columns, Symmetry symmetry, EntryList entries);

/// For a file that declares a symmetry yet has entries on both sides of the diagonal: the entries
/// that stand for the matrix, given the file's as a general matrix. It may list each pair once, on
/// either side, or each twice with values that agree. Otherwise this throws, in the name of `file`.
EntryList each_pair_once(const HostMatrix& listed, Symmetry symmetry, const std::string& file);

}  // namespace refrain::detail

namespace refrain::detail::matrix_market {

/// What the banner and the size line say.
struct Header {
  /// The number of indices before each value: none in an array, one in a coordinate vector, and
  /// otherwise two.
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
/// Throws for a file in which `find_banner` found none, with the line to add.
[[noreturn]] void fail_for_lack_of_banner(TextReader& text);

Header read_header(TextReader& text);
HostMatrix read_body(TextReader& text, const Header& header, SizeCheck check);

/// Moves to the next line that is neither blank nor a comment, if there is one.
bool next_data_line(TextReader& text);

}  // namespace refrain::detail::matrix_market
