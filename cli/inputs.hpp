#pragma once

#include <optional>
#include <string>
#include <vector>

#include <refrain/algorithms/host_matrix.hpp>

namespace refrain::cli {

/// A file, `-` for standard input, or a generator such as `poisson2d:100`.
HostMatrix load_matrix(const std::string& name);
bool is_generated(const std::string& name);

/// A file of one column or one row with `rows` values. `flag` names it in errors.
std::vector<double> load_vector(const std::string& flag, const std::string& path, Index rows);

/// A file, `ones` or `random`; and without a name, A times ones.
std::vector<double> load_rhs(const std::optional<std::string>& name, const HostMatrix& a);

}  // namespace refrain::cli
