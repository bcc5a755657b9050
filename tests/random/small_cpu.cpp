#include "tests/random/small_cpu.hpp"

#include "backend/api/devices.hpp"

namespace sinter::programs {
namespace {

class SmallCpu final : public backend::Backend {
 public:
  std::string name() const override { return cpu_.name() + ", planned as a small one"; }
  const passes::Hardware& hardware() const override { return hardware_; }
  backend::BlockCache& memory() override { return cpu_.memory(); }

  backend::Command prepare(const passes::Plan& plan,
                           std::span<const passes::Launch> launches) override {
    return cpu_.prepare(plan, launches);
  }
  void list_positions(std::int64_t* positions, std::span<const bool> flags) override {
    cpu_.list_positions(positions, flags);
  }

 private:
  Backend& cpu_ = backend::backend_for(Device::cpu());
  passes::Hardware hardware_{.multiprocessors = 1};
};

}  // namespace

Device small_cpu() {
  static const Device installed = backend::install_gpu(std::make_unique<SmallCpu>());
  return installed;
}

}  // namespace sinter::programs
