#include <array>
#include <charconv>

#include <refrain/core/base/error.hpp>

namespace refrain::detail {

std::string in_quotes(std::string_view text) { return '"' + std::string(text) + '"'; }

std::string to_text(double value) {
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), value).ptr};
}

void fail(std::string_view operation, std::string_view label, std::string_view problem) {
  std::string message(operation);
  if (!label.empty()) message.append(" ").append(in_quotes(label));
  throw Error(message.append(": ").append(problem));
}

}  // namespace refrain::detail
