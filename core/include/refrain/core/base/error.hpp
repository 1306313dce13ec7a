#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

namespace refrain {

/// What the library throws. The message names the operation, the object and the cause.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

namespace detail {

/// `text` in double quotes.
std::string in_quotes(std::string_view text);

/// The shortest text that reads back as `value`.
std::string to_text(double value);

/// Throws `operation "label": problem`, leaving out an empty label.
[[noreturn]] void fail(std::string_view operation, std::string_view label,
                       std::string_view problem);

}  // namespace detail
}  // namespace refrain
