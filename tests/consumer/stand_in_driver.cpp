// As much of libcuda as nvcc's query of the machine's GPUs calls. It has one GPU, whose compute
// capability is in the environment.

#include <cstdlib>

// NOLINTBEGIN(readability-identifier-naming): the driver's names
extern "C" {

int cuInit(unsigned) { return 0; }
int cuGetErrorName(int, const char** name) { return *name = "none", 0; }
int cuDeviceGetCount(int* count) { return *count = 1, 0; }
int cuDeviceGet(int* device, int) { return *device = 0, 0; }

int cuDeviceGetAttribute(int* value, int attribute, int) {
  constexpr int major_attribute = 75;
  const char* text = std::getenv("CAPABILITY");
  const auto capability = static_cast<int>(std::strtol(text != nullptr ? text : "", nullptr, 10));
  *value = attribute == major_attribute ? capability / 10 : capability % 10;
  return 0;
}
}
// NOLINTEND(readability-identifier-naming)
