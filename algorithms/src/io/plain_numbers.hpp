#pragma once

#include <vector>

#include "text_reader.hpp"

namespace refrain::detail {

/// Reads `size` numbers from the current line on: a column, a row, or a column beside an index.
/// Titles and a count may precede them. Throws if the text could be read in two ways.
std::vector<double> read_plain_numbers(TextReader& text, Index size);

}  // namespace refrain::detail
