#include "backend/cuda/codegen/call_kernel.hpp"

#include "backend/cuda/source/kernel_body.hpp"

namespace sinter::cuda {

Generated call_kernel(std::string_view name, std::vector<std::string_view> own_files, Grid grid,
                      const SourceWriter& body, Signature& signature,
                      const SourceWriter& prefetches, int resident_blocks) {
  Generated kernel{.entry_point = fmt::format("sinter_{}", name),
                   .function = fmt::format("using Index = {};\n\n", signature.index_type()),
                   .arguments = {},
                   .own_files = std::move(own_files),
                   .grid = grid};
  write_kernel(kernel, head_of(kernel, resident_blocks),
               {body.text(), signature.take_declarations(), signature.take_arguments(), grid,
                prefetches.text()});
  return kernel;
}

}  // namespace sinter::cuda
