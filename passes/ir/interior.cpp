#include "passes/ir/interior.hpp"

#include <numeric>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace sinter::passes {

std::int64_t Points::size() const {
  return std::accumulate(extents.begin(), extents.end(), std::int64_t{1}, std::multiplies{});
}

std::vector<Points> frame_of(const Kernel& kernel, const Points& interior) {
  std::vector<Points> frame;
  Points left{std::vector<std::int64_t>(kernel.extents.size()), kernel.extents};
  for (std::size_t axis = 0; axis < kernel.extents.size(); ++axis) {
    const auto take = [&](std::int64_t first, std::int64_t end) {
      left.first[axis] = first;
      left.extents[axis] = end - first;
      return left;
    };
    const std::int64_t first = interior.first[axis];
    const std::int64_t end = first + interior.extents[axis];
    if (first > 0) frame.push_back(take(0, first));
    if (end < kernel.extents[axis]) frame.push_back(take(end, kernel.extents[axis]));
    take(first, end);
  }
  return frame;
}

Kernel restricted(Kernel kernel, const Points& points) {
  kernel.extents = points.extents;
  for (Instruction& instruction : kernel.code) {
    auto& [offset, strides] = instruction.address;
    offset = offset + std::inner_product(strides.begin(), strides.end(), points.first.begin(),
                                         std::int64_t{0});
  }
  return kernel;
}

std::string describe(const Interior& interior) {
  std::string text =
      fmt::format("an interior of {} in patches of {}", fmt::join(interior.points.extents, " x "),
                  fmt::join(interior.patch, " x "));
  if (!interior.threads.empty())
    text += fmt::format(", blocks of {} threads", fmt::join(interior.threads, " x "));
  return text;
}

}  // namespace sinter::passes
