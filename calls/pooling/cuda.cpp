#include "backend/cuda/codegen/call_kernel.hpp"
#include "calls/pooling/call.hpp"
#include "calls/pooling/cudnn/engine.hpp"

namespace sinter::cuda::prelude {
extern const std::string_view repairing_means;
}

namespace sinter::calls {
namespace {

using namespace cuda;
using Kind = Pooling::Kind;

// cuDNN takes no array of 2^31 elements, so indices have 32 bits.
Generated repair_kernel(const CallSite& site) {
  constexpr int threads = 512;
  constexpr std::int64_t results_per_thread = 8;
  const auto& pooling = site.call<Pooling>();
  const Shape& input = site.operand(0).shape;
  // An axis that has no window is one whose window is a single element.
  std::vector<Slide> slides = pooling.sliding.slides;
  slides.insert(pooling.sliding.channels_last ? slides.end() : slides.begin(), {1, 1, 0, 1});
  slides.insert(slides.begin(), {1, 1, 0, 1});
  Signature signature(false);
  std::vector<std::string> axes;
  for (std::size_t axis = 0; axis < slides.size(); ++axis) {
    const auto index = [&](const char* name, std::int64_t value) {
      return signature.index(fmt::format("{}{}", name, axis), value);
    };
    const std::vector fields{index("extent", input[axis]), index("places", pooling.shape[axis]),
                             index("window", slides[axis].window),
                             index("stride", slides[axis].stride),
                             index("padding", slides[axis].padding)};
    axes.push_back(fmt::format("{{{}}}", fmt::join(fields, ", ")));
  }
  const std::string_view type = type_name(site.value.dtype);
  const std::vector arguments{signature.pointer(type, "array0", address(site.operand_at(0))),
                              signature.pointer(type, "array1", address(site.id)),
                              signature.index("results", site.value.size())};
  SourceWriter out;
  out.line("const Slide slides[] = {{{}}};", fmt::join(axes, ", "));
  out.line("repair_means<{}>(slides, {}, {});", results_per_thread,
           pooling.kind == Kind::mean_with_padding, fmt::join(arguments, ", "));
  return call_kernel("repair_avg_pool", {prelude::repairing_means},
                     Grid::of(ceil_div(site.value.size(), threads * results_per_thread), threads),
                     out, signature);
}

struct OnCudnn final : CudnnRoutine {
  Verdict accept(const CallSite& site) const override {
    const auto& call = site.call<Pooling>();
    // It is also the slower, so `fast_math` would gain nothing.
    if (call.kind == Kind::max) return Refusal{"cuDNN overlooks a maximum of -infinity"};
    if (site.value.dtype == bfloat16) return Refusal{"cuDNN declines it"};
    return ask_cudnn(site, call.sliding.overhang());
  }
  std::optional<Engine> choose(cudnnContext* /*handle*/, const CallSite& site) const override {
    if constexpr (has_cudnn) return dnn::pooling_engine(site);
    return std::nullopt;
  }
  std::string description(const CallSite& site) const override {
    return describe(site.call<Pooling>().sliding);
  }
  std::vector<Generated> kernels(const CallSite& site,
                                 const passes::Step& /*step*/) const override {
    const auto& call = site.call<Pooling>();
    // Sums of float16 have room to spare in float32.
    if (call.backward || site.value.dtype == float16) return {};
    return {repair_kernel(site)};
  }
};
constexpr OnCudnn on_cudnn;

}  // namespace

const passes::Routine& pooling_on_cudnn = on_cudnn;

}  // namespace sinter::calls
