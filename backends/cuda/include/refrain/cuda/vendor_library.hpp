#pragma once

#include <string>
#include <string_view>

#define REFRAIN_DETAIL_TEXT_OF(name) #name
/// The function `name` in a VendorLibrary. Their headers rename some functions by macro.
#define REFRAIN_DETAIL_FIND(library, name) \
  reinterpret_cast<decltype(&name)>((library).find(REFRAIN_DETAIL_TEXT_OF(name)))  // NOLINT

namespace refrain::detail::cuda {

/// One of the toolkit's shared libraries, loaded at first use and never unloaded. So a program that
/// does not use it neither links it nor needs it to start.
class VendorLibrary {
 public:
  /// Loads `lib<name>.so.<major>` from the toolkit of this build, or else from the loader's path:
  /// cuSPARSE has the same file name in CUDA 12 and 13. `user` is the class that errors name.
  VendorLibrary(std::string_view user, std::string_view name, int major);

  /// The address of a function. If the library lacks it, `look_for` gives null and `find` throws.
  void* look_for(const char* function) const;
  void* find(const char* function) const;

 private:
  std::string_view user_;
  std::string file_;
  void* handle_;
};

/// Throws because this build had no header for the library.
[[noreturn]] void fail_not_built(std::string_view user, std::string_view header);

}  // namespace refrain::detail::cuda
