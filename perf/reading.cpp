// Times the Matrix Market reader on generated files, beside a loop over fscanf.

#include <CLI/CLI.hpp>
#include <malloc.h>

#include <cstdio>
#include <filesystem>
#include <fstream>
#include <memory>
#include <random>

#include <refrain/algorithms/io/matrix_market.hpp>
#include <refrain/core/base/error.hpp>

#include "guarded_main.hpp"
#include "memory_use.hpp"
#include "report.hpp"
#include "timing.hpp"

namespace refrain::perf {
namespace {

constexpr Index per_column = 10;

struct Form {
  const char *name, *banner;
  /// Of a row, a column and a value.
  const char* line;
  bool lower_triangle = false, shuffled = false;
};

constexpr Form forms[] = {{"17 digits", "real general", "%ld %ld %.16e\n"},
                          {"the same, shuffled", "real general", "%ld %ld %.16e\n", false, true},
                          {"symmetric", "real symmetric", "%ld %ld %.16e\n", true},
                          {"3 digits", "real general", "%ld %ld %.3g\n"},
                          {"pattern", "pattern general", "%ld %ld\n"}};

auto open(const std::string& path, const char* mode) {
  const auto close = [](std::FILE* file) { static_cast<void>(std::fclose(file)); };
  std::unique_ptr<std::FILE, decltype(close)> file(std::fopen(path.c_str(), mode));
  if (!file) throw Error(path + ": cannot open");
  return file;
}

/// By columns and near the diagonal, as public files are, unless shuffled.
void write_file(const std::string& path, const Form& form, Index entries) {
  const auto file = open(path, "w");
  const Index rows = entries / per_column;
  std::mt19937_64 random(1);
  const auto below = [&](Index end) { return static_cast<Index>(random() % end); };
  std::fprintf(file.get(), "%%%%MatrixMarket matrix coordinate %s\n%ld %ld %ld\n", form.banner,
               rows, rows, entries);
  for (Index k = 0; k < entries; ++k) {
    const Index column = form.shuffled ? below(rows) : k / per_column % rows;
    const Index row = form.shuffled ? below(rows) : column + k % per_column * 100 + below(100);
    std::fprintf(file.get(), form.line,
                 (form.lower_triangle ? std::min(row, rows - 1) : row % rows) + 1, column + 1,
                 std::uniform_real_distribution<>(-1, 1)(random));
  }
}

/// Only parses: it neither keeps the entries nor sorts them.
void scan_file(const std::string& path, const Form& form, Index entries) {
  const auto file = open(path, "r");
  const bool pattern = std::string_view(form.banner).starts_with("pattern");
  long row = 0, column = 0;
  double value = 0;
  // NOLINTBEGIN(bugprone-unchecked-string-to-number-conversion): it is the usual way
  int fields = std::fscanf(file.get(), "%*[^\n] %*d %*d %*d");
  for (Index k = 0; k < entries; ++k)
    fields = pattern ? std::fscanf(file.get(), "%ld %ld", &row, &column)
                     : std::fscanf(file.get(), "%ld %ld %lg", &row, &column, &value);
  // NOLINTEND(bugprone-unchecked-string-to-number-conversion)
  if (fields < 2) throw Error(path + ": fscanf failed");
}

/// The most memory that reading adds, over the size of the matrix.
double peak_ratio(const std::string& path) {
  malloc_trim(0);
  std::ofstream("/proc/self/clear_refs") << "5";  // resets the peak
  const double before = status_bytes("VmRSS:");
  const HostMatrix a = read_matrix_market(path);
  return (status_bytes("VmHWM:") - before) /
         static_cast<double>(12 * a.values.size() + 4 * a.offsets.size());
}

int run(int count, char** words) {
  Index entries = 10'000'000;
  CLI::App app("Times the Matrix Market reader on files that it writes to the temporary folder.");
  app.add_option("--entries", entries, "The files' entries")
      ->check(CLI::Range(10'000, 1'000'000'000))
      ->capture_default_str();
  CLI11_PARSE(app, count, words);

  const std::string path = std::filesystem::temp_directory_path() /
                           ("refrain-reading-" + std::to_string(std::random_device{}()));
  const auto time = [](const auto& work) { return median_microseconds(0, [] {}, work); };
  for (const Form& form : forms) {
    write_file(path, form, entries / 10);
    const double tenth = time([&] { read_matrix_market(path); });
    write_file(path, form, entries);
    const auto bytes = static_cast<double>(std::filesystem::file_size(path));
    const double peak = peak_ratio(path), ours = time([&] { read_matrix_market(path); });
    report("reading", form.name, "MB", bytes / 1e6);
    report("reading", form.name, "MB/s", bytes / ours);
    report("reading", form.name, "Speed-up", time([&] { scan_file(path, form, entries); }) / ours);
    report("reading", form.name, "Time over that of a tenth", ours / tenth);
    report("reading", form.name, "Peak", peak);
    std::filesystem::remove(path);
  }
  return 0;
}

}  // namespace
}  // namespace refrain::perf

int main(int count, char** words) {
  return refrain::perf::guarded_main(refrain::perf::run, count, words);
}
