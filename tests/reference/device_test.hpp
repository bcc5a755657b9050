#pragma once

#include "tests/support/on_device.hpp"

namespace sinter::reference {

/// `OnDevice` for tests that are registered at run time, and so have no parameter.
class DeviceTest : public ::testing::Test {
 protected:
  explicit DeviceTest(Device device) : device_(device) {}

  void SetUp() override {
    if (device_.is_cuda() && !testing::has_gpu()) GTEST_SKIP() << "no GPU";
    set_default_device(device_);
  }

  void TearDown() override { set_default_device(Device::cpu()); }

 private:
  Device device_;
};

}  // namespace sinter::reference
