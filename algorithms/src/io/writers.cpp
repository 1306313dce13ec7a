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

/// The suffixes of formats that Refrain does not write.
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

std::string suffix_of(const std::string& path) {
  return lowercase(path.substr(std::min(path.rfind('.'), path.size())));
}

char separator_for(const std::string& path) {
  const std::string suffix = suffix_of(path);
  return suffix == ".csv" ? ',' : suffix == ".tsv" ? '\t' : ' ';
}

}  // namespace

VectorFormat format_for(const std::string& path) {
  const std::string suffix = suffix_of(path);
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

void in_file_order(const ColumnList& columns, VectorFormat format,
                   FunctionRef<void(std::span<const double>)> take) {
  if (format == VectorFormat::matrix_market || columns.size() == 1) {
    for (const std::vector<double>& column : columns) take(column);
    return;
  }
  std::vector<double> rows;
  rows.reserve(columns.front().size() * columns.size());
  for (std::size_t i = 0; i < columns.front().size(); ++i)
    for (const std::vector<double>& column : columns) rows.push_back(column[i]);
  take(rows);
}

VectorFile::VectorFile(const std::string& path, Index size, Index count, VectorFormat format)
    : path_(path), count_(count), format_(format), separator_(separator_for(path)), file_(path) {
  if (format == VectorFormat::npy) file_.write(npy::header_for(size, count));
  if (format == VectorFormat::matrix_market)
    file_.write(words("%%MatrixMarket matrix array real general\n", size, " ", count, "\n"));
}

void VectorFile::append(std::span<const double> values) {
  check_finite(path_, values, written_);
  for (const double& value : values) {
    switch (format_) {
      case VectorFormat::matrix_market: file_.write(to_text(value) + "\n"); break;
      case VectorFormat::plain: file_.write(next_cell(value)); break;
      case VectorFormat::npy: file_.write({reinterpret_cast<const char*>(&value), sizeof value});
    }
    ++written_;
  }
}

std::string VectorFile::next_cell(double value) const {
  std::string cell = with_point(to_text(value));
  if (count_ == 1) return cell + '\n';
  // 1.234,5e-08 could be one number, and a first column from 0.0 or 1.0 could be an index.
  if (cell.find('.') == std::string::npos) cell.insert(cell.find('e'), ".0");
  if (written_ == 0 && (cell == "0.0" || cell == "1.0")) cell = '+' + cell;
  return cell + ((written_ + 1) % count_ == 0 ? '\n' : separator_);
}

void VectorFile::write(const std::string& path, std::span<const double> vector,
                       VectorFormat format) {
  check_finite(path, vector);  // before a pipe gets the header
  VectorFile file(path, std::ssize(vector), 1, format);
  file.append(vector);
  file.commit();
}

void write_columns(const std::string& path, const ColumnList& columns) {
  const VectorFormat format = format_for(path);
  for (const std::vector<double>& column : columns) check_finite(path, column);
  VectorFile file(path, std::ssize(columns.front()), std::ssize(columns), format);
  in_file_order(columns, format, [&](std::span<const double> values) { file.append(values); });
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
