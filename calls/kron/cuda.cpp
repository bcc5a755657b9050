#include <algorithm>

#include "backend/cuda/codegen/call_kernel.hpp"
#include "backend/cuda/codegen/routine.hpp"
#include "calls/kron/call.hpp"

namespace sinter::cuda::prelude {
extern const std::string_view kronecker;
}

namespace sinter::calls {
namespace {

using namespace cuda;

// A generated kernel for a `Kron`. A *slab* is all of the length for `width` of the inner
// elements, and a block keeps `slabs` of them in shared memory while it applies each factor.
struct KronStep {
  struct Factor {
    int size;
    Alias matrices;

    // The elements of shared memory for one matrix. The spare ones stagger the banks.
    int room() const { return size * size + 2; }
  };

  static constexpr int threads = 256;

  DType dtype;
  std::int64_t batch, outer, length, inner;
  Alias source;
  ValueId result;
  std::vector<Factor> factors = {};
  std::int64_t width = 1;
  std::int64_t slabs = 1;
};

KronStep kron_step(const CallSite& site) {
  const auto& [program, call, id, options, hardware] = site;
  KronStep step{call.dtype,
                call.shape[0],
                call.shape[1],
                call.shape[2],
                call.shape[3],
                alias(program, call.operands[0]),
                id};
  std::int64_t factor_room = 0;
  for (const ValueId operand : call.operands | std::views::drop(1)) {
    step.factors.push_back({static_cast<int>(program[operand].shape[1]), alias(program, operand)});
    factor_room += step.factors.back().room();
  }
  const std::int64_t tile = Kron::tile_elements(call.dtype);
  step.width = std::min(step.inner, tile / step.length);
  while (step.inner % step.width != 0) --step.width;
  // Half a tile leaves room for more blocks, whose loads hide one another's arithmetic.
  if (step.width == step.inner) {
    step.slabs = std::max<std::int64_t>(tile / 2 / (step.length * step.width + factor_room), 1);
  }
  return step;
}

std::string describe(const KronStep& step) {
  return fmt::format("{} factors along lines of {}; {} lines a block", step.factors.size(),
                     step.length, step.slabs * step.width);
}

Generated kron_kernel(const KronStep& step) {
  const std::string_view type = type_name(step.dtype);
  const std::string constant = fmt::format("const {}", type);
  const std::int64_t slabs = step.batch * step.outer * (step.inner / step.width);
  const std::int64_t elements = step.slabs * step.length * step.width;
  Signature signature(true);
  SourceWriter out;
  out.line("__shared__ {} tile[{}];", type, elements + elements * itemsize(step.dtype) / 128);
  out.line("const i64 first = i64(blockIdx.x) * {}, left = {} - first;", step.slabs,
           signature.integer("slabs", slabs));
  out.line(
      "const KronSlabs<{0}, {1}, {2}, {3}, {4}, {5}, {6}> own = {{tile, first, {2} == 1 || left > "
      "{2} ? {2} : int(left)}};",
      type, step.threads, step.slabs, step.outer, step.length, step.inner, step.width);
  out.line("own.load({});", signature.pointer(constant, "x", address(step.source)));
  for (std::size_t i = 0; const auto& factor : step.factors) {
    const auto& [array, layout] = factor.matrices;
    const std::string name = fmt::format("factor{}", i++);
    std::vector arguments{name + "_held",
                          signature.pointer(constant, name, address(array, layout.offset))};
    for (std::size_t axis = 0; axis < 3; ++axis) {
      arguments.push_back(
          signature.integer(fmt::format("{}_stride{}", name, axis), layout.strides[axis]));
    }
    out.line("__shared__ __align__(16) {} {}_held[{}];", type, name, step.slabs * factor.room());
    out.line("own.load_factor<{}, {}>({});", factor.size, factor.room(),
             fmt::join(arguments, ", "));
  }
  std::int64_t gap = step.length * step.width;
  for (std::size_t i = 0; const auto& factor : step.factors) {
    out.line("own.apply<{}, {}, {}>(factor{}_held);", factor.size, factor.room(),
             gap /= factor.size, i++);
  }
  out.line("own.store({});", signature.pointer(type, "y", address(step.result)));
  return call_kernel("kron_matvec", {prelude::kronecker},
                     Grid::of(ceil_div(slabs, step.slabs), step.threads), out, signature);
}

struct InSlabs final : cuda::Routine {
  Verdict accept(const CallSite& /*site*/) const override { return Needs{{passes::is_dense}}; }
  CallStep plan(const CallSite& site) const override {
    return {StepKind::kernel, {}, describe(kron_step(site))};
  }
  std::vector<Generated> kernels(const CallSite& site,
                                 const passes::Step& /*step*/) const override {
    return {kron_kernel(kron_step(site))};
  }
};
constexpr InSlabs in_slabs;

}  // namespace

const passes::Routine& kron_in_slabs = in_slabs;

}  // namespace sinter::calls
