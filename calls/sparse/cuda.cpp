// The two kernels of sparse_products.cuh, and the shape of their blocks.
#include <algorithm>

#include "backend/cuda/codegen/call_kernel.hpp"
#include "backend/cuda/codegen/routine.hpp"
#include "calls/sparse/call.hpp"

namespace sinter::cuda::prelude {
extern const std::string_view merge_path;
extern const std::string_view sparse_products;
}  // namespace sinter::cuda::prelude

namespace sinter::calls {
namespace {

using namespace cuda;
using std::int64_t;

// The most columns that a thread can load at once, from every row of the dense operand.
int64_t vector_width(const SparseStep& step) {
  int64_t width = std::min<int64_t>(16 / itemsize(step.dtype), 4);
  while (width > 1 && (step.width % width != 0 || step.pitch % width != 0 ||
                       !step.x.layout.offset.is_multiple_of(width)))
    width /= 2;
  return width;
}

// A thread has 8 steps, or fewer if they would take more shared memory than this, which the gathers
// need as cache. With one column it keeps a product for each, and otherwise a value and an index.
int64_t items_for(const SparseStep& step) {
  constexpr int64_t most_bytes = 64;
  const int64_t value_bytes = itemsize(step.dtype);
  const int64_t bytes = step.width == 1
                            ? value_bytes
                            : 2 * std::max<int64_t>(value_bytes, itemsize(step.index_dtype));
  return std::min<int64_t>(most_bytes / bytes, 8);
}

// The terms are those of `Product`.
struct Blocks {
  static constexpr int64_t threads = 128;

  explicit Blocks(const CallSite& site)
      : step(site), items(items_for(step)), width(vector_width(step)) {
    while (lanes < 32 && lanes < chunks()) lanes *= 2;
  }

  int64_t chunks() const { return step.width / width; }
  int64_t slabs() const { return ceil_div(chunks(), lanes); }
  int64_t tile_steps() const { return threads * items; }
  int64_t tiles() const { return ceil_div(step.steps(), tile_steps()); }

  SparseStep step;
  int64_t items, width, lanes = 1;
};

// A kernel that starts by declaring `product`.
struct ProductKernel {
  ProductKernel(const Blocks& shape, const passes::Step& planned)
      : blocks(shape), signature(shape.step.index_dtype == int64) {
    const SparseStep& step = blocks.step;
    const Argument ends{.kind = Argument::Kind::workspace, .workspace = planned.workspace.value()};
    const std::vector fields{
        signature.pointer("const Index", "row_starts", address(step.row_starts)),
        signature.pointer("const Index", "splits", address(step.splits)),
        signature.integer("path_steps", step.steps())};
    body.line("using Product = sparse::Product<{}, Index, {}, {}, {}, {}>;", type_name(step.dtype),
              Blocks::threads, blocks.items, blocks.lanes, blocks.width);
    body.line("__shared__ Product::Scratch scratch[1];");
    body.line("const sparse::Path<Index> path = {{{}, {}}};", fmt::join(fields, ", "),
              blocks.tile_steps());
    body.line(
        "const Product product = {{path, {}, reinterpret_cast<Product::Sum*>({}), {}, u32({}), "
        "*scratch}};",
        signature.pointer(type_name(step.dtype), "y", address(step.result)),
        signature.pointer("u8", "ends", ends), integer("chunks", blocks.chunks()),
        integer("slabs", blocks.slabs()));
  }

  // A 1 is written out, which spares the usual cases a multiplication or a division.
  std::string integer(std::string name, int64_t value) {
    return value == 1 ? "1" : signature.integer(std::move(name), value);
  }

  Generated finish(std::string_view name, int64_t blocks_in_a_slab) {
    return call_kernel(name, {prelude::merge_path, prelude::sparse_products},
                       Grid::of(blocks_in_a_slab * blocks.slabs(), Blocks::threads), body,
                       signature);
  }

  const Blocks& blocks;
  Signature signature;
  SourceWriter body = {};
};

Generated multiply_tiles(const Blocks& blocks, const passes::Step& planned) {
  const SparseStep& step = blocks.step;
  const std::string constant = fmt::format("const {}", type_name(step.dtype));
  ProductKernel kernel(blocks, planned);
  const std::vector arguments{
      kernel.signature.pointer(constant, "values", address(step.values)),
      kernel.signature.pointer("const Index", "columns", address(step.columns)),
      kernel.signature.pointer(constant, "x", address(step.x)),
      kernel.integer("pitch", step.pitch)};
  kernel.body.line("__shared__ Product::Staged<Product::{}> staged[1];",
                   step.width == 1 ? "Sum" : "Entry");
  kernel.body.line("product.multiply_tile({}, *staged);", fmt::join(arguments, ", "));
  return kernel.finish("sparse_matmul", blocks.tiles());
}

Generated join_tiles(const Blocks& blocks, const passes::Step& planned) {
  ProductKernel kernel(blocks, planned);
  kernel.body.line("product.join_tiles({});", kernel.signature.integer("tiles", blocks.tiles()));
  return kernel.finish("sparse_matmul_join",
                       ceil_div(blocks.tiles() - 1, Blocks::threads / blocks.lanes));
}

struct OnGpu final : cuda::Routine {
  Verdict accept(const CallSite& /*site*/) const override { return SparseStep::needs(); }

  CallStep plan(const CallSite& site) const override {
    const Blocks blocks(site);
    const SparseStep& step = blocks.step;
    return {StepKind::sparse,
            {},
            fmt::format("{}; in tiles of {} entries and rows", describe(step), blocks.tile_steps()),
            2 * blocks.tiles() * step.width * itemsize(graph::compute_dtype(step.dtype))};
  }

  std::vector<Generated> kernels(const CallSite& site, const passes::Step& step) const override {
    const Blocks blocks(site);
    std::vector all{multiply_tiles(blocks, step)};
    if (blocks.tiles() > 1) all.push_back(join_tiles(blocks, step));
    return all;
  }
};
constexpr OnGpu on_gpu;

}  // namespace

const passes::Routine& sparse_product_on_gpu = on_gpu;

}  // namespace sinter::calls
