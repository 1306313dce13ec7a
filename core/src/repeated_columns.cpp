#include <utility>
#include <vector>

#include <refrain/core/error.hpp>
#include <refrain/core/repeated_columns.hpp>

namespace refrain::detail {

void refuse_repeated_columns(std::string_view operation, std::span<const int> offsets,
                             std::span<const int> columns) {
  const int rows = static_cast<int>(offsets.size()) - 1;
  std::vector<int> last_row_with(rows, -1);
  for (int i = 0; i < rows; ++i)
    for (int k = offsets[i]; k < offsets[i + 1]; ++k)
      if (std::exchange(last_row_with[columns[k]], i) == i)
        fail(operation, {},
             "row " + std::to_string(i) + " has column " + std::to_string(columns[k]) +
                 " twice (counting from 0); sum such entries first");
}

}  // namespace refrain::detail
