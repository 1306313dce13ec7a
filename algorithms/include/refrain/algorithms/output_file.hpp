#pragma once

#include <cstdio>
#include <memory>
#include <string>
#include <string_view>

namespace refrain::detail {

/// A file that appears whole or not at all: it is written beside its path and renamed on `commit`.
/// A device or a pipe, which cannot be replaced, is written directly. Failures throw.
class OutputFile {
 public:
  explicit OutputFile(std::string path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  /// Throws now what opening `path` would throw later, and leaves no trace.
  static void check_writable(const std::string& path);

  void write(std::string_view text);
  void commit();

 private:
  struct Close {
    void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
  };

  [[noreturn]] void fail(int error) const;

  std::string path_, target_, temporary_;
  std::unique_ptr<std::FILE, Close> file_;
};

}  // namespace refrain::detail
