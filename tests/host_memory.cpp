#include <sys/resource.h>
#include <unistd.h>

#include <fstream>
#include <new>

#include <refrain/core/base/detail/host_memory.hpp>

#include "files.hpp"
#include "support.hpp"

namespace {

/// A body whose copy fails when `copies_left` runs out, as one that holds a std::vector may.
struct FailsToCopy {
  rf::View<int*, rf::OpenMP::Memory> held;
  int* copies_left;

  FailsToCopy(const decltype(held)& view, int* left) : held(view), copies_left(left) {}
  FailsToCopy(const FailsToCopy& other) : held(other.held), copies_left(other.copies_left) {
    if ((*copies_left)-- == 0) throw std::bad_alloc();
  }
  void operator()(Index) const {}
};

}  // namespace

TEST_CASE("the memory available is the least that the machine and the control groups allow") {
  const test::TemporaryFolder root;
  const auto available_after = [&](const std::string& path, const std::string& text) {
    std::filesystem::create_directories(std::filesystem::path(root.path(path)).parent_path());
    root.write(path, text);
    return rf::detail::available_host_bytes(root.path());
  };
  CHECK(std::isinf(available_after("proc/self/cgroup", "4:memory:/old\n0::/job/step\n")));
  CHECK(available_after("proc/meminfo", "MemTotal: 99 kB\nMemAvailable: 8 kB\nSwapFree: 2 kB\n") ==
        10'240);
  CHECK(available_after("sys/fs/cgroup/job/step/memory.max", "max\n") == 10'240);
  CHECK(available_after("sys/fs/cgroup/job/memory.max", "5000\n") == 5000);
  CHECK(available_after("sys/fs/cgroup/job/memory.stat", "anon 1000\nfile 3000\n") == 4000);
  CHECK(available_after("sys/fs/cgroup/memory/old/memory.limit_in_bytes", "700\n") == 700);
}

TEST_CASE("what is beyond the memory available is refused before it is touched") {
  const double available = rf::detail::available_host_bytes();
  CHECK_ERROR((rf::View<char*, rf::Host>("vast", static_cast<Index>(2 * available))),
              "not enough memory");
  if (available < 20e9)
    CHECK_ERROR(rf::poisson2d(19'999), "does not fit in memory: it needs 25.6 GB");
}

TEST_CASE("a body that cannot be copied leaves the counting of owners as it was") {
  const rf::OpenMP space;
  const rf::View<int*, rf::OpenMP::Memory> states(space, "states", 4);
  int copies_left = -1;
  const auto step = rf::for_step("step", 1, FailsToCopy(states, &copies_left));
  for (const int copies : {0, 1}) {
    copies_left = copies;
    CHECK_THROWS_AS(rf::run_batch(space, states, step), std::bad_alloc);
    CHECK(rf::detail::DeferredCounts::open(nullptr) == nullptr);
  }
}

TEST_CASE("a sort asks for its temporary memory before it touches any") {
  const rf::OpenMP space({.threads = 1});
  const rf::View<int*, rf::OpenMP::Memory> keys(space, "keys", 4'000'000);  // it needs 128 MB
  rlim_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  rlimit old{};
  REQUIRE(getrlimit(RLIMIT_AS, &old) == 0);
  const rlimit tight{pages * sysconf(_SC_PAGESIZE) + 64'000'000, old.rlim_max};
  REQUIRE(setrlimit(RLIMIT_AS, &tight) == 0);
  const rf::detail::Finally restore([&] { setrlimit(RLIMIT_AS, &old); });
  CHECK_ERROR(rf::sort(space, keys), "a sort of 4000000 keys does not fit in memory");
}
