#pragma once

#include <iosfwd>
#include <span>
#include <string>

#include <refrain/algorithms/sparse/host_matrix.hpp>
#include <refrain/core/base/detail/callables.hpp>

namespace refrain {

/// Reads a sparse matrix from a Matrix Market file.
///
/// The file may be real, integer or pattern, in coordinate or array form, plain or gzipped.
/// Symmetry is expanded, unless the file lists both triangles, which must then agree. Duplicates
/// are summed and stored zeros are kept. Throws an Error that gives the file, line and cause, or
/// says that the matrix will not fit in memory.
HostMatrix read_matrix_market(const std::string& path);

/// Reads a Matrix Market matrix from a stream. Errors call the stream `name`.
HostMatrix read_matrix_market(std::istream& input, const std::string& name);

/// Writes a matrix as a Matrix Market file, in general coordinate form.
///
/// The values read back bit for bit. The file is replaced atomically, so if this throws it is left
/// as it was. Throws if a value is not finite.
void write_matrix_market(const std::string& path, const HostMatrix& matrix);

/// Writes a vector as a Matrix Market array of one column, whatever the path's suffix. The file is
/// replaced atomically.
void write_matrix_market(const std::string& path, std::span<const double> vector);

namespace detail {

/// Called early in the reading with the matrix's rows and an estimate of its entries. It may throw.
using SizeCheck = FunctionRef<void(Index rows, Index entries)>;

/// `read_matrix_market` for a caller who will need more memory than the matrix.
HostMatrix read_matrix(std::istream& input, const std::string& name, SizeCheck check);

}  // namespace detail
}  // namespace refrain
