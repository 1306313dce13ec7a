#include <sys/resource.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <optional>

#include <refrain/core/base/detail/host_memory.hpp>
#include <refrain/core/base/error.hpp>

namespace refrain::detail {
namespace {

/// The number that follows the word `key` in a file, or with no key, that opens it.
std::optional<double> number_in(const std::string& path, const std::string& key = "") {
  std::ifstream file(path);
  for (std::string word; word != key && file >> word;) {
  }
  double number = 0;
  return file >> number ? std::optional(number) : std::nullopt;
}

/// What a control group and those above it have left. Cached files count as free.
double left_in_group(const std::string& mount, std::string group, const std::string& limit_file,
                     const std::string& used_key) {
  double left = INFINITY;
  for (;; group.erase(group.rfind('/'))) {
    if (const auto limit = number_in(mount + group + limit_file))
      left =
          std::min(left, *limit - number_in(mount + group + "/memory.stat", used_key).value_or(0));
    if (!group.starts_with('/')) return left;
  }
}

/// What this process has left under a limit of its own, whose use /proc gives after `used_key`.
double left_under_limit(int resource, const std::string& used_key) {
  rlimit limit{};
  if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return INFINITY;
  const double used = 1024 * number_in("/proc/self/status", used_key).value_or(0);
  return std::max(static_cast<double>(limit.rlim_cur) - used, 0.0);
}

/// Smaller amounts are not worth reading /proc for.
constexpr double unchecked_bytes = 0x1p25;

std::string in_gigabytes(double bytes) { return to_text(std::round(bytes / 1e7) / 100) + " GB"; }

}  // namespace

double available_host_bytes(const std::string& root) {
  const std::string machine = root + "/proc/meminfo", mount = root + "/sys/fs/cgroup";
  double least = 1024 * (number_in(machine, "MemAvailable:").value_or(INFINITY) +
                         number_in(machine, "SwapFree:").value_or(0));
  std::ifstream groups(root + "/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const std::string group = line.substr(line.find(':', line.find(':') + 1) + 1);
    if (line.starts_with("0::"))
      least = std::min(least, left_in_group(mount, group, "/memory.max", "anon"));
    else if (line.find(":memory:") != std::string::npos)
      least = std::min(
          least, left_in_group(mount + "/memory", group, "/memory.limit_in_bytes", "total_rss"));
  }
  return std::max(least, 0.0);
}

bool fits_on_host(double bytes) {
  return bytes < unchecked_bytes || bytes <= available_host_bytes();
}

void require_host_bytes(const std::string& what, double bytes, int processes) {
  if (bytes * processes < unchecked_bytes) return;
  const auto require = [&](double needed, double left, const char* where) {
    if (needed > left)
      throw Error(what + " does not fit in memory: it needs " + in_gigabytes(needed) + ", and " +
                  in_gigabytes(left) + " are available" + where);
  };
  require(bytes * processes, available_host_bytes(), "");
  require(bytes, left_under_limit(RLIMIT_AS, "VmSize:"), " under ulimit -v");
  require(bytes, left_under_limit(RLIMIT_DATA, "VmData:"), " under ulimit -d");
}

}  // namespace refrain::detail
