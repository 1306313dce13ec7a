#pragma once

#include <cstddef>
#include <istream>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include <refrain/algorithms/io/detail/printable.hpp>
#include <refrain/core/base/error.hpp>
#include <refrain/core/base/portability.hpp>

namespace refrain::detail {

/// Reads a stream's bytes, and unpacks them if they begin as gzip's do. What it throws names the
/// file.
class ByteReader {
 public:
  ByteReader(std::istream& input, const std::string& name);
  ~ByteReader();

  /// Fills `bytes` unless the input ends first, and gives how many it read.
  std::size_t read(std::span<char> bytes);

  /// As errors show it.
  const std::string& name() const { return name_; }

 private:
  class Gunzip;

  std::size_t read_raw(std::span<char> bytes);

  std::istream* input_;
  std::string name_;
  std::unique_ptr<Gunzip> gunzip_;
};

inline bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\f' || c == '\v'; }
inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
std::string lowercase(std::string_view word);

/// Reads a text a line and then a word at a time. What it throws names the file and the line.
class TextReader {
 public:
  /// A line may have 16 MiB, or `longest_line` bytes if that is more.
  TextReader(std::istream& input, const std::string& name, std::size_t longest_line = 0);

  const std::string& name() const { return bytes_.name(); }
  /// The first bytes of the input, until a line is read.
  std::string_view opening() const { return buffer_; }
  /// The next `count` bytes as they are, or fewer at the end of the input.
  std::string_view bytes(std::size_t count);

  /// Moves to the next line that is not blank, whether lines end in LF, CRLF or CR.
  /// False at the end of the input, where the line is empty.
  bool next_line();
  /// The fast path for a well-formed line: an index from 1 to each of `most`, and then a finite
  /// value unless `value` is null. For any other line it returns false and consumes nothing.
  bool next_plain_line(std::span<const Index> most, Index* counts, double* value);
  /// What is left of the line, from its next word on.
  std::string_view rest_of_line() const { return line_; }
  Index line_number() const { return line_number_; }

  /// The next word. `what` names it in the error if there is none.
  std::string_view word(std::string_view what);
  /// The next word as a whole number between `least` and `most`.
  Index whole_number(std::string_view what, Index least, Index most);
  /// A word of this line as a finite number, as C or Fortran would write it.
  double real_number(std::string_view text) const;
  /// Throws if the line has more words, other than a comment.
  void expect_end_of_line(std::string_view after);

  template <class... Pieces>
  [[noreturn]] void fail(const Pieces&... problem) const {
    fail_at(line_number_, words(problem...));
  }
  /// Line 0 stands for the whole file.
  [[noreturn]] void fail_at(Index line, const std::string& problem) const;

 private:
  bool refill();
  void skip_blanks();
  /// The place of the first line end from `from` on, or the buffer's size.
  std::size_t find_line_end(std::size_t from) const;

  ByteReader bytes_;
  std::size_t longest_line_;
  std::string buffer_;
  std::size_t next_ = 0;
  std::string_view line_;
  Index line_number_ = 0;
  bool after_carriage_return_ = false;
};

}  // namespace refrain::detail
