#pragma once

#include <cstdio>
#include <fstream>
#include <memory>
#include <string>
#include <string_view>

#include <refrain/core/base/detail/callables.hpp>

namespace refrain::detail {

/// Opens a file for a reader, or throws its name and the cause.
std::ifstream open_input(const std::string& path);

/// A file that appears whole or not at all. It has no name until `commit`, so a program that is
/// killed leaves nothing behind, except on a file system such as NFS, where it has a hidden one.
/// A device or a pipe, which cannot be replaced, is written directly. Failures throw.
class OutputFile : Immovable {
 public:
  explicit OutputFile(std::string path);
  ~OutputFile();

  /// Throws now what opening `path` would throw later, and leaves no trace.
  static void check_writable(const std::string& path);

  void write(std::string_view text);
  void commit();

 private:
  struct Close {
    void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
  };

  void open_beside_target();
  [[noreturn]] void fail(int error) const;

  std::string path_;
  /// Where the path's links end, and the name from which the file moves there. A device has
  /// neither.
  std::string target_, temporary_;
  bool has_temporary_name_ = false;
  std::unique_ptr<std::FILE, Close> file_;
};

/// Throws `path: cannot write: cause`.
[[noreturn]] void fail_to_write(const std::string& path, const std::string& cause);

}  // namespace refrain::detail
