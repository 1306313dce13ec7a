#pragma once

#include <iosfwd>
#include <span>
#include <string>

#include <refrain/algorithms/sparse/host_matrix.hpp>
#include <refrain/core/base/detail/callables.hpp>

namespace refrain {

/// Reads a real, integer or pattern Matrix Market file, in coordinate or array form, plain or
/// gzipped. Symmetry is expanded, unless the file lists both triangles, which must then agree.
/// Duplicates are summed and stored zeros are kept. Throws the file, line and cause, or that the
/// matrix will not fit in memory.
HostMatrix read_matrix_market(const std::string& path);

/// The same from a stream, which errors call `name`.
HostMatrix read_matrix_market(std::istream& input, const std::string& name);

/// Writes a matrix in general coordinate form, with values that read back bit for bit. The file
/// appears whole or, if this throws, is left as it was. A value that is not finite is refused.
void write_matrix_market(const std::string& path, const HostMatrix& matrix);

/// Writes a vector in the same way, as an array of one column, whatever the path's suffix.
void write_matrix_market(const std::string& path, std::span<const double> vector);

namespace detail {

/// Is told a matrix's rows and roughly its entries early in the reading, and may throw.
using SizeCheck = FunctionRef<void(Index rows, Index entries)>;

/// `read_matrix_market` for a caller who will need more memory than the matrix.
HostMatrix read_matrix(std::istream& input, const std::string& name, SizeCheck check);

}  // namespace detail
}  // namespace refrain
