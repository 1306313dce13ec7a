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

/// Reads `size` finite values from a Matrix Market file, a column or a row of plain numbers, or a
/// NumPy .npy file. The contents tell which, and may be gzipped. Throws the file, line and cause,
/// also if the file has another size or could be read in two ways.
std::vector<double> read_vector(const std::string& path, Index size);

/// The same from a stream, which errors call `name`.
std::vector<double> read_vector(std::istream& input, const std::string& name, Index size);

/// Writes what the path's suffix says: NumPy's format for .npy, a number a line for .csv, .tsv and
/// .txt, and otherwise Matrix Market. Each reads back bit for bit. The file appears whole or, if
/// this throws, is left as it was. It refuses the suffix of another format, such as .mat, and a
/// value that is not finite.
void write_vector(const std::string& path, std::span<const double> vector);

namespace detail {

/// Some vectors side by side, row by row.
struct Columns {
  Index count = 0;
  std::vector<double> values = {};
  /// Whether the first counts the rows as an index would, and was kept for having a name.
  bool may_have_index = false;
};

/// What a reader of columns takes.
struct WantedColumns {
  Index size, most = 1;
  /// Whether a table that could be one vector is: beside a named index, or beside remarks.
  bool prefers_one = true;
  /// Is told about how many columns there are before they take much memory, and may throw.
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

/// Gives `take` the columns' values in the order of that format: each column, or else all the rows.
void in_file_order(const ColumnList& columns, VectorFormat format,
                   FunctionRef<void(std::span<const double>)> take);

/// Writes `count` vectors a piece at a time, in the order of the format.
class VectorFile {
 public:
  VectorFile(const std::string& path, Index size, Index count, VectorFormat format);

  void append(std::span<const double> values);
  void commit() { file_.commit(); }

  /// All in one piece.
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
