#pragma once

#include <iosfwd>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#pragma GCC visibility push(default)
namespace sinter {

/// Where an array lives and is computed.
class Device {
 public:
  /// The host's processors.
  static constexpr Device cpu() { return Device(-1); }
  /// The GPU that CUDA numbers `index`. Whether it exists is checked when it is used.
  static Device cuda(int index = 0);
  /// The device called "cpu", "cuda" or "cuda:N". Any other text names none.
  static std::optional<Device> named(std::string_view name);

  /// Whether this is the host.
  constexpr bool is_cpu() const { return gpu_ < 0; }
  /// Whether this is a GPU.
  constexpr bool is_cuda() const { return gpu_ >= 0; }
  /// The GPU's number; 0 for the CPU.
  constexpr int index() const { return is_cuda() ? gpu_ : 0; }

  friend constexpr bool operator==(Device, Device) = default;

 private:
  constexpr explicit Device(int gpu) : gpu_(gpu) {}
  int gpu_;
};

/// "cpu" or "cuda:N".
std::string to_string(Device device);

/// Writes `to_string(device)`.
std::ostream& operator<<(std::ostream& out, Device device);

/// The hardware behind a device, such as "NVIDIA H100 80GB HBM3 (sm_90, 132 multiprocessors)".
std::string device_name(Device device);

/// Every usable device: the GPUs in order, then the CPU.
std::vector<Device> devices();

/// Where new arrays go: what `SINTER_DEVICE` names, else the first usable GPU, else the CPU.
Device default_device();

/// Changes the default for all threads. Throws `DeviceError` if the device is not usable.
void set_default_device(Device device);

/// Makes a device the default on this thread alone, while it lives.
class DeviceScope {
 public:
  /// Throws `DeviceError` if the device is not usable.
  explicit DeviceScope(Device device);
  ~DeviceScope();
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;

 private:
  std::optional<Device> outer_;
};

}  // namespace sinter
#pragma GCC visibility pop
