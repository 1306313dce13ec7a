#include <atomic>

#include <refrain/algorithms/linear/reproducible.hpp>
#include <refrain/core/base/detail/per_process.hpp>
#include <refrain/core/base/error.hpp>

namespace refrain::detail {

REFRAIN_DETAIL_PER_PROCESS std::atomic<bool> has_reproducible_file = false;
REFRAIN_DETAIL_PER_PROCESS std::atomic<bool> has_ordinary_file = false;

bool note_file(bool is_reproducible) noexcept {
  return (is_reproducible ? has_reproducible_file : has_ordinary_file) = true;
}

void check_files_agree(std::string_view operation) {
  if (has_reproducible_file && has_ordinary_file)
    fail(operation, {},
         "some of this program's files were compiled with REFRAIN_REPRODUCIBLE and some without; "
         "build all that include Refrain alike, libraries and plugins too");
}

}  // namespace refrain::detail
