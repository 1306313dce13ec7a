#pragma once

// Linux overcommits memory, and kills the process that then touches too much. Checking first turns
// that into an error.

#include <string>

namespace refrain::detail {

/// The bytes that this process may yet take: the least of what the machine has available and what
/// its control groups allow. It is infinite if the system does not say. `root` holds /proc and
/// /sys.
double available_host_bytes(const std::string& root = "");

/// Whether this many more bytes fit. Amounts under 32 MiB are not checked.
bool fits_on_host(double bytes);

/// Throws an Error that names `what` unless `bytes` fit, for each of `processes` on this machine
/// and also under `ulimit -v` and `-d`.
void require_host_bytes(const std::string& what, double bytes, int processes = 1);

}  // namespace refrain::detail
