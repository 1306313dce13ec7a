#include <string>

#include <refrain/core/error.hpp>
#include <refrain/cuda/check.hpp>

namespace refrain::detail::cuda {

void check(cudaError_t status, std::string_view doing, std::string_view label, const char* file,
           int line) {
  if (status == cudaSuccess) return;
  ignore(status);
  const std::string path = file;
  fail(doing, label,
       std::string(cudaGetErrorString(status)) + " (" + cudaGetErrorName(status) + " at " +
           path.substr(path.find_last_of('/') + 1) + ":" + std::to_string(line) + ")");
}

}  // namespace refrain::detail::cuda
