#include <algorithm>
#include <array>
#include <cmath>

#include <refrain/algorithms/io/matrix_market.hpp>
#include <refrain/algorithms/io/vector_file.hpp>
#include <refrain/core/base/error.hpp>

#include "vector_formats.hpp"

namespace refrain {
namespace detail {
namespace {

/// Suffixes that promise what no VectorFormat is.
constexpr std::array foreign_suffixes{
    ".7z",   ".arrow",  ".bin",  ".bz2", ".feather", ".gz",    ".h5",   ".hdf",
    ".hdf5", ".jld2",   ".json", ".mat", ".nc",      ".npz",   ".ods",  ".parquet",
    ".pdf",  ".pickle", ".pkl",  ".png", ".pt",      ".rdata", ".rds",  ".svg",
    ".tar",  ".tgz",    ".toml", ".vtk", ".vtu",     ".xls",   ".xlsx", ".xml",
    ".xz",   ".yaml",   ".yml",  ".zip", ".zst"};

/// A whole number gets a point, so that no reader takes it for a count or a header.
std::string with_point(std::string number) {
  return number.find_first_of(".e") == std::string::npos ? number.append(".0") : number;
}

}  // namespace

VectorFormat format_for(const std::string& path) {
  const std::string suffix = lowercase(path.substr(std::min(path.rfind('.'), path.size())));
  if (suffix == ".npy") return VectorFormat::npy;
  if (suffix == ".csv" || suffix == ".tsv" || suffix == ".txt") return VectorFormat::plain;
  if (std::ranges::find(foreign_suffixes, suffix) != foreign_suffixes.end())
    fail_to_write(path, "Refrain does not write " + suffix +
                            " files; name it .npy, or for plain text .mtx, .csv or .txt");
  return VectorFormat::matrix_market;
}

void check_finite(const std::string& path, std::span<const double> values, std::size_t before) {
  for (std::size_t k = 0; k < values.size(); ++k)
    if (!std::isfinite(values[k]))
      fail_to_write(path, words("value ", before + k + 1, " is ", values[k],
                                ", and only finite numbers read back"));
}

VectorFile::VectorFile(const std::string& path, Index size, VectorFormat format)
    : path_(path), format_(format), file_(path) {
  if (format == VectorFormat::npy) file_.write(npy::header_for(size));
  if (format == VectorFormat::matrix_market)
    file_.write("%%MatrixMarket matrix array real general\n" + std::to_string(size) + " 1\n");
}

void VectorFile::append(std::span<const double> values) {
  check_finite(path_, values, written_);
  written_ += values.size();
  for (const double& value : values) {
    switch (format_) {
      case VectorFormat::matrix_market: file_.write(to_text(value) + "\n"); break;
      case VectorFormat::plain: file_.write(with_point(to_text(value)) + "\n"); break;
      case VectorFormat::npy: file_.write({reinterpret_cast<const char*>(&value), sizeof value});
    }
  }
}

void VectorFile::write(const std::string& path, std::span<const double> vector,
                       VectorFormat format) {
  check_finite(path, vector);  // before a pipe gets the header
  VectorFile file(path, std::ssize(vector), format);
  file.append(vector);
  file.commit();
}

}  // namespace detail

void write_vector(const std::string& path, std::span<const double> vector) {
  detail::VectorFile::write(path, vector, detail::format_for(path));
}

void write_matrix_market(const std::string& path, const HostMatrix& matrix) {
  detail::check_arrays("write_matrix_market", matrix);
  detail::check_finite(path, matrix.values);
  detail::OutputFile file(path);
  file.write(detail::words("%%MatrixMarket matrix coordinate real general\n", matrix.rows, " ",
                           matrix.columns, " ", matrix.values.size(), "\n"));
  for (Index i = 0; i < matrix.rows; ++i)
    for (int k = matrix.offsets[i]; k < matrix.offsets[i + 1]; ++k)
      file.write(
          detail::words(i + 1, " ", matrix.column_indices[k] + 1, " ", matrix.values[k], "\n"));
  file.commit();
}

void write_matrix_market(const std::string& path, std::span<const double> vector) {
  detail::VectorFile::write(path, vector, detail::VectorFormat::matrix_market);
}

}  // namespace refrain
