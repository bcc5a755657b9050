#include "passes/schedule/vectorize_loads.hpp"

#include <algorithm>

#include "passes/ir/gpu_schedule.hpp"

namespace sinter::passes {

std::map<Ref, VectorLoad> vectorize_loads(const Kernel& kernel, std::span<const Ref> code,
                                          Instruction::Kind kind) {
  std::vector<Ref> loads;
  std::ranges::copy_if(code, std::back_inserter(loads), [&](Ref ref) {
    return kernel[ref].kind == kind && kernel[ref].is_plain_access() &&
           kernel[ref].level != Level::uniform;
  });
  std::ranges::sort(loads, {}, [&](Ref ref) {
    const Affine& address = kernel[ref].address;
    return std::pair(std::tie(kernel[ref].array, address.strides), address.offset.planned());
  });

  std::map<Ref, VectorLoad> vector_loads;
  for (std::size_t at = 0; at < loads.size();) {
    const Instruction& first = kernel[loads[at]];
    const auto is_run = [&](std::size_t width) {
      if (at + width > loads.size()) return false;
      for (std::size_t place = 1; place < width; ++place) {
        const Instruction& next = kernel[loads[at + place]];
        if (next.array != first.array || next.address.strides != first.address.strides ||
            next.address.offset - first.address.offset != static_cast<std::int64_t>(place)) {
          return false;
        }
      }
      return first.address.is_aligned(static_cast<std::int64_t>(width));
    };
    auto width = static_cast<std::size_t>(vector_bytes / itemsize(first.dtype));
    while (width > 1 && !is_run(width)) width /= 2;
    for (std::size_t place = 0; width > 1 && place < width; ++place) {
      vector_loads[loads[at + place]] = {loads[at], static_cast<int>(width),
                                         static_cast<int>(place)};
    }
    at += width;
  }
  return vector_loads;
}

}  // namespace sinter::passes
