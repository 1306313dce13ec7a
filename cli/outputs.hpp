#pragma once

#include <string>
#include <vector>

namespace refrain::cli {

/// Refuses, before any time is spent, a file that `flag` cannot write, or that would destroy one of
/// the `others` that the command uses.
void check_output(const std::string& flag, const std::string& path,
                  const std::vector<std::string>& others = {});

}  // namespace refrain::cli
