#include "backend_on.hpp"

namespace refrain::cli {

Backend checked_backend() { return built<Checked>; }

}  // namespace refrain::cli
