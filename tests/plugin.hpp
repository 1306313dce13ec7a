#pragma once

#include <refrain/refrain.hpp>

namespace test {

/// What the plugin gives for each space: a function that adds 1 to each element, on the default
/// space, which it makes itself.
template <class Space>
using PluginFunction = void (*)(const refrain::View<int*, typename Space::Memory>&);

}  // namespace test

/// The PluginFunction for the backend of this name.
extern "C" void* plugin_function(std::string_view backend);
