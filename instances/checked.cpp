#include "instances.hpp"

namespace refrain::detail {

REFRAIN_DETAIL_SOLVERS(template, Checked);

}  // namespace refrain::detail
