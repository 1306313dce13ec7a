#pragma once

#include <memory>
#include <span>

#include <refrain/checked/job.hpp>

#include "blocks.hpp"

namespace refrain::detail::checked {

/// Runs the jobs in both orders, and throws if one reads or writes what another writes. It leaves
/// the memory as it was.
void check_independence(std::span<const std::unique_ptr<Job>> jobs, const Blocks& blocks,
                        Access& access);

}  // namespace refrain::detail::checked
