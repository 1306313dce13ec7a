#pragma once

// NumPy's .npy format: the magic, two bytes of version, the length of a header, that header as a
// Python dictionary, and the array's bytes.

#include <string>
#include <string_view>
#include <vector>

#include "text_reader.hpp"

namespace refrain::detail::npy {

constexpr std::string_view magic = "\x93NUMPY";

/// Reads a file that holds `size` finite floats or integers, in one row or column.
std::vector<double> read(TextReader& file, Index size);

/// All that precedes `size` doubles in this machine's byte order.
std::string header_for(Index size);

}  // namespace refrain::detail::npy
