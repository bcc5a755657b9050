#include <charconv>
#include <ostream>

#include <sinter/device.hpp>

#include "graph/base/api_scope.hpp"

namespace sinter {

Device Device::cuda(int index) {
  if (index < 0) throw DeviceError(fmt::format("Device::cuda: GPU index {} is negative", index));
  return Device(index);
}

std::optional<Device> Device::named(std::string_view name) {
  if (name == "cpu") return cpu();
  if (name == "cuda") return cuda();
  constexpr std::string_view prefix = "cuda:";
  if (!name.starts_with(prefix)) return std::nullopt;
  int index = -1;
  const char* end = name.data() + name.size();
  if (std::from_chars(name.data() + prefix.size(), end, index).ptr != end || index < 0)
    return std::nullopt;
  return cuda(index);
}

std::string to_string(Device device) {
  return device.is_cpu() ? "cpu" : fmt::format("cuda:{}", device.index());
}

std::ostream& operator<<(std::ostream& out, Device device) { return out << to_string(device); }

}  // namespace sinter
