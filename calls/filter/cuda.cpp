#include "backend/cuda/codegen/call_kernel.hpp"
#include "backend/cuda/codegen/routine.hpp"
#include "calls/filter/call.hpp"

namespace sinter::cuda::prelude {
extern const std::string_view filtering;
}

namespace sinter::calls {
namespace {

using namespace cuda;

int tile_of(const CallSite& site) { return Filter::threads * Filter::lanes(site.value.dtype); }

Generated filter_kernel(const CallSite& site) {
  const auto& filter = site.call<Filter>();
  const DType dtype = site.value.dtype;
  const std::string_view type = type_name(dtype);
  const std::string constant = fmt::format("const {}", type);
  const Alias taps = site.operand_at(1);
  const int lanes = Filter::lanes(dtype), chunk = 256 / lanes * lanes;
  Signature signature(true);
  const std::vector fields{signature.pointer(constant, "x", address(site.operand_at(0))),
                           signature.pointer(constant, "taps", address(taps)),
                           signature.pointer(type, "y", address(site.id)),
                           signature.integer("length", site.operand(0).size()),
                           signature.integer("tap_count", site.operand(1).size()),
                           signature.integer("tap_stride", taps.layout.strides[0]),
                           signature.integer("count", filter.count),
                           signature.integer("lead", filter.lead),
                           signature.integer("share", filter.share)};
  SourceWriter out;
  out.line("__shared__ {} stretch[{}];", type, tile_of(site) + chunk);
  out.line("__shared__ {} some_taps[{}];", type, chunk);
  out.line("const FilterTiles<{}, {}, {}, {}> own = {{{}}};", type, Filter::threads, lanes, chunk,
           fmt::join(fields, ", "));
  out.line("own.run(stretch, some_taps);");
  const std::int64_t blocks = site.value.shape[0] * ceil_div(filter.count, tile_of(site));
  return call_kernel("convolve", {prelude::filtering}, Grid::of(blocks, Filter::threads), out,
                     signature);
}

struct InTiles final : cuda::Routine {
  Verdict accept(const CallSite& /*site*/) const override { return Needs{{passes::is_dense}}; }
  CallStep plan(const CallSite& site) const override {
    return {StepKind::kernel,
            {},
            fmt::format("{}; {} results a block", describe_filter(site), tile_of(site))};
  }
  std::vector<Generated> kernels(const CallSite& site,
                                 const passes::Step& /*step*/) const override {
    return {filter_kernel(site)};
  }
};
constexpr InTiles in_tiles;

}  // namespace

const passes::Routine& filter_on_gpu = in_tiles;

}  // namespace sinter::calls
