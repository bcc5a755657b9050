#include "backend/cuda/nvrtc.hpp"

#include <algorithm>
#include <array>
#include <memory>
#include <vector>

#include <cuda.h>
#include <nvrtc.h>

#include "backend/cuda/shared_library.hpp"
#include "graph/operation.hpp"

namespace sinter::cuda {
namespace {

struct Nvrtc {
  SharedLibrary library{fmt::format("libnvrtc.so.{}", CUDA_VERSION / 1000)};
  SINTER_IMPORT(nvrtcGetErrorString);
  SINTER_IMPORT(nvrtcGetNumSupportedArchs);
  SINTER_IMPORT(nvrtcGetSupportedArchs);
  SINTER_IMPORT(nvrtcCreateProgram);
  SINTER_IMPORT(nvrtcDestroyProgram);
  SINTER_IMPORT(nvrtcCompileProgram);
  SINTER_IMPORT(nvrtcGetProgramLogSize);
  SINTER_IMPORT(nvrtcGetProgramLog);
  SINTER_IMPORT(nvrtcGetCUBINSize);
  SINTER_IMPORT(nvrtcGetCUBIN);
  SINTER_IMPORT(nvrtcGetPTXSize);
  SINTER_IMPORT(nvrtcGetPTX);
};

const Nvrtc& nvrtc() {
  static const auto* const loaded = new Nvrtc;
  return *loaded;
}

void check(nvrtcResult status, std::string_view log = "") {
  if (status == NVRTC_SUCCESS) return;
  graph::fail<DeviceError>("NVRTC failed: {}\n{}", nvrtc().nvrtcGetErrorString(status), log);
}

template <class GetSize, class Get>
std::string fetch(nvrtcProgram program, GetSize get_size, Get get) {
  std::size_t size = 0;
  check(get_size(program, &size));
  std::string bytes(size, '\0');
  check(get(program, bytes.data()));
  return bytes;
}

int newest_known_up_to(int architecture) {
  int count = 0;
  check(nvrtc().nvrtcGetNumSupportedArchs(&count));
  std::vector<int> known(static_cast<std::size_t>(count));  // In rising order.
  check(nvrtc().nvrtcGetSupportedArchs(known.data()));
  const auto newer = std::ranges::upper_bound(known, architecture);
  if (newer == known.begin()) {
    graph::fail<DeviceError>("NVRTC needs sm_{} or later, but this GPU is sm_{}", known[0],
                             architecture);
  }
  return *std::prev(newer);
}

}  // namespace

void require_nvrtc() { nvrtc(); }

std::string compile(const std::string& source, int architecture, bool fast_math) {
  const Nvrtc& api = nvrtc();
  const int known = newest_known_up_to(architecture);
  const std::string target =
      fmt::format("-arch={}_{}", known == architecture ? "sm" : "compute", known);
  const std::array options{target.c_str(), "--std=c++17", "--modify-stack-limit=false",
                           "--disable-warnings", fast_math ? "--use_fast_math" : "--fmad=false"};

  nvrtcProgram program = nullptr;
  check(api.nvrtcCreateProgram(&program, source.c_str(), "kernel.cu", 0, nullptr, nullptr));
  std::unique_ptr<nvrtcProgram, decltype(api.nvrtcDestroyProgram)> owner(&program,
                                                                         api.nvrtcDestroyProgram);
  const nvrtcResult status = api.nvrtcCompileProgram(program, options.size(), options.data());
  if (status != NVRTC_SUCCESS)
    check(status, fetch(program, api.nvrtcGetProgramLogSize, api.nvrtcGetProgramLog));
  std::string binary = known == architecture
                           ? fetch(program, api.nvrtcGetCUBINSize, api.nvrtcGetCUBIN)
                           : fetch(program, api.nvrtcGetPTXSize, api.nvrtcGetPTX);
  check(api.nvrtcDestroyProgram(owner.release()));
  return binary;
}

}  // namespace sinter::cuda
