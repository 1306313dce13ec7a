#include <dlfcn.h>

#include <filesystem>

#include "graph_support.hpp"
#include "plugin.hpp"

TYPE_TO_STRING(refrain::Checked);

TEST_CASE_TEMPLATE("a plugin's work is recorded, and is in order under StaticGraph", Space,
                   GRAPH_SPACES, rf::Checked) {
  const auto file = std::filesystem::read_symlink("/proc/self/exe").replace_filename("plugin.so");
  void* plugin = dlopen(file.c_str(), RTLD_NOW);
  REQUIRE_MESSAGE(plugin != nullptr, dlerror());
  const auto find = reinterpret_cast<decltype(&plugin_function)>(dlsym(plugin, "plugin_function"));
  const auto add_one = reinterpret_cast<test::PluginFunction<Space>>(find(Space::name()));

  const test::Pair<Space> p{Space{}};
  const auto body = [&] {
    rf::parallel_for(p.space, "double", 3, test::Axpy<Space>{1, p.y, p.y});
    add_one(p.y);
  };
  const rf::Recording step = rf::record(p.space, "step", body);
  rf::StaticGraph graph(p.space);
  for (const std::function<void()>& pass :
       std::vector<std::function<void()>>{body, [&] { step.launch(); }, [&] { graph(body); }}) {
    rf::deep_copy(p.space, p.y, 0);
    for (int k = 0; k < 5; ++k) pass();
    CHECK(p.value() == 31);
  }
}
