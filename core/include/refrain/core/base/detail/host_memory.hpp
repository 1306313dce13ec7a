#pragma once

// Linux grants more memory than it has, and kills the process that then touches it. Asking first
// turns that into an error.

#include <string>

namespace refrain::detail {

/// The bytes that this process may yet take: the least of what the machine has available and what
/// its control groups allow. It is infinite if the system does not say. `root` holds /proc and
/// /sys.
double available_host_bytes(const std::string& root = "");

/// Whether so many more bytes fit. A small amount is taken to, without a look.
bool fits_on_host(double bytes);

/// Throws, in the name of `what`, unless they fit, also under `ulimit -v` and `-d`, and as many
/// again for each of the other `processes` on this machine.
void require_host_bytes(const std::string& what, double bytes, int processes = 1);

}  // namespace refrain::detail
