#include <refrain/algorithms/io/detail/files.hpp>
#include <refrain/algorithms/io/vector_file.hpp>
#include <refrain/core/base/error.hpp>

#include "matrix_market_reader.hpp"
#include "vector_formats.hpp"

namespace refrain {
namespace {

std::vector<double> read_matrix_market_vector(detail::TextReader& text, Index size) {
  const detail::matrix_market::Header header = detail::matrix_market::read_header(text);
  const bool is_column = header.rows == size && header.columns == 1;
  if (!is_column && !(header.rows == 1 && header.columns == size))
    text.fail("the size must be ", size, " x 1, or 1 x ", size, ", not ", header.rows, " x ",
              header.columns);
  const HostMatrix a = detail::matrix_market::read_body(text, header, [](Index, Index) {});
  std::vector<double> values(size);
  for (Index i = 0; i < a.rows; ++i)
    for (int k = a.offsets[i]; k < a.offsets[i + 1]; ++k)
      values[is_column ? i : a.column_indices[k]] = a.values[k];
  return values;
}

}  // namespace

std::vector<double> read_vector(std::istream& input, const std::string& name, Index size) {
  detail::in_range("read_vector", {}, "the size", size, 0);
  constexpr std::size_t longest_cell = 32;
  detail::TextReader text(input, name, longest_cell * static_cast<std::size_t>(size));
  if (text.opening().starts_with(detail::npy::magic)) return detail::npy::read(text, size);
  if (detail::matrix_market::find_banner(text)) return read_matrix_market_vector(text, size);
  return detail::read_plain_numbers(text, size);
}

std::vector<double> read_vector(const std::string& path, Index size) {
  std::ifstream file = detail::open_input(path);
  return read_vector(file, path, size);
}

}  // namespace refrain
