#pragma once

#include <string>
#include <string_view>

#include <refrain/algorithms/io/vector_file.hpp>

#include "text_reader.hpp"

namespace refrain::detail {

/// Reads numbers from the current line on: a row, or columns, which may stand beside an index.
/// Titles and a count may precede them. Throws if the text could be read in two ways.
Columns read_plain_numbers(TextReader& text, const WantedColumns& wanted);

}  // namespace refrain::detail

// NumPy's .npy format: the magic, two bytes of version, the length of a header, that header as a
// Python dictionary, and the array's bytes.

namespace refrain::detail::npy {

constexpr std::string_view magic = "\x93NUMPY";

/// Reads a file that holds finite floats or integers, in one row or in columns.
Columns read(TextReader& file, const WantedColumns& wanted);

/// All that precedes `size` rows of `count` doubles in this machine's byte order.
std::string header_for(Index size, Index count);

}  // namespace refrain::detail::npy
