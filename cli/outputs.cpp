#include "outputs.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <iostream>
#include <optional>

#include <refrain/algorithms/io/detail/files.hpp>
#include <refrain/algorithms/io/detail/printable.hpp>
#include <refrain/core/base/error.hpp>

#include "job.hpp"
#include "stop_signals.hpp"

namespace refrain::cli {
namespace {

/// Opens a pipe without waiting for a reader. While this lives, the reader sees no end of file.
class PipeWithReader {
 public:
  explicit PipeWithReader(const std::string& path)
      : file_(open(path.c_str(), O_WRONLY | O_NONBLOCK)) {
    if (file_ < 0 && errno == ENXIO)
      detail::fail_to_write(path, "the run was interrupted, and nothing reads this pipe");
  }
  PipeWithReader(const PipeWithReader&) = delete;
  PipeWithReader& operator=(const PipeWithReader&) = delete;
  ~PipeWithReader() { close(file_); }

 private:
  int file_;
};

}  // namespace

void check_output(const std::string& flag, const std::string& path,
                  const std::vector<std::string>& others) {
  namespace fs = std::filesystem;
  const std::string subject = path + ": " + flag;
  if (path == "-") throw Error(flag + " needs a file, as the report goes to standard output");
  std::error_code ignored;
  const auto place_of = [&](const std::string& name) {
    return fs::weakly_canonical(fs::absolute(name, ignored), ignored);
  };
  for (const std::string& other : others)
    if (!other.empty() && other != "-" &&
        (fs::equivalent(path, other, ignored) ||
         (!place_of(path).empty() && place_of(path) == place_of(other))))
      throw Error(subject + " would replace an input or another output of this solve");
  if (fs::is_regular_file(path, ignored)) {
    if (std::ranges::count(others, "-") > 0 && fs::equivalent(path, "/dev/stdin", ignored))
      throw Error(subject + " would replace an input of this solve");
    for (const char* stream : {"/dev/stdout", "/dev/stderr"})
      if (fs::equivalent(path, stream, ignored))
        throw Error(subject + " would replace the file that takes this program's report");
  }
  detail::OutputFile::check_writable(path);
}

void write_output(const std::string& path, detail::FunctionRef<void()> write) {
  std::error_code ignored;
  const StopSignals signals;
  std::optional<PipeWithReader> pipe;
  if (!StopSignals::received()) {
    if (std::filesystem::is_other(path, ignored)) signals.obey();
  } else if (job::leads() && std::filesystem::is_fifo(path, ignored)) {
    pipe.emplace(path);  // the signal that would end the wait for a reader has come already
  }
  write();
}

bool try_output(const std::string& path, detail::FunctionRef<void()> write) {
  try {
    write_output(path, write);
    return true;
  } catch (const std::exception& error) {
    say(error.what());
    return false;
  }
}

bool try_report(detail::FunctionRef<void()> print) {
  return try_output("/dev/stdout", [&] {
    print();
    flush_report();
  });
}

void flush_report() {
  if (!std::cout.flush()) throw Error("cannot write to standard output");
}

void say(const std::string& message) {
  std::cerr << "refrain: " + detail::printable(message) + '\n';
}

}  // namespace refrain::cli
