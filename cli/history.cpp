#include "history.hpp"

#include <strings.h>

#include <filesystem>

#include <refrain/algorithms/io/detail/files.hpp>
#include <refrain/core/base/error.hpp>

namespace refrain::cli {
namespace {

bool ends_in(const std::filesystem::path& path, const char* ending) {
  return strcasecmp(path.extension().c_str(), ending) == 0;
}

}  // namespace

void check_history_name(const std::string& path) {
  if (!ends_in(path, ".csv") && !ends_in(path, ".svg"))
    throw Error(path +
                ": --history needs a name that ends in .csv, for a table, or .svg, for a plot");
}

void write_history(const std::string& path, const History& history) {
  detail::OutputFile file(path);
  if (ends_in(path, ".svg")) {
    file.write(plot(history));
  } else {
    const bool several = history.curves.size() > 1;
    file.write((several ? "column,iteration," : "iteration,") + history.quantity + "\n");
    for (std::size_t c = 0; c < history.curves.size(); ++c) {
      const std::string column = several ? std::to_string(c + 1) + "," : "";
      for (std::size_t k = 0; k < history.curves[c].size(); ++k)
        file.write(column + std::to_string(k) + "," + detail::to_text(history.curves[c][k]) + "\n");
    }
  }
  file.commit();
}

}  // namespace refrain::cli
