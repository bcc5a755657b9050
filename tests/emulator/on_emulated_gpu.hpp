// Value tests that run the generated CUDA without a GPU. Where the compiler has no sanitizers,
// they show as skipped.
#pragma once

#include <ostream>

#include <gtest/gtest.h>

#include <sinter/sinter.hpp>

#include "tests/emulator/emulated_gpu.hpp"
#include "tests/emulator/launch.hpp"

namespace sinter::passes {

/// Names a test's GPU, such as "sm_90".
inline void PrintTo(const Hardware& gpu, std::ostream* out) { *out << "sm_" << gpu.architecture; }

}  // namespace sinter::passes

namespace sinter::testing {

using emulator::sm_75;
using emulator::sm_90;

/// Makes an emulated GPU like its parameter the default device while the test runs.
class OnEmulatedGpu : public ::testing::TestWithParam<passes::Hardware> {
 protected:
  void SetUp() override {
    if (const auto& reason = emulator::why_unavailable()) GTEST_SKIP() << *reason;
    set_default_device(emulator::emulated_gpu(GetParam()));
  }
  void TearDown() override { set_default_device(Device::cpu()); }

  /// Evaluates arrays that must take one kernel, and returns it, to show which schedule ran.
  static cuda::Generated eval_as_one_kernel(const std::vector<Array>& arrays) {
    std::vector<cuda::Generated>& launched = emulator::launched_kernels();
    launched.clear();
    eval(arrays);
    EXPECT_EQ(launched.size(), 1);
    return launched.at(0);
  }
};

}  // namespace sinter::testing

/// Declares a suite whose `TEST_P`s run on each of the given GPUs, which differ in architecture.
#define SINTER_EMULATED_SUITE(Suite, ...)                           \
  using Suite = ::sinter::testing::OnEmulatedGpu;                   \
  INSTANTIATE_TEST_SUITE_P(, Suite, ::testing::Values(__VA_ARGS__), \
                           ::testing::PrintToStringParamName())
