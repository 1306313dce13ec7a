#pragma once

#include <concepts>
#include <cstdint>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

namespace refrain {

/// The exception that the library throws. Its message names the operation, the object and the
/// cause.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

namespace detail {

/// `text` in double quotes.
std::string in_quotes(std::string_view text);

/// The shortest text that reads back as `value`.
std::string to_text(double value);

/// The numbers with `separator` between them, as "3 x 5".
std::string join_numbers(std::span<const std::int64_t> numbers, std::string_view separator);

/// Concatenates strings and numbers.
template <class... Pieces>
std::string words(const Pieces&... pieces) {
  const auto text_of = []<class Piece>(const Piece& piece) {
    if constexpr (std::floating_point<Piece>)
      return to_text(piece);
    else if constexpr (std::integral<Piece>)
      return std::to_string(piece);
    else
      return std::string_view(piece);
  };
  std::string text;
  (text.append(text_of(pieces)), ...);
  return text;
}

/// Throws `operation "label": problem`, leaving out an empty label. The problem may come in pieces.
[[noreturn]] void fail(std::string_view operation, std::string_view label,
                       std::string_view problem);
template <class First, class Second, class... Rest>
[[noreturn]] void fail(std::string_view operation, std::string_view label, const First& first,
                       const Second& second, const Rest&... rest) {
  fail(operation, label, words(first, second, rest...));
}

/// Returns `value`, or throws if it is outside [least, most]. The message calls it `what`.
std::int64_t in_range(std::string_view operation, std::string_view label, std::string_view what,
                      std::int64_t value, std::int64_t least, std::int64_t most = INT64_MAX);

}  // namespace detail
}  // namespace refrain
