#include <ostream>

#include <sinter/device.hpp>

#include "graph/base/api_scope.hpp"

namespace sinter {

Device Device::cuda(int index) {
  if (index < 0) throw DeviceError(fmt::format("Device::cuda: GPU index {} is negative", index));
  return Device(index);
}

std::string to_string(Device device) {
  return device.is_cpu() ? "cpu" : fmt::format("cuda:{}", device.index());
}

std::ostream& operator<<(std::ostream& out, Device device) { return out << to_string(device); }

}  // namespace sinter
