#include <gtest/gtest.h>

#include <sinter/device.hpp>

#include "passes/plan/verify.hpp"
#include "tests/support/faults.hpp"

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  sinter::passes::set_verifying(true);
  sinter::testing::install_fault_injector();
  sinter::set_default_device(sinter::Device::cpu());
  return RUN_ALL_TESTS();
}
