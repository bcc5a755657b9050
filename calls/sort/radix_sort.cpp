// A GPU's sort of a few very long lines.
#include "backend/cuda/codegen/routine.hpp"
#include "backend/cuda/runtime/libraries.hpp"
#include "calls/sort/toolkit/prepare.hpp"

namespace sinter::calls {
namespace {

// Only CUB knows what it needs beyond a copy of one line: tables of under a byte an element.
std::int64_t workspace_for(const SortStep& step) {
  const std::int64_t key = itemsize(step.dtype);
  const std::int64_t copies = step.sort.gives_positions ? 2 * (key + itemsize(uint32)) : key;
  return step.length * (copies + 1) + (1 << 20);
}

struct ByRadix final : cuda::Routine {
  Verdict accept(const CallSite& site) const override {
    if (site.call<Sort>().how.radix_bits == 0) return Refusal{"its keys are not radix keys"};
    return Needs{{passes::is_dense}};
  }
  CallStep plan(const CallSite& site) const override {
    const SortStep sort(site);
    return {StepKind::sort, "CUB",
            fmt::format("{}; by radix on {} bits", describe(sort), sort.sort.radix_bits),
            workspace_for(sort)};
  }
  backend::Command prepare(const CallSite& site, const passes::Step& step) const override {
    if constexpr (cuda::has_toolkit) return prepare_on_cub(site, step);
    return {};
  }
};
constexpr ByRadix by_radix;

}  // namespace

const Routine& sort_by_radix = by_radix;

}  // namespace sinter::calls
