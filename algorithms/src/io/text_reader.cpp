#include "text_reader.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>
#include <utility>

#include <refrain/core/base/error.hpp>

namespace refrain::detail {
namespace {

constexpr std::size_t block_bytes = std::size_t{1} << 18;

std::string_view without_plus(std::string_view word) {
  return word.size() > 1 && word[0] == '+' && word[1] != '-' ? word.substr(1) : word;
}

/// Parses all of `text`, or gives the error.
template <class Number>
std::errc parse(std::string_view text, Number& number) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return end == text.data() + text.size() ? error : std::errc::invalid_argument;
}

/// Respells a Fortran exponent: 1D+03, and 1.5-100, where a third digit has pushed out the letter.
std::string with_c_exponent(std::string_view word) {
  std::string text(word);
  if (const std::size_t letter = text.find_first_of("dD"); letter != std::string::npos)
    text[letter] = 'e';
  else if (text.size() > 4 && text.find_last_of("+-") == text.size() - 4 &&
           text.find('.') != std::string::npos && text.find_first_of("eE") == std::string::npos)
    text.insert(text.size() - 4, "e");
  return text;
}

/// Whether a well-formed number that no double can hold is too small, rather than too large.
bool underflows(std::string_view text) {
  const std::size_t letter = std::min(text.find_first_of("eE"), text.size());
  const std::string_view digits = text.substr(0, letter);
  const auto point = static_cast<Index>(std::min(digits.find('.'), digits.size()));
  const auto leading = static_cast<Index>(digits.find_first_of("123456789"));
  int exponent = 0;
  if (letter < text.size() && parse(without_plus(text.substr(letter + 1)), exponent) != std::errc{})
    return text[letter + 1] == '-';
  return point - leading + exponent < 0;
}

}  // namespace

std::string lowercase(std::string_view word) {
  std::string text(word);
  for (char& c : text)
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  return text;
}

TextReader::TextReader(std::istream& input, const std::string& name, std::size_t longest_line)
    : bytes_(input, name), longest_line_(std::max(longest_line, std::size_t{1} << 24)) {
  refill();
  if (buffer_.starts_with("\xEF\xBB\xBF")) next_ = 3;  // a byte-order mark
}

bool TextReader::refill() {
  buffer_.erase(0, std::exchange(next_, 0));
  const std::size_t kept = buffer_.size();
  if (kept > longest_line_) {
    ++line_number_;
    fail("the line is longer than ", longest_line_, " bytes");
  }
  buffer_.resize(kept + block_bytes);
  buffer_.resize(kept + bytes_.read({buffer_.data() + kept, block_bytes}));
  return buffer_.size() > kept;
}

std::string_view TextReader::bytes(std::size_t count) {
  while (buffer_.size() - next_ < count && refill()) {
  }
  const std::string_view taken = std::string_view(buffer_).substr(next_, count);
  next_ += taken.size();
  return taken;
}

std::size_t TextReader::find_line_end(std::size_t from) const {
  // strcspn is vectorised. It also stops at a NUL, such as the string's terminator.
  for (;; ++from) {
    from += std::strcspn(buffer_.c_str() + from, "\n\r");
    if (from == buffer_.size() || buffer_[from] != '\0') return from;
  }
}

bool TextReader::next_line() {
  line_ = {};
  do {
    std::size_t length = 0;
    do {
      length = find_line_end(next_ + length) - next_;
    } while (next_ + length == buffer_.size() && refill());
    if (next_ == buffer_.size()) return false;

    const char ending = buffer_[next_ + length];  // the string's terminator at the end of the input
    const bool ends_crlf = after_carriage_return_ && length == 0 && ending == '\n';
    if (!ends_crlf) ++line_number_;
    after_carriage_return_ = ending == '\r';
    line_ = std::string_view(buffer_).substr(next_, length);
    next_ = std::min(next_ + length + 1, buffer_.size());
    skip_blanks();
  } while (line_.empty());
  return true;
}

void TextReader::skip_blanks() {
  std::size_t blanks = 0;
  while (blanks < line_.size() && is_blank(line_[blanks])) ++blanks;
  line_.remove_prefix(blanks);
}

std::string_view TextReader::word(std::string_view what) {
  if (line_.empty()) fail("the line ends before ", what);
  const std::string_view found(line_.begin(), std::ranges::find_if(line_, is_blank));
  line_.remove_prefix(found.size());
  skip_blanks();
  return found;
}

// The buffer's terminator stops each of these loops.
bool TextReader::next_plain_line(std::span<const Index> most, Index* counts, double* value) {
  const char* next = buffer_.c_str() + next_;
  const auto skip = [&] {
    while (*next == ' ' || *next == '\t') ++next;
  };
  if (after_carriage_return_ && *next == '\n') ++next;
  for (const Index limit : most) {
    skip();
    Index count = 0;
    for (; is_digit(*next) && count <= limit; ++next) count = 10 * count + (*next - '0');
    if (count < 1 || count > limit || *next > ' ') return false;
    *counts++ = count;
  }
  skip();
  if (value != nullptr) {
    const auto [end, error] = std::from_chars(next, buffer_.c_str() + buffer_.size(), *value);
    if (error != std::errc{} || !std::isfinite(*value)) return false;
    next = end;
    skip();
  }
  if (*next != '\n' && *next != '\r') return false;
  after_carriage_return_ = *next == '\r';
  next_ = static_cast<std::size_t>(next - buffer_.c_str()) + 1;
  ++line_number_;
  return true;
}

Index TextReader::whole_number(std::string_view what, Index least, Index most) {
  const std::string_view text = word(what);
  Index number = 0;
  const std::errc error = parse(without_plus(text), number);
  if (error == std::errc::invalid_argument)
    fail(what, " must be a whole number, not ", shown(text));
  if (error != std::errc{} || number < least || number > most)
    fail(what, " must be between ", least, " and ", most, ", not ", shown(text));
  return number;
}

double TextReader::real_number(std::string_view text) const {
  double number = 0;
  if (parse(without_plus(text), number) != std::errc{}) {
    const std::string respelled = with_c_exponent(without_plus(text));
    const std::errc error = parse(respelled, number);
    if (error == std::errc::invalid_argument)
      fail("the value must be a number, not ", shown(text),
           (text.find(',') != std::string_view::npos
                ? "; write a decimal point, and no decimal comma or thousands separator"
                : ""));
    if (error != std::errc{}) {
      if (!underflows(respelled)) fail("the value ", shown(text), " is too large for a double");
      number = respelled.front() == '-' ? -0.0 : 0.0;
    }
  }
  if (!std::isfinite(number)) fail("the value ", shown(text), " is not finite");
  return number;
}

void TextReader::expect_end_of_line(std::string_view after) {
  if (!line_.empty() && line_.front() != '%')
    fail("unexpected ", shown(word({})), " after ", after);
}

void TextReader::fail_at(Index line, const std::string& problem) const {
  throw Error(name() + (line > 0 ? ":" + std::to_string(line) : "") + ": " + problem);
}

}  // namespace refrain::detail
