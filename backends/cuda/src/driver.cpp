// The loading of CUDA's driver and libraries, and the watch on a thread's calls to them.

#include "driver.hpp"

#include <dlfcn.h>

#include <refrain/core/base/detail/per_process.hpp>
#include <refrain/core/base/error.hpp>
#include <refrain/cuda/device_scope.hpp>
#include <refrain/cuda/vendor_library.hpp>

namespace refrain::detail::cuda {

VendorLibrary::VendorLibrary(std::string_view user, std::string_view name, int major)
    : user_(user),
      file_("lib" + std::string(name) + ".so." + std::to_string(major)),
      handle_(dlopen((REFRAIN_DETAIL_TOOLKIT_LIBRARIES "/" + file_).c_str(), RTLD_NOW)) {
  if (handle_ == nullptr) handle_ = dlopen(file_.c_str(), RTLD_NOW);
  if (handle_ == nullptr)
    fail(user_, {}, dlerror(), "; install that library, or add its folder to LD_LIBRARY_PATH");
}

void* VendorLibrary::look_for(const char* function) const { return dlsym(handle_, function); }

void* VendorLibrary::find(const char* function) const {
  void* address = look_for(function);
  if (address == nullptr)
    fail(user_, {}, file_, " has no ", function, "; use that of CUDA 12.4 or later");
  return address;
}

void fail_not_built(std::string_view user, std::string_view header) {
  fail(user, {}, "Refrain was built with a CUDA toolkit that lacks ", header,
       "; install that library and build again");
}

/// What a thread's tripwires share.
struct ThreadWatch {
  bool watching = false;
  /// The context that was taken away.
  CUcontext context = nullptr;
  /// How many times a call has been noticed.
  std::uint64_t calls = 0;

  void look() {
    if (!watching || driver().current_context() == nullptr) return;
    ++calls;
    driver().set_context(nullptr);
  }

  /// Gives whether it was watching.
  bool watch(bool wanted) {
    if (wanted == watching) return watching;
    if (wanted) {
      context = driver().current_context();
      driver().set_context(nullptr);
      // That pops a stack. If the caller has one, its calls would go to the context below.
      watching = driver().current_context() == nullptr;
      if (!watching) driver().push_context(context);
    } else {
      look();
      if (context != nullptr) driver().set_context(context);
      watching = false;
    }
    return !wanted;
  }
};
REFRAIN_DETAIL_PER_PROCESS thread_local ThreadWatch thread_watch;

OwnCalls::OwnCalls() noexcept : was_watching_(thread_watch.watch(false)) {}
OwnCalls::~OwnCalls() { thread_watch.watch(was_watching_); }

ThreadTripwire::ThreadTripwire() : was_watching_(thread_watch.watch(true)) {
  if (was_watching_) thread_watch.look();
  calls_before_ = thread_watch.calls;
}

ThreadTripwire::~ThreadTripwire() {
  thread_watch.watch(was_watching_);
  if (!was_watching_) thread_watch.calls = calls_before_;  // hidden from outer tripwires
}

bool ThreadTripwire::tripped() {
  thread_watch.look();
  return thread_watch.calls != calls_before_;
}

}  // namespace refrain::detail::cuda
