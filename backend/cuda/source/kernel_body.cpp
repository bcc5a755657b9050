#include "backend/cuda/source/kernel_body.hpp"

#include <fmt/format.h>

namespace sinter::cuda {

std::string head_of(const Generated& kernel, int resident_blocks) {
  const Grid& grid = kernel.grid;
  return fmt::format(
      "extern \"C\" __global__ void __launch_bounds__({}{}){} {}", grid.threads,
      resident_blocks > 0 ? fmt::format(", {}", resident_blocks) : "",
      grid.cluster > 1 ? fmt::format(" __cluster_dims__({}, 1, 1)", grid.cluster) : "",
      kernel.entry_point);
}

std::string opening(std::string_view prefetches) {
  return fmt::format("  let_next_start();\n{}  await_previous();\n", prefetches);
}

void write_kernel(Generated& kernel, std::string_view head, KernelBody body) {
  kernel.function +=
      fmt::format("{}(\n    {}) {{\n{}{}}}\n", head, fmt::join(body.declarations, ",\n    "),
                  opening(body.prefetches), body.text);
  kernel.arguments = std::move(body.arguments);
  for (Argument& argument : kernel.arguments)
    argument.place = kernel.parameters++ * parameter_pitch;
  kernel.parameter_bytes = kernel.parameters * parameter_pitch;
}

}  // namespace sinter::cuda
