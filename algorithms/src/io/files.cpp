#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <random>
#include <system_error>
#include <utility>

#include <refrain/algorithms/io/detail/files.hpp>
#include <refrain/algorithms/io/detail/printable.hpp>
#include <refrain/core/base/error.hpp>

namespace refrain::detail {

std::ifstream open_input(const std::string& path) {
  const std::string name = printable(path);
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored))
    throw Error(name + ": this is a folder; name the file in it");
  std::ifstream file(path, std::ios::binary);
  if (!file) throw Error(name + ": cannot open: " + std::generic_category().message(errno));
  return file;
}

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

std::string path_of(std::FILE* file) { return "/proc/self/fd/" + std::to_string(fileno(file)); }

}  // namespace

OutputFile::OutputFile(std::string path) : path_(std::move(path)) {
  std::error_code error;
  const fs::file_status old = fs::status(path_, error);
  if (path_.empty()) fail(ENOENT);
  if (!fs::status_known(old)) fail(error.value());
  if (fs::is_directory(old)) fail(EISDIR);
  if (fs::exists(old) && access(path_.c_str(), W_OK) != 0) fail(errno);
  if (fs::is_other(old))
    file_.reset(std::fopen(path_.c_str(), "wb"));
  else
    open_beside_target();
  if (!file_) fail(errno);
  if (fs::is_regular_file(old)) fs::permissions(path_of(file_.get()), old.permissions(), error);
}

void OutputFile::open_beside_target() {
  target_ = follow_links(path_);
  const fs::path folder = fs::absolute(target_).parent_path();
  temporary_ = folder / (".refrain-" + std::to_string(std::random_device{}()));
  if (const int file = open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666); file >= 0) {
    file_.reset(fdopen(file, "wb"));
  } else {
    file_.reset(std::fopen(temporary_.c_str(), "wbx"));
    has_temporary_name_ = file_ != nullptr;
  }
}

OutputFile::~OutputFile() {
  if (has_temporary_name_) static_cast<void>(std::remove(temporary_.c_str()));
}

void OutputFile::check_writable(const std::string& path) {
  std::error_code ignored;
  if (!fs::is_other(path, ignored)) const OutputFile trial(path);
}

void OutputFile::write(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), file_.get()) != text.size()) fail(errno);
}

void OutputFile::commit() {
  if (std::fflush(file_.get()) != 0) fail(errno);
  if (target_.empty()) return;
  if (fsync(fileno(file_.get())) != 0) fail(errno);
  // A link cannot replace a file, so this one needs a name to be moved from.
  if (!has_temporary_name_ && linkat(AT_FDCWD, path_of(file_.get()).c_str(), AT_FDCWD,
                                     temporary_.c_str(), AT_SYMLINK_FOLLOW) != 0)
    fail(errno);
  has_temporary_name_ = true;
  if (std::rename(temporary_.c_str(), target_.c_str()) != 0) fail(errno);
  has_temporary_name_ = false;
}

void OutputFile::fail(int error) const {
  fail_to_write(path_, std::generic_category().message(error));
}

void fail_to_write(const std::string& path, const std::string& cause) {
  throw Error(printable(path) + ": cannot write: " + cause);
}

}  // namespace refrain::detail
