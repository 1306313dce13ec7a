#include <dlfcn.h>

#include <refrain/core/base/error.hpp>
#include <refrain/cuda/vendor_library.hpp>

namespace refrain::detail::cuda {

VendorLibrary::VendorLibrary(std::string_view user, std::string_view name, int major)
    : user_(user),
      file_("lib" + std::string(name) + ".so." + std::to_string(major)),
      handle_(dlopen((REFRAIN_DETAIL_TOOLKIT_LIBRARIES "/" + file_).c_str(), RTLD_NOW)) {
  if (handle_ == nullptr) handle_ = dlopen(file_.c_str(), RTLD_NOW);
  if (handle_ == nullptr)
    fail(user_, {},
         std::string(dlerror()) + "; install that library, or add its folder to LD_LIBRARY_PATH");
}

void* VendorLibrary::look_for(const char* function) const { return dlsym(handle_, function); }

void* VendorLibrary::find(const char* function) const {
  void* address = look_for(function);
  if (address == nullptr)
    fail(user_, {}, file_ + " has no " + function + "; use that of CUDA 12.4 or later");
  return address;
}

void fail_not_built(std::string_view user, std::string_view header) {
  fail(user, {},
       "Refrain was built with a CUDA toolkit that lacks " + std::string(header) +
           "; install that library and build again");
}

}  // namespace refrain::detail::cuda
