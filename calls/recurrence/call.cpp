#include "calls/recurrence/call.hpp"

#include <algorithm>
#include <cstdlib>

namespace sinter::calls {

std::vector<const Routine*> LinearScan::routines() const {
  return {&linear_scan_on_cpu, &linear_scan_on_gpu};
}

std::vector<const Routine*> Tridiagonal::routines() const {
  return {&tridiagonal_on_cpu, &tridiagonal_on_gpu};
}

bool Lines::Strided::is_interleaved() const {
  return to_next_line() != 0 && std::abs(to_next_line()) < std::abs(along);
}

Lines::Lines(const CallSite& site) : dtype(site.operand(0).dtype) {
  const Shape& shape = site.operand(0).shape;
  const std::size_t own = site.call<Recurrence>().axis;
  length = shape[own];
  count = graph::element_count(shape) / length;
  for (const Alias& array : site.arrays()) {
    if (arrays.size() <= site.value.operands.size())
      arrays.push_back({array, length == 1 ? 0 : array.layout.strides[own]});
  }
  const auto add_axis = [&] {
    batch.push_back(1);
    for (Strided& array : arrays) array.across.push_back(0);
  };
  add_axis();
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (axis == own || shape[axis] == 1) continue;
    const auto continues = [&](const Strided& array) {
      return array.to_next_line() == array.where.layout.strides[axis] * shape[axis];
    };
    if (neighbours() > 1 && !std::ranges::all_of(arrays, continues)) add_axis();
    const std::size_t last = batch.size() - 1;
    batch[last] *= shape[axis];
    for (Strided& array : arrays) array.across[last] = array.where.layout.strides[axis];
  }
}

bool Lines::are_interleaved() const {
  return std::ranges::any_of(arrays, &Strided::is_interleaved);
}

std::string describe(const Lines& lines) {
  return fmt::format("{} line{} of {}", lines.count, lines.count > 1 ? "s" : "", lines.length);
}

}  // namespace sinter::calls
