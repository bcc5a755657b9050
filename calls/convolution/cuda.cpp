#include "calls/convolution/call.hpp"
#include "calls/convolution/cudnn/engine.hpp"

namespace sinter::calls {
namespace {

struct OnCudnn final : CudnnRoutine {
  Verdict accept(const CallSite& site) const override {
    return ask_cudnn(site, site.call<Convolution>().sliding.overhang());
  }
  std::optional<Engine> choose(cudnnContext* handle, const CallSite& site) const override {
    if constexpr (has_cudnn) return dnn::convolution_engine(handle, site);
    return std::nullopt;
  }
  std::string description(const CallSite& site) const override {
    const auto& call = site.call<Convolution>();
    return fmt::format("{}, groups {}", describe(call.sliding), call.groups);
  }
};
constexpr OnCudnn on_cudnn;

}  // namespace

const Routine& convolution_on_cudnn = on_cudnn;

}  // namespace sinter::calls
