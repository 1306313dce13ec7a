#include <algorithm>
#include <bit>

#include <refrain/algorithms/io/detail/printable.hpp>
#include <refrain/core/base/error.hpp>

namespace refrain::detail {
namespace {

/// The bytes of the first character if it is printable ASCII, or else 0.
std::size_t ascii_length(std::string_view text) { return text[0] >= ' ' && text[0] <= '~' ? 1 : 0; }

/// The same for printable UTF-8.
std::size_t utf8_length(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  const auto length = static_cast<std::size_t>(std::countl_one(lead));
  if (length < 2 || length > std::min<std::size_t>(4, text.size())) return ascii_length(text);
  unsigned code = lead & 0x7FU >> length;
  for (const char c : text.substr(1, length - 1)) {
    if ((c & 0xC0) != 0x80) return 0;
    code = code << 6 | (c & 0x3F);
  }
  // Below these lie the C1 controls, and what has a shorter spelling.
  constexpr unsigned least[] = {0xA0, 0x800, 0x10000};
  const bool valid = code >= least[length - 2] && code <= 0x10FFFF && code >> 11 != 0xD800 >> 11;
  const bool reorders = (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
  return valid && !reorders ? length : 0;
}

std::string with_codes(std::string_view text, std::size_t (*length_kept)(std::string_view)) {
  constexpr std::string_view hex = "0123456789abcdef";
  std::string safe;
  while (!text.empty()) {
    const std::size_t length = length_kept(text);
    const auto byte = static_cast<unsigned char>(text[0]);
    if (length > 0)
      safe += text.substr(0, length);
    else
      safe += {'\\', 'x', hex[byte / 16], hex[byte % 16]};
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return safe;
}

}  // namespace

std::string printable(std::string_view text) { return with_codes(text, utf8_length); }

std::string shown(std::string_view word) {
  constexpr std::size_t longest = 40;
  return in_quotes(with_codes(word.substr(0, longest), ascii_length) +
                   (word.size() > longest ? "..." : ""));
}

}  // namespace refrain::detail
