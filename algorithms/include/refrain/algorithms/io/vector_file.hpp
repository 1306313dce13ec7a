#pragma once

#include <cstdint>
#include <functional>
#include <iosfwd>
#include <span>
#include <string>
#include <vector>

#include <refrain/algorithms/io/detail/files.hpp>
#include <refrain/core/base/portability.hpp>

namespace refrain {

/// Reads a vector of `size` finite values from a file.
///
/// The file holds Matrix Market, a column or a row of plain numbers, or a NumPy array (.npy), and
/// may be gzipped; its contents tell which. Throws an Error that gives the file, line and cause,
/// also if the file has another size or is ambiguous.
std::vector<double> read_vector(const std::string& path, Index size);

/// Reads a vector of `size` finite values from a stream. Errors call the stream `name`.
std::vector<double> read_vector(std::istream& input, const std::string& name, Index size);

/// Writes a vector in the format that the path's suffix names.
///
/// That is NumPy's for .npy, one number a line for .csv, .tsv and .txt, and otherwise Matrix
/// Market. Each reads back bit for bit. The file is replaced atomically, so if this throws it is
/// left as it was. Throws for the suffix of another format, such as .mat, and for a value that is
/// not finite.
void write_vector(const std::string& path, std::span<const double> vector);

namespace detail {

/// A table of `count` vectors, stored row-major.
struct Columns {
  Index count = 0;
  std::vector<double> values = {};
  /// Whether the first column looks like a row index, but was kept because it has a heading.
  bool may_have_index = false;
};

/// What `read_columns` accepts: up to `most` vectors of `size` values.
struct WantedColumns {
  Index size, most = 1;
  /// Whether to read a table as one vector if its other columns could be a named index or remarks.
  bool prefers_one = true;
  /// Called with an estimate of the number of columns, before they take much memory. It may throw.
  std::function<void(Index count)> check = [](Index) {};
};

/// `read_vector` for the vectors that are the columns of a table.
Columns read_columns(std::istream& input, const std::string& name, const WantedColumns& wanted);

/// One or more vectors of one size.
using ColumnList = std::vector<std::vector<double>>;

/// `write_vector` for the columns of a table.
void write_columns(const std::string& path, const ColumnList& columns);

enum class VectorFormat : std::uint8_t { matrix_market, plain, npy };

/// What `write_vector` writes at this path. Throws if it would refuse the suffix.
VectorFormat format_for(const std::string& path);

/// Throws unless the values, which follow `before` others in the file, are finite.
void check_finite(const std::string& path, std::span<const double> values, std::size_t before = 0);

/// Passes the values to `take` in the order that the format stores them: column-major or row-major.
void in_file_order(const ColumnList& columns, VectorFormat format,
                   FunctionRef<void(std::span<const double>)> take);

/// Writes `count` vectors a piece at a time, in the order of the format.
class VectorFile {
 public:
  VectorFile(const std::string& path, Index size, Index count, VectorFormat format);

  void append(std::span<const double> values);
  void commit() { file_.commit(); }

  /// Writes and commits a file of one vector.
  static void write(const std::string& path, std::span<const double> vector, VectorFormat format);

 private:
  std::string next_cell(double value) const;

  std::string path_;
  std::size_t count_;
  VectorFormat format_;
  char separator_;
  OutputFile file_;
  std::size_t written_ = 0;
};

}  // namespace detail
}  // namespace refrain
