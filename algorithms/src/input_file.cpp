#include <cerrno>
#include <filesystem>
#include <system_error>

#include <refrain/algorithms/input_file.hpp>
#include <refrain/algorithms/printable.hpp>
#include <refrain/core/error.hpp>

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

}  // namespace refrain::detail
