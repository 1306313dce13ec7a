#include "text_reader.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <utility>

#include <refrain/core/error.hpp>

namespace refrain::detail {
namespace {

constexpr std::size_t block_bytes = std::size_t{1} << 18;
constexpr std::size_t longest_line = std::size_t{1} << 24;

bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\f' || c == '\v'; }
bool is_line_end(char c) { return c == '\n' || c == '\r'; }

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

std::string shown(std::string_view word) {
  constexpr std::size_t longest = 40;
  constexpr std::string_view hex = "0123456789abcdef";
  std::string text;
  for (const char c : word.substr(0, longest)) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte >= ' ' && byte <= '~')
      text += c;
    else
      text += {'\\', 'x', hex[byte / 16], hex[byte % 16]};
  }
  return in_quotes(word.size() > longest ? text + "..." : text);
}

TextReader::TextReader(std::istream& input, std::string name)
    : input_(&input), name_(std::move(name)) {
  refill();
  if (buffer_.starts_with("\xEF\xBB\xBF")) next_ = 3;  // a byte-order mark
}

bool TextReader::refill() {
  buffer_.erase(0, std::exchange(next_, 0));
  const std::size_t kept = buffer_.size();
  if (kept > longest_line) {
    ++line_number_;
    fail("the line is longer than " + std::to_string(longest_line) + " bytes");
  }
  buffer_.resize(kept + block_bytes);
  input_->read(buffer_.data() + kept, block_bytes);
  buffer_.resize(kept + static_cast<std::size_t>(input_->gcount()));
  if (input_->bad()) fail("the file cannot be read");
  return buffer_.size() > kept;
}

bool TextReader::next_line() {
  do {
    std::size_t length = 0;
    do {
      while (next_ + length < buffer_.size() && !is_line_end(buffer_[next_ + length])) ++length;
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
  while (!line_.empty() && is_blank(line_.front())) line_.remove_prefix(1);
}

std::string_view TextReader::word(std::string_view what) {
  if (line_.empty()) fail("the line ends before " + std::string(what));
  const std::string_view found(line_.begin(), std::ranges::find_if(line_, is_blank));
  line_.remove_prefix(found.size());
  skip_blanks();
  return found;
}

Index TextReader::whole_number(std::string_view what, Index least, Index most) {
  const std::string_view text = word(what);
  Index number = 0;
  const std::errc error = parse(without_plus(text), number);
  if (error == std::errc::invalid_argument)
    fail(std::string(what) + " must be a whole number, not " + shown(text));
  if (error != std::errc{} || number < least || number > most)
    fail(std::string(what) + " must be between " + std::to_string(least) + " and " +
         std::to_string(most) + ", not " + shown(text));
  return number;
}

double TextReader::real_number() {
  const std::string_view text = word("the value");
  double number = 0;
  if (parse(without_plus(text), number) != std::errc{}) {
    const std::string respelled = with_c_exponent(without_plus(text));
    const std::errc error = parse(respelled, number);
    if (error == std::errc::invalid_argument)
      fail("the value must be a number, not " + shown(text) +
           (text.find(',') != std::string_view::npos ? "; write a decimal point, and no commas"
                                                     : ""));
    if (error != std::errc{}) {
      if (!underflows(respelled)) fail("the value " + shown(text) + " is too large for a double");
      number = respelled.front() == '-' ? -0.0 : 0.0;
    }
  }
  if (!std::isfinite(number)) fail("the value " + shown(text) + " is not finite");
  return number;
}

void TextReader::expect_end_of_line(std::string_view after) {
  if (!line_.empty() && line_.front() != '%')
    fail("unexpected " + shown(word({})) + " after " + std::string(after));
}

void TextReader::fail(const std::string& problem) const {
  throw Error(name_ + (line_number_ > 0 ? ":" + std::to_string(line_number_) : "") + ": " +
              problem);
}

}  // namespace refrain::detail
