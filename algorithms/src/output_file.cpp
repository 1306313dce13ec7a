#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <random>
#include <system_error>
#include <utility>

#include <refrain/algorithms/output_file.hpp>
#include <refrain/core/error.hpp>

namespace refrain::detail {
namespace {

namespace fs = std::filesystem;

/// Where a chain of symbolic links ends, even if nothing is there yet.
fs::path follow_links(fs::path path) {
  constexpr int most_links = 40;
  std::error_code ignored;
  for (int link = 0; link < most_links && fs::is_symlink(path, ignored); ++link)
    path = path.parent_path() / fs::read_symlink(path, ignored);
  return path;
}

bool is_device_or_pipe(const std::string& path) {
  std::error_code ignored;
  return fs::is_other(path, ignored);
}

}  // namespace

OutputFile::OutputFile(std::string path) : path_(std::move(path)) {
  std::error_code ignored;
  const fs::file_status old = fs::status(path_, ignored);
  if (path_.empty()) fail(ENOENT);
  if (fs::is_directory(old)) fail(EISDIR);
  if (fs::exists(old) && access(path_.c_str(), W_OK) != 0) fail(errno);
  if (is_device_or_pipe(path_)) {
    file_.reset(std::fopen(path_.c_str(), "wb"));
  } else {
    const fs::path target = follow_links(path_);
    target_ = target;
    temporary_ = target.parent_path() / (".refrain-" + std::to_string(std::random_device{}()));
    file_.reset(std::fopen(temporary_.c_str(), "wbx"));
  }
  if (!file_) fail(errno);
  if (fs::is_regular_file(old)) fs::permissions(temporary_, old.permissions(), ignored);
}

OutputFile::~OutputFile() {
  if (!temporary_.empty()) static_cast<void>(std::remove(temporary_.c_str()));
}

void OutputFile::check_writable(const std::string& path) {
  if (!is_device_or_pipe(path)) const OutputFile trial(path);
}

void OutputFile::write(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), file_.get()) != text.size()) fail(errno);
}

void OutputFile::commit() {
  if (std::fflush(file_.get()) != 0) fail(errno);
  if (temporary_.empty()) return;
  if (fsync(fileno(file_.get())) != 0 || std::fclose(file_.release()) != 0 ||
      std::rename(temporary_.c_str(), target_.c_str()) != 0)
    fail(errno);
  temporary_.clear();
}

void OutputFile::fail(int error) const {
  throw Error(path_ + ": cannot write: " + std::generic_category().message(error));
}

}  // namespace refrain::detail
