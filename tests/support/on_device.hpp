// Value tests run on the CPU and on the GPU. Without a GPU, its half shows as skipped.
#pragma once

#include <string>

#include <gtest/gtest.h>

#include <sinter/sinter.hpp>

namespace sn = sinter;

namespace sinter::testing {

/// Whether this machine has a usable GPU.
inline bool has_gpu() { return devices().front().is_cuda(); }

/// Makes its parameter the default device while the test runs.
class OnDevice : public ::testing::TestWithParam<Device> {
 protected:
  void SetUp() override {
    if (GetParam().is_cuda() && !has_gpu()) GTEST_SKIP() << "no GPU";
    set_default_device(GetParam());
  }
  void TearDown() override { set_default_device(Device::cpu()); }
};

inline std::string device_suffix(const ::testing::TestParamInfo<Device>& info) {
  return info.param.is_cpu() ? "cpu" : "cuda";
}

}  // namespace sinter::testing

/// Declares a suite whose `TEST_P`s run on every device.
#define SINTER_DEVICE_SUITE(Suite)                                                             \
  using Suite = ::sinter::testing::OnDevice;                                                   \
  INSTANTIATE_TEST_SUITE_P(, Suite, ::testing::Values(sn::Device::cpu(), sn::Device::cuda(0)), \
                           ::sinter::testing::device_suffix)
