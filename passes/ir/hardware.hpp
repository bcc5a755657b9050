#pragma once

#include <cstdint>

namespace sinter::passes {

/// What routines keep for one device, such as a library's handle. Its back end derives from this.
class Libraries {
 protected:
  ~Libraries() = default;
};

/// What planning needs to know about a device. A GPU's figures default to an H100's.
struct Hardware {
  int architecture = 0;  ///< 90 for sm_90; 0 for the CPU.
  /// The CPU's figure is nominal, so that its results do not depend on the number of threads.
  std::int64_t multiprocessors = 64;
  bool has_libraries = false;  ///< Whether a GPU's calls may go to NVIDIA's libraries.
  /// Null for a GPU that is not here, whose libraries are taken to accept everything.
  Libraries* libraries = nullptr;

  /// What one multiprocessor has.
  struct Multiprocessor {
    int threads = 2048;
    int shared_bytes = 228 * 1024;
    double bytes_per_clock = 11.5;  ///< Its share of the rate at which the device copies.
    double cache_bytes = 50.0 * (1 << 20) / 132;  ///< Its share of the second-level cache.
  } each = {};

  int cluster_room = 8;  ///< Less on a small GPU, or on a small part of one.

  bool is_gpu() const { return architecture != 0; }

  /// Whether a kernel can be launched while the one before it still runs.
  bool overlaps_launches() const { return architecture >= 90; }

  /// The most blocks that can run together and write to one another's shared memory.
  int largest_cluster() const { return architecture >= 90 ? cluster_room : 1; }
};

}  // namespace sinter::passes
