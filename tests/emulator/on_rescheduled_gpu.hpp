// Value tests that give small arrays the schedules of large ones, on the emulator and on a GPU.
#pragma once

#include "tests/emulator/on_emulated_gpu.hpp"
#include "tests/support/on_device.hpp"
#include "tests/support/rescheduled_gpu.hpp"

namespace sinter::testing {

enum class Gpu : std::uint8_t { emulated, cuda };

/// Makes a `rescheduled_gpu` the default device while the test runs.
class OnRescheduledGpu : public ::testing::TestWithParam<Gpu> {
 protected:
  void SetUp() override {
    const bool emulated = GetParam() == Gpu::emulated;
    if (emulated && emulator::why_unavailable()) GTEST_SKIP() << *emulator::why_unavailable();
    if (!emulated && !has_gpu()) GTEST_SKIP() << "no GPU";
    set_default_device(rescheduled_gpu(emulated ? emulator::emulated_gpu(sm_90) : Device::cuda(0)));
  }
  void TearDown() override {
    rescheduler() = {};
    set_default_device(Device::cpu());
  }
};

}  // namespace sinter::testing

/// Runs the `TEST_P`s of a suite that derives from `OnRescheduledGpu` on both.
#define SINTER_RESCHEDULED_SUITE(Suite)                     \
  INSTANTIATE_TEST_SUITE_P(                                 \
      , Suite, ::testing::Values(Gpu::emulated, Gpu::cuda), \
      [](const auto& test) { return test.param == Gpu::cuda ? "cuda" : "emulated"; })
