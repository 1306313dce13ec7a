#include "other_formats.hpp"

#include <algorithm>
#include <array>

namespace refrain::detail {
namespace {

struct Signature {
  std::size_t place;
  std::string_view bytes, advice;
};

constexpr std::string_view utf16 = "this is UTF-16 text; save it as UTF-8";
constexpr std::array signatures{
    Signature{
        257, "ustar",
        "this is a tar archive; unpack the .mtx file with tar -xf, which also takes a .tar.gz"},
    Signature{0, "\x1F\x8B", "this was compressed with gzip twice; unpack it with gunzip"},
    Signature{0, "BZh", "this is compressed with bzip2; unpack it with bunzip2"},
    Signature{1, "7zXZ", "this is compressed with xz; unpack it with unxz"},
    Signature{0, "\x28\xB5\x2F\xFD", "this is compressed with zstd; unpack it with unzstd"},
    Signature{0, "PK\x03\x04",
              "this is a zip archive; unpack the .mtx file, or for an .npz write one with "
              "scipy.io.mmwrite"},
    Signature{0, "MATLAB ",
              "this is a MATLAB file; get the Matrix Market version, or write one with mmwrite"},
    Signature{0, "\xFF\xFE", utf16},
    Signature{0, "\xFE\xFF", utf16}};

/// Whether the third line opens with a Harwell-Boeing type, such as RSA.
bool is_harwell_boeing(std::string_view text) {
  for (int line = 0; line < 2; ++line)
    text.remove_prefix(std::min(text.find('\n'), text.size() - 1) + 1);
  const auto among = [&](std::size_t k, std::string_view letters) {
    return letters.find(text[k]) != letters.npos;
  };
  return text.size() > 3 && among(0, "rcpiqRCPIQ") && among(1, "suhzrSUHZR") && among(2, "aeAE") &&
         text[3] == ' ';
}

}  // namespace

std::string_view name_other_format(std::string_view opening) {
  for (const auto& [place, bytes, advice] : signatures)
    if (opening.size() > place && opening.substr(place).starts_with(bytes)) return advice;
  if (is_harwell_boeing(opening))
    return "this is a Harwell-Boeing file; convert it, or get the Matrix Market version";
  return {};
}

}  // namespace refrain::detail
