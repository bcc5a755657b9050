#include <sinter/eval.hpp>

#include "backend/api/evaluator.hpp"
#include "backend/api/forced_fusion.hpp"
#include "backend/api/reclaim.hpp"

namespace sinter {
namespace backend {
namespace {

thread_local constinit std::optional<bool> forced_fusion;

void evaluate(std::span<const Array> arrays, Options options) {
  const graph::ApiScope scope("eval");
  options.fuse = forced_fusion.value_or(options.fuse);
  // A deferred array must get its node before any lock is taken.
  for (const Array& array : arrays) graph::Access::node(array);
  for (const Array& array : arrays) {
    const graph::Node& node = *graph::Access::node(array);
    if (node.evaluated) continue;
    // Storing a value only to spare computing it again must not be what fails.
    passes::Memory memory = passes::Memory::ample;
    retrying([&] { Evaluator::of(node.device).evaluate(arrays, options, memory); },
             [&] {
               release_caches(node.device);
               memory = passes::Memory::scarce;
             });
  }
}

}  // namespace

ForcedFusion::ForcedFusion(bool fuse) : outer_(std::exchange(forced_fusion, fuse)) {}
ForcedFusion::~ForcedFusion() { forced_fusion = outer_; }

}  // namespace backend

void eval(const std::vector<Array>& arrays, const Options& options) {
  backend::evaluate(arrays, options);
}

void eval(const Array& array, const Options& options) {
  if (!array.is_evaluated()) backend::evaluate({&array, 1}, options);
}

}  // namespace sinter
