#pragma once

#include <fstream>
#include <string>

namespace refrain::detail {

/// Opens a file for a reader, or throws its name and the cause.
std::ifstream open_input(const std::string& path);

}  // namespace refrain::detail
