#pragma once

#include <string>
#include <string_view>

namespace refrain::detail {

/// Text that is safe on a terminal. UTF-8 stays, but for the characters that control a terminal or
/// reorder a line. Their bytes, and those that are not UTF-8, become codes such as \x1b.
std::string printable(std::string_view text);

/// A word of a file in quotes, for an error. It is shortened, and all but ASCII becomes codes, so
/// that an odd minus sign or blank shows.
std::string shown(std::string_view word);

}  // namespace refrain::detail
