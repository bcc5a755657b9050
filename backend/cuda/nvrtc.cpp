#include "backend/cuda/nvrtc.hpp"

#include <algorithm>
#include <filesystem>
#include <memory>
#include <vector>

#include <cuda.h>
#include <dlfcn.h>
#include <fmt/format.h>
#include <nvrtc.h>

#include "backend/cuda/shared_library.hpp"
#include "graph/operation.hpp"

namespace sinter::cuda {
namespace {

struct Nvrtc {
  SharedLibrary library{fmt::format("libnvrtc.so.{}", CUDA_VERSION / 1000)};
  SINTER_IMPORT(nvrtcVersion);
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

std::vector<std::string> options_for(const Source& source) {
  const int known = newest_known_up_to(source.architecture);
  return {fmt::format("-arch={}_{}", known == source.architecture ? "sm" : "compute", known),
          source.fast_math ? "--use_fast_math" : "--fmad=false",
          "--std=c++17",
          "--modify-stack-limit=false",
          "--disable-warnings",
          "--minimal",
          "--no-cache"};  // It would only repeat Sinter's own.
}

// The numbers leave out the patch release, which the name of the library's file has.
std::string version() {
  int major = 0;
  int minor = 0;
  check(nvrtc().nvrtcVersion(&major, &minor));
  Dl_info library{};
  std::error_code ignored;
  const bool found = dladdr(reinterpret_cast<void*>(nvrtc().nvrtcVersion), &library) != 0;
  const std::filesystem::path file =
      std::filesystem::canonical(found ? library.dli_fname : "", ignored);
  return fmt::format("NVRTC {}.{} ({}, {} bytes)", major, minor, file.filename().string(),
                     std::filesystem::file_size(file, ignored));
}

}  // namespace

void require_nvrtc() { nvrtc(); }

std::string describe_compiler(const Source& source) {
  static const auto* const known = new std::string(version());
  return fmt::format("{} {}\n", *known, fmt::join(options_for(source), " "));
}

std::string compile(const Source& source) {
  const Nvrtc& api = nvrtc();
  const std::vector<std::string> words = options_for(source);
  std::vector<const char*> options(words.size());
  std::ranges::transform(words, options.begin(), &std::string::c_str);

  nvrtcProgram program = nullptr;
  check(api.nvrtcCreateProgram(&program, source.text.c_str(), "kernel.cu", 0, nullptr, nullptr));
  std::unique_ptr<nvrtcProgram, decltype(api.nvrtcDestroyProgram)> owner(&program,
                                                                         api.nvrtcDestroyProgram);
  const nvrtcResult status =
      api.nvrtcCompileProgram(program, static_cast<int>(options.size()), options.data());
  if (status != NVRTC_SUCCESS)
    check(status, fetch(program, api.nvrtcGetProgramLogSize, api.nvrtcGetProgramLog));
  std::string binary = words[0].starts_with("-arch=sm")
                           ? fetch(program, api.nvrtcGetCUBINSize, api.nvrtcGetCUBIN)
                           : fetch(program, api.nvrtcGetPTXSize, api.nvrtcGetPTX);
  check(api.nvrtcDestroyProgram(owner.release()));
  return binary;
}

}  // namespace sinter::cuda
