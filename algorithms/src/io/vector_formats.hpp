#pragma once

#include <string>
#include <string_view>

#include <refrain/algorithms/io/vector_file.hpp>

#include "text_reader.hpp"

namespace refrain::detail {

/// Reads `size` numbers from the current line on: a column, a row, or up to `most` columns, which
/// may stand beside an index. Titles and a count may precede them. Throws if the text could be read
/// in two ways.
Columns read_plain_numbers(TextReader& text, Index size, Index most);

}  // namespace refrain::detail

// NumPy's .npy format: the magic, two bytes of version, the length of a header, that header as a
// Python dictionary, and the array's bytes.

namespace refrain::detail::npy {

constexpr std::string_view magic = "\x93NUMPY";

/// Reads a file that holds `size` finite floats or integers, in one row or in each of up to `most`
/// columns.
Columns read(TextReader& file, Index size, Index most);

/// All that precedes `size` doubles in this machine's byte order.
std::string header_for(Index size);

}  // namespace refrain::detail::npy
