// Times each pattern beside the same work written by hand, and two loops beside host-driven ones.

#include <CLI/CLI.hpp>

#include "guarded_main.hpp"
#include "race.hpp"

namespace refrain::perf {
namespace {

int run(int count, char** words) {
  CLI::App app("Times the patterns beside hand-written OpenMP, CUDA and CUB");
  double seconds = 1;
  bool small = false;
  std::vector<std::string> parts{"host", "gpu", "nested", "loops"};
  app.add_option("--seconds", seconds, "The time to spend on each row")
      ->check(CLI::NonNegativeNumber);
  app.add_flag("--small", small, "Use sizes that only show that the rows agree");
  app.add_option("--parts", parts, "What to time")->delimiter(',')->check(CLI::IsMember(parts));
  CLI11_PARSE(app, count, words);

  const Sizes least{seconds, 100'003, 37, 300};
  for (const std::string& part : parts) {
    if (part == "host") {
      race_on_host(small ? least : Sizes{seconds, 1 << 26, 384, 8192});
      continue;
    }
#ifdef REFRAIN_HAS_CUDA
    if (!runs("gpu", Cuda::available())) continue;
    const Sizes sizes = small ? least : Sizes{seconds, 1 << 27, 512, 1 << 17};
    if (part == "gpu")
      race_on_gpu(sizes);
    else if (part == "nested")
      race_nested_on_gpu(sizes);
    else
      race_loops(seconds, small ? 20 : 256, small ? 20 : 1000);
#else
    report("skipped", "gpu", "because", "this was built without CUDA");
#endif
  }
  return 0;
}

}  // namespace
}  // namespace refrain::perf

int main(int count, char** words) {
  return refrain::perf::guarded_main(refrain::perf::run, count, words);
}
