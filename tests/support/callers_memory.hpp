#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include <sinter/device.hpp>

namespace sinter::testing {

/// Floats on a device that are not Sinter's: from `cudaMalloc` on a GPU.
class CallersFloats {
 public:
  CallersFloats(const std::vector<double>& values, Device device);

  float* data() const { return data_.get(); }
  /// Reads as a plain CUDA program would, on the default stream and with no other wait.
  std::vector<double> values() const;

 private:
  bool on_gpu_;
  std::size_t count_;
  std::shared_ptr<float> data_;
};

}  // namespace sinter::testing
