#include <sinter/eval.hpp>

#include "backend/api/evaluator.hpp"
#include "backend/api/forced_fusion.hpp"
#include "backend/api/lock_of.hpp"
#include "backend/api/reclaim.hpp"
#include "backend/api/traced.hpp"
#include "graph/recording.hpp"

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

bool is_traced(const Array& array) {
  if (!graph::Recording::current() || array.is_evaluated()) return false;
  graph::Access::node(array);
  const DeviceLock::Turn turn(lock_of(array.device()));
  const graph::Walk walk({&array, 1});
  return std::ranges::any_of(walk.visits(), [](const graph::Walk::Visit& visit) {
    return graph::is_live_parameter(visit.node->primitive);
  });
}

void evaluate_to_read(const Array& array) {
  if (!array.is_evaluated()) evaluate({&array, 1}, {});
}

ForcedFusion::ForcedFusion(bool fuse) : outer_(std::exchange(forced_fusion, fuse)) {}
ForcedFusion::~ForcedFusion() { forced_fusion = outer_; }

}  // namespace backend

// A traced array is computed when its body runs, so a ported loop may keep its `eval`.
void eval(const std::vector<Array>& arrays, const Options& options) {
  if (!graph::Recording::current()) return backend::evaluate(arrays, options);
  std::vector<Array> rest = arrays;
  std::erase_if(rest, backend::is_traced);
  backend::evaluate(rest, options);
}

void eval(const Array& array, const Options& options) {
  if (!array.is_evaluated() && !backend::is_traced(array)) backend::evaluate({&array, 1}, options);
}

}  // namespace sinter
