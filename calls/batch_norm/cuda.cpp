#include <cmath>

#include "backend/cuda/codegen/call_kernel.hpp"
#include "calls/batch_norm/call.hpp"
#include "calls/batch_norm/cudnn/engine.hpp"

namespace sinter::cuda::prelude {
extern const std::string_view repairing_channels;
}

namespace sinter::calls {
namespace {

using namespace cuda;
using Pass = BatchNorm::Pass;

// It looks at cuDNN's results, and computes again the channels whose offset or scale was beyond its
// arithmetic. cuDNN takes no array of 2^31 elements, so indices have 32 bits.
Generated repair_kernel(const CallSite& site) {
  constexpr int threads = 512;
  const auto& norm = site.call<BatchNorm>();
  const passes::Value& x = site.operand(0);
  const DType statistics = graph::compute_dtype(x.dtype);
  const std::int64_t channels = x.shape[norm.axis];
  Signature signature(false);
  SourceWriter out;
  const std::vector fields{signature.index("count", x.size() / channels),
                           signature.index("channels", channels),
                           signature.divisor("inner", norm.inner(x.shape))};
  out.line("const Channel<{}, {}, {}> channel = {{{}}};", type_name(x.dtype), type_name(statistics),
           threads, fmt::join(fields, ", "));
  std::vector<std::string> arguments;
  for (const Alias& array : site.arrays()) {
    arguments.push_back(signature.pointer(type_name(site.program[array.base].dtype),
                                          fmt::format("array{}", arguments.size()),
                                          address(array)));
  }
  if (norm.pass == Pass::training) {
    if (!norm.adds_residual) arguments.insert(arguments.begin() + 3, "nullptr");
    if (!norm.gives_variance) arguments.emplace_back("nullptr");
    arguments.push_back(fmt::to_string(norm.rectifies));
  }
  if (norm.pass != Pass::backward) {
    const double eps = norm.pass == Pass::training ? std::sqrt(norm.eps) : norm.eps;
    arguments.push_back(
        signature.number("eps", passes::Number{graph::make_literal(eps, statistics), statistics}));
  }
  constexpr std::string_view verbs[] = {"train", "infer", "differentiate"};
  out.line("channel.{}({});", verbs[static_cast<std::size_t>(norm.pass)],
           fmt::join(arguments, ", "));
  return call_kernel("repair_batch_norm", {prelude::repairing_channels},
                     Grid::of(channels, threads), out, signature);
}

std::int64_t channels_at(const CallSite& site) {
  return site.value.shape[site.call<BatchNorm>().axis];
}

struct OnCudnn final : CudnnRoutine {
  Verdict accept(const CallSite& site) const override {
    if (site.options.decompose_batch_norm) return Refusal{"the options ask for that"};
    // A channel of one element has no spread.
    if (site.call<BatchNorm>().pass != Pass::inference && site.value.size() == channels_at(site))
      return Refusal{"cuDNN declines it"};
    return ask_cudnn(site);
  }
  std::optional<Engine> choose(cudnnContext* handle, const CallSite& site) const override {
    if constexpr (has_cudnn) return dnn::batch_norm_engine(handle, site);
    return std::nullopt;
  }
  std::string description(const CallSite& site) const override {
    const auto& norm = site.call<BatchNorm>();
    const bool is_slow = norm.pass == Pass::inference || norm.is_slow_on_cudnn(site.value.shape);
    return fmt::format("{} channels of {} elements{}{}{}", channels_at(site),
                       site.value.size() / channels_at(site),
                       norm.adds_residual ? ", plus a residual" : "",
                       norm.rectifies ? ", then relu" : "",
                       is_slow ? "; decompose_batch_norm would be quicker" : "");
  }
  std::vector<Generated> kernels(const CallSite& site,
                                 const passes::Step& /*step*/) const override {
    return {repair_kernel(site)};
  }
};
constexpr OnCudnn on_cudnn;

}  // namespace

const passes::Routine& batch_norm_on_cudnn = on_cudnn;

}  // namespace sinter::calls
