#pragma once

#include <string_view>

namespace refrain::detail {

/// For a file that opens so and is not Matrix Market: what it is and what to do, or else nothing.
std::string_view name_other_format(std::string_view opening);

}  // namespace refrain::detail
