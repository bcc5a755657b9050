#include "passes/schedule/chunk_shapes.hpp"

#include <algorithm>

namespace sinter::passes {
namespace {

constexpr std::int64_t least_chunks_peeled = 8;
constexpr std::int64_t least_chunks_spread = 16;
constexpr std::int64_t most_chunks_flat = 1024;

bool all_are_vectors(const Kernel& kernel, const CostAnalysis& analysis,
                     const GpuSchedule& chunks) {
  return std::ranges::all_of(analysis.holding_rows.accesses, [&](Ref ref) {
    const Instruction& access = kernel[ref];
    const bool moves = access.address.strides[kernel.lane_axis()] != 0 || access.displacement;
    return !moves || is_vector_access(kernel, chunks, access);
  });
}

// Along a row of narrow elements, an operand that is out of step costs more than the vectors gain.
bool suits_peeling(const Kernel& kernel, const CostAnalysis& analysis, int lanes) {
  if (kernel.traversal != Traversal::rows) return kernel.traversal == Traversal::elementwise;
  return analysis.itemsize >= 4 ||
         all_are_vectors(kernel, analysis, {.lanes = lanes, .layout = LaneLayout::peeled});
}

}  // namespace

std::vector<GpuSchedule> chunk_shapes(const Kernel& kernel, const CostAnalysis& analysis) {
  const std::optional<Ref> largest = anchor(kernel);
  const std::int64_t extent = kernel.extents[kernel.lane_axis()];
  const int widest =
      std::min(static_cast<int>(vector_bytes / analysis.itemsize), analysis.most_unrolled);
  std::vector<GpuSchedule> shapes;
  const auto offer_vectors = [&](int lanes, LaneLayout layout) {
    const GpuSchedule chunks{.lanes = lanes, .layout = layout};
    if (!largest || is_vector_access(kernel, chunks, kernel[*largest])) shapes.push_back(chunks);
  };
  for (int lanes = widest; lanes > 1 && shapes.size() < 2; lanes /= 2) {
    if (lanes <= extent) offer_vectors(lanes, LaneLayout::adjacent);
  }
  const bool aligned = !shapes.empty() && shapes[0].lanes == widest;
  if (largest && aligned && all_are_vectors(kernel, analysis, shapes[0])) {
    if (kernel.traversal == Traversal::rows) shapes.resize(1);
    return shapes;
  }

  shapes.push_back({.lanes = 1});
  if (!largest) return shapes;
  if (!aligned && extent >= least_chunks_peeled * widest && suits_peeling(kernel, analysis, widest))
    offer_vectors(widest, LaneLayout::peeled);
  // Flat lanes each find their own coordinates, which long lines need not pay for.
  if (!aligned && kernel.traversal == Traversal::elementwise && extent < most_chunks_flat * widest)
    offer_vectors(widest, LaneLayout::flat);
  for (const int lanes : {4, 8}) {
    if (kernel.traversal != Traversal::rows && lanes <= analysis.most_unrolled &&
        extent >= least_chunks_spread * lanes) {
      shapes.push_back({.lanes = lanes, .layout = LaneLayout::spread});
    }
  }
  return shapes;
}

}  // namespace sinter::passes
