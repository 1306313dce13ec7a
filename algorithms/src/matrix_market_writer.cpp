#include <refrain/algorithms/matrix_market.hpp>
#include <refrain/algorithms/vector_file.hpp>
#include <refrain/core/error.hpp>

namespace refrain {

void write_matrix_market(const std::string& path, const HostMatrix& matrix) {
  detail::check_arrays("write_matrix_market", matrix);
  detail::check_finite(path, matrix.values);
  detail::OutputFile file(path);
  file.write("%%MatrixMarket matrix coordinate real general\n" + std::to_string(matrix.rows) + " " +
             std::to_string(matrix.columns) + " " + std::to_string(matrix.values.size()) + "\n");
  for (Index i = 0; i < matrix.rows; ++i)
    for (int k = matrix.offsets[i]; k < matrix.offsets[i + 1]; ++k)
      file.write(std::to_string(i + 1) + " " + std::to_string(matrix.column_indices[k] + 1) + " " +
                 detail::to_text(matrix.values[k]) + "\n");
  file.commit();
}

void write_matrix_market(const std::string& path, std::span<const double> vector) {
  detail::VectorFile::write(path, vector, detail::VectorFormat::matrix_market);
}

}  // namespace refrain
