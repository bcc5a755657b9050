// NVRTC's failures, which need no GPU.
#include <gmock/gmock.h>

#include "backend/cuda/jit/binaries.hpp"
#include "tests/io/scratch_folder.hpp"
#include "tests/support/faults.hpp"
#include "tests/support/samples.hpp"

namespace sinter::testing {
namespace {

TEST(CompilingFaults, NameNvrtcAndLeaveNothingBadInTheCache) {
  const std::vector<cuda::Source> sources{
      {plan({input({8}) + 1}, {}, Target::cuda(90)).steps()[0].source, 90}};
  const std::string binary = cuda::compile(sources[0]);
  std::set<std::string> failed;
  for (int turn = 0;; ++turn) {
    const ScratchFolder folder;
    cuda::DiskCache cache(folder.path());
    const Fault fault(turn, "nvrtc");
    try {
      cuda::binaries_of(sources, cache);
      EXPECT_EQ(fault.event(), "");
      break;
    } catch (const DeviceError& error) {
      EXPECT_THAT(error.what(), ::testing::HasSubstr("NVRTC failed"));
    }
    failed.insert(fault.event());
    EXPECT_EQ(cuda::binaries_of(sources, cache)[0], binary);
  }
  EXPECT_THAT(failed, ::testing::IsSupersetOf({"nvrtcCompileProgram", "nvrtcGetCUBIN"}));
}

}  // namespace
}  // namespace sinter::testing
