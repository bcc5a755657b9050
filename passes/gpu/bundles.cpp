#include "passes/gpu/bundles.hpp"

#include <algorithm>

#include "passes/gpu/schedule.hpp"

namespace sinter::passes {

std::map<Ref, Bundled> find_bundles(const Kernel& kernel, std::span<const Ref> code) {
  std::vector<Ref> loads;
  std::ranges::copy_if(code, std::back_inserter(loads), [&](Ref ref) {
    return kernel[ref].kind == Instruction::Kind::load && kernel[ref].is_plain_access() &&
           kernel[ref].level != Level::uniform;
  });
  const auto key = [&](Ref ref) {
    return std::tie(kernel[ref].array, kernel[ref].address.strides, kernel[ref].address.offset);
  };
  std::ranges::sort(loads, {}, key);

  std::map<Ref, Bundled> bundles;
  for (std::size_t at = 0; at < loads.size();) {
    const Instruction& first = kernel[loads[at]];
    const auto is_run = [&](std::size_t width) {
      const std::int64_t last = first.address.offset + static_cast<std::int64_t>(width) - 1;
      return at + width <= loads.size() &&
             first.address.is_aligned(static_cast<std::int64_t>(width)) &&
             key(loads[at + width - 1]) == std::tie(first.array, first.address.strides, last);
    };
    auto width = static_cast<std::size_t>(vector_bytes / itemsize(first.dtype));
    while (width > 1 && !is_run(width)) width /= 2;
    for (std::size_t place = 0; width > 1 && place < width; ++place) {
      bundles[loads[at + place]] = {loads[at], static_cast<int>(width), static_cast<int>(place)};
    }
    at += width;
  }
  return bundles;
}

}  // namespace sinter::passes
