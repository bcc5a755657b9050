// A driver with a GPU for each letter of MOCK_GPUS: u is usable, o too old, and p without pools.
#include <cstdlib>
#include <string_view>

#include <cuda.h>

namespace {

std::string_view gpus() {
  const char* letters = std::getenv("MOCK_GPUS");
  return letters ? letters : "";
}

CUresult answer(int* place, int value) {
  *place = value;
  return CUDA_SUCCESS;
}

}  // namespace

CUresult cuInit(unsigned /*flags*/) { return CUDA_SUCCESS; }
CUresult cuDriverGetVersion(int* version) { return answer(version, CUDA_VERSION); }
CUresult cuDeviceGetCount(int* count) { return answer(count, static_cast<int>(gpus().size())); }
CUresult cuDeviceGet(CUdevice* device, int ordinal) { return answer(device, ordinal); }

CUresult cuDeviceGetAttribute(int* pi, CUdevice_attribute attrib, CUdevice dev) {
  const char kind = gpus().at(static_cast<std::size_t>(dev));
  switch (attrib) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: return answer(pi, kind == 'o' ? 7 : 9);
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: return answer(pi, 0);
    case CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED: return answer(pi, kind == 'p' ? 0 : 1);
    default: return answer(pi, 1);
  }
}
