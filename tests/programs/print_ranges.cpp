// Stands in for a profiler. NVTX loads it, and it prints each range.
#include <cstdio>

#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

namespace {

int push(const char* name) { return std::printf("[%s", name); }
int pop() { return std::printf("]"); }

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_table) {
  const auto* callbacks =
      static_cast<const NvtxExportTableCallbacks*>(get_table(NVTX_ETID_CALLBACKS));
  NvtxFunctionTable core = nullptr;
  unsigned size = 0;
  if (callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_CORE, &core, &size) == 0) return 0;
  *core[NVTX_CBID_CORE_RangePushA] = reinterpret_cast<NvtxFunctionPointer>(push);
  *core[NVTX_CBID_CORE_RangePop] = reinterpret_cast<NvtxFunctionPointer>(pop);
  return 1;
}
