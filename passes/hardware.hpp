#pragma once

#include <cstdint>

namespace sinter::passes {

/// What planning needs to know about a device.
struct Hardware {
  int architecture = 0;  ///< 90 for sm_90; 0 for the CPU.
  /// The CPU's figure is nominal, so that its results do not depend on the number of threads.
  std::int64_t multiprocessors = 64;
  bool (*has_cudnn)() = [] { return false; };  ///< A function, since asking loads the library.

  bool is_gpu() const { return architecture != 0; }
};

}  // namespace sinter::passes
