#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstdint>

#include <refrain/core/base/error.hpp>

#include "vector_formats.hpp"

namespace refrain::detail::npy {
namespace {

/// A type as NumPy spells it, such as <f8.
struct Dtype {
  bool big_endian;
  char kind;
  std::size_t bytes;
};

std::uint64_t to_bits(std::string_view bytes, bool big_endian = false) {
  std::uint64_t bits = 0;
  for (std::size_t k = 0; k < bytes.size(); ++k)
    bits = bits << 8 | static_cast<unsigned char>(bytes[big_endian ? k : bytes.size() - 1 - k]);
  return bits;
}

/// A sign, 5 bits of exponent and 10 of fraction.
double from_half(std::uint64_t bits) {
  const auto exponent = static_cast<int>(bits >> 10 & 31), fraction = static_cast<int>(bits & 1023);
  const double size = exponent == 31  ? (fraction == 0 ? INFINITY : NAN)
                      : exponent == 0 ? std::ldexp(fraction, -24)
                                      : std::ldexp(1024 + fraction, exponent - 25);
  return bits >> 15 != 0 ? -size : size;
}

double to_double(std::string_view bytes, const Dtype& type) {
  const std::uint64_t bits = to_bits(bytes, type.big_endian);
  const std::size_t unused = 64 - 8 * type.bytes;
  if (type.kind == 'u') return static_cast<double>(bits);
  if (type.kind == 'i')
    return static_cast<double>(static_cast<std::int64_t>(bits << unused) >> unused);
  if (type.bytes == 2) return from_half(bits);
  if (type.bytes == 4) return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  return std::bit_cast<double>(bits);
}

/// The header's dictionary, without its blanks and with single quotes.
std::string read_dictionary(TextReader& file) {
  const auto take = [&](std::size_t count) {
    const std::string_view bytes = file.bytes(count);
    if (bytes.size() < count) file.fail("the file ends within its .npy header");
    return bytes;
  };
  const int version = static_cast<unsigned char>(take(magic.size() + 2)[magic.size()]);
  if (version < 1 || version > 3) file.fail("the .npy version must be 1, 2 or 3, not ", version);
  const std::uint64_t length = to_bits(take(version == 1 ? 2 : 4));
  if (length > 1 << 16) file.fail("the .npy header is too long for a vector's");
  std::string dictionary(take(length));
  std::erase(dictionary, ' ');
  std::ranges::replace(dictionary, '"', '\'');
  return dictionary;
}

/// What follows a key, up to the first of `ends` after its opening quote or bracket.
std::string value_of(const TextReader& file, const std::string& dictionary, const std::string& key,
                     const char* ends) {
  const std::size_t place = dictionary.find("'" + key + "':"), start = place + key.size() + 4;
  if (place == std::string::npos || start > dictionary.size())
    file.fail("the .npy header has no ", key);
  return dictionary.substr(start, dictionary.find_first_of(ends, start) - start);
}

Dtype parse_dtype(const TextReader& file, const std::string& name) {
  constexpr std::array types{"f2", "f4", "f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8"};
  if (name.find_first_of("<>|") != 0 || std::ranges::find(types, name.substr(1)) == types.end())
    file.fail("the dtype must be a float or an integer of up to 64 bits, not ",
              (name.starts_with('(') ? "a record" : shown(name)),
              "; save a real array with astype(float)");
  return {name[0] == '>', name[1], static_cast<std::size_t>(name[2] - '0')};
}

/// Gives the number of vectors.
Index check_shape(const TextReader& file, std::string shape, Index size, Index most) {
  std::erase(shape, 'L');  // as Python 2 ends its integers
  const std::string n = std::to_string(size);
  if (shape == n + "," || shape == "1," + n) return 1;
  Index count = 0;
  std::from_chars(shape.data() + (shape.find(',') + 1), shape.data() + shape.size(), count);
  if (1 <= count && count <= most && shape == words(n, ",", count)) return count;
  file.fail("the shape must be (", n, ",), (", n, ",1)",
            most > 1 ? words(" to (", n, ",", most, ")") : "", " or (1,", n, "), not ",
            shown("(" + shape + ")"));
}

}  // namespace

Columns read(TextReader& file, const WantedColumns& wanted) {
  const Index size = wanted.size;
  const std::string dictionary = read_dictionary(file);
  const Dtype type = parse_dtype(file, value_of(file, dictionary, "descr", "'"));
  const Index count =
      check_shape(file, value_of(file, dictionary, "shape", ")"), size, wanted.most);
  wanted.check(count);
  const bool by_columns = dictionary.find("'fortran_order':True") != std::string::npos;
  std::vector<double> values(size * count);
  for (Index i = 0; i < size * count; ++i) {
    const std::string_view bytes = file.bytes(type.bytes);
    if (bytes.size() < type.bytes)
      file.fail("the file ends after ", i, " of its ", size * count, " values");
    const double value = to_double(bytes, type);
    if (!std::isfinite(value))
      file.fail("the value at index ", i, " is ", value, ", which is not finite");
    values[by_columns ? i % size * count + i / size : i] = value;
  }
  if (!file.bytes(1).empty()) file.fail("more data follow the array; save one array in a file");
  return {count, std::move(values)};
}

std::string header_for(Index size, Index count) {
  constexpr std::size_t whole = 128;  // NumPy aligns the data to 64 bytes
  constexpr char length = whole - magic.size() - 4;
  std::string header = std::string(magic) + std::string{1, 0, length, 0} + "{'descr': '" +
                       (std::endian::native == std::endian::big ? ">" : "<") +
                       "f8', 'fortran_order': False, 'shape': (" +
                       (count == 1 ? words(size, ",") : words(size, ", ", count)) + "), }";
  header.resize(whole - 1, ' ');
  return header + '\n';
}

}  // namespace refrain::detail::npy
