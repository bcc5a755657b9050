#pragma once

#include "backend/cuda/source/kernel_text.hpp"
#include "passes/schedule/staging.hpp"

namespace sinter::cuda {

/// Says where each load and store goes, in its array or in the shared memory that stands in for it,
/// and writes the copies between the two.
class Addressing {
 public:
  explicit Addressing(KernelText& text);

  /// Copies in the staged arrays. For staged rows `first_row` must be in scope, and for a tile the
  /// coordinates `origin<axis>` of its corner and those of the other axes.
  void stage_in();

  /// Copies out the staged stores.
  void stage_out();

  /// A pointer to the first lane's element.
  std::string start(passes::Ref ref);

  /// The distance between the elements of neighbouring lanes.
  std::string lane_step(passes::Ref ref);

  /// Writes the prefetch that goes with the load of a chunk, if the schedule has them.
  void look_ahead(passes::Ref ref);

  /// Where a block holds one row after another, prefetches the same vector of its next.
  void fetch_next_row(passes::Ref ref);

  /// Whether the access goes to shared memory.
  bool is_staged(passes::Ref ref) const { return window_of_.contains(ref); }

  /// Whether the access moves a whole chunk as a vector.
  bool is_vector(passes::Ref ref) const;

 private:
  void copy_in(const passes::Window& window, const std::string& name);
  void copy_tile_in(const passes::Window& window, const std::string& name);
  std::string rows_in_block();

  KernelText& text_;
  std::vector<passes::Window> windows_;
  std::map<passes::Ref, std::size_t> window_of_;
  std::map<passes::Ref, std::pair<passes::Ref, std::int64_t>> near_;  // So far past that access.
};

}  // namespace sinter::cuda
