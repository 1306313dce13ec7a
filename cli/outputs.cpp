#include "outputs.hpp"

#include <filesystem>

#include <refrain/algorithms/output_file.hpp>
#include <refrain/core/error.hpp>

namespace refrain::cli {

void check_output(const std::string& flag, const std::string& path,
                  const std::vector<std::string>& others) {
  namespace fs = std::filesystem;
  const std::string subject = path + ": " + flag;
  if (path == "-") throw Error(flag + " needs a file, as the report goes to standard output");
  if (path.ends_with(".gz")) throw Error(subject + " writes plain text; name it without .gz");
  std::error_code ignored;
  const auto place_of = [&](const std::string& name) {
    return fs::weakly_canonical(fs::absolute(name, ignored), ignored);
  };
  for (const std::string& other : others)
    if (!other.empty() && (fs::equivalent(path, other, ignored) ||
                           (!place_of(path).empty() && place_of(path) == place_of(other))))
      throw Error(subject + " would replace an input or another output of this solve");
  if (fs::is_regular_file(path, ignored)) {
    if (fs::equivalent(path, "/dev/stdin", ignored))
      throw Error(subject + " would replace an input of this solve");
    for (const char* stream : {"/dev/stdout", "/dev/stderr"})
      if (fs::equivalent(path, stream, ignored))
        throw Error(subject + " would replace the file that takes this program's report");
  }
  detail::OutputFile::check_writable(path);
}

}  // namespace refrain::cli
