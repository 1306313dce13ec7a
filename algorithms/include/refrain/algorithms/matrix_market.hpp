#pragma once

#include <iosfwd>
#include <span>
#include <string>

#include <refrain/algorithms/host_matrix.hpp>

namespace refrain {

/// Reads a real, integer or pattern Matrix Market file, in coordinate or array form, plain or
/// gzipped. Symmetry is expanded, duplicates are summed and stored zeros are kept. Throws the file,
/// line and cause, or that the matrix will not fit in memory.
HostMatrix read_matrix_market(const std::string& path);

/// The same from a stream, which errors call `name`.
HostMatrix read_matrix_market(std::istream& input, const std::string& name);

/// Writes a matrix in general coordinate form, with values that read back bit for bit. The file
/// appears whole or, if this throws, is left as it was. A value that is not finite is refused.
void write_matrix_market(const std::string& path, const HostMatrix& matrix);

/// Writes a vector in the same way, as an array of one column.
void write_matrix_market(const std::string& path, std::span<const double> vector);

}  // namespace refrain
