#include <refrain/algorithms/io/detail/files.hpp>
#include <refrain/algorithms/io/vector_file.hpp>
#include <refrain/core/base/error.hpp>

#include "matrix_market_reader.hpp"
#include "vector_formats.hpp"

namespace refrain {
namespace {

detail::Columns read_matrix_market_columns(detail::TextReader& text,
                                           const detail::WantedColumns& wanted) {
  const Index size = wanted.size, most = wanted.most;
  const detail::matrix_market::Header header = detail::matrix_market::read_header(text);
  const bool in_columns = header.rows == size && 1 <= header.columns && header.columns <= most;
  if (!in_columns && !(header.rows == 1 && header.columns == size))
    text.fail("the size must be ", size, " x 1", most > 1 ? detail::words(" to ", most) : "",
              ", or 1 x ", size, ", not ", header.rows, " x ", header.columns);
  const Index count = in_columns ? header.columns : 1;
  wanted.check(count);
  const HostMatrix a = detail::matrix_market::read_body(text, header, [](Index, Index) {});
  std::vector<double> values(a.rows * a.columns);
  for (Index i = 0; i < a.rows; ++i)
    for (int k = a.offsets[i]; k < a.offsets[i + 1]; ++k)
      values[i * a.columns + a.column_indices[k]] = a.values[k];
  return {count, std::move(values)};
}

}  // namespace

detail::Columns detail::read_columns(std::istream& input, const std::string& name,
                                     const WantedColumns& wanted) {
  in_range("read_vector", {}, "the size", wanted.size, 0);
  constexpr std::size_t longest_cell = 32;
  TextReader text(input, name, longest_cell * static_cast<std::size_t>(wanted.size));
  if (text.opening().starts_with(npy::magic)) return npy::read(text, wanted);
  if (matrix_market::find_banner(text)) return read_matrix_market_columns(text, wanted);
  return read_plain_numbers(text, wanted);
}

std::vector<double> read_vector(std::istream& input, const std::string& name, Index size) {
  return detail::read_columns(input, name, {size}).values;
}

std::vector<double> read_vector(const std::string& path, Index size) {
  std::ifstream file = detail::open_input(path);
  return read_vector(file, path, size);
}

}  // namespace refrain
