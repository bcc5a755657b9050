#include <algorithm>
#include <list>

#include <sinter/eval.hpp>

#include "backend/api/forced_fusion.hpp"
#include "backend/api/foreign_memory.hpp"
#include "backend/api/reclaim.hpp"
#include "backend/runtime/counters.hpp"
#include "backend/runtime/forks.hpp"
#include "backend/runtime/plan_cache.hpp"
#include "graph/base/api_scope.hpp"

namespace sinter {
namespace backend {
namespace {

// Evaluates on one device. The walk and the key are kept only so that their memory is.
class Evaluator {
 public:
  explicit Evaluator(Device device) : device_(device) {}

  Device device() const { return device_; }

  // Passes over the arrays that are evaluated, or are on other devices.
  void evaluate(std::span<const Array> arrays, const Options& options) {
    // Storing a value only to spare computing it again must not be what fails.
    memory_ = passes::Memory::ample;
    retrying([&] { run(arrays, options); },
             [&] {
               release_caches(device_);
               memory_ = passes::Memory::scarce;
             });
    walk_.clear();
  }

  void forget_plans() { plans_ = {}; }

 private:
  void walk(std::span<const Array> arrays) {
    walk_.clear();
    for (const Array& array : arrays) {
      graph::Node& node = *graph::Access::node(array);
      if (!node.evaluated && node.device == device_) walk_.add(node);
    }
    walk_.add_siblings();
  }

  void run(std::span<const Array> arrays, const Options& options) {
    do {
      walk(arrays);
    } while (finish_an_interrupted_run());
    if (walk_.outputs().empty()) return;
    if (walk_.visits().size() <= PlanCache::most_nodes) {
      const PreparedPlan& plan = cached_plan(options);
      return plan.run(walk_, key_.variables(), interrupted_);
    }
    const graph::Walk huge = std::exchange(walk_, {});
    std::make_shared<PreparedPlan>(huge, options, memory_, device_, false)
        ->run(huge, {}, interrupted_);
  }

  // Only through such a run's results can the walk reach what it has overwritten.
  bool finish_an_interrupted_run() {
    interrupted_.remove_if([](InterruptedRun& run) { return !run.is_wanted(); });
    const auto needed = std::ranges::find_if(interrupted_, [&](const InterruptedRun& run) {
      return std::ranges::any_of(
          run.results, [&](const graph::NodeRef& node) { return node && walk_.reaches(*node); });
    });
    if (needed == interrupted_.end()) return false;
    needed->plan->finish(*needed);
    interrupted_.erase(needed);
    return true;
  }

  const PreparedPlan& cached_plan(const Options& options) {
    key_.describe(walk_, options, memory_);
    if (const PreparedPlan* known = plans_.find(key_)) {
      ++counters.plan_hits;
      return *known;
    }
    return plans_.add(key_, walk_.visits().size(),
                      std::make_shared<PreparedPlan>(walk_, options, memory_, device_, true));
  }

  Device device_;
  PlanCache plans_;
  std::list<InterruptedRun> interrupted_;
  graph::Walk walk_;
  PlanKey key_;
  passes::Memory memory_ = passes::Memory::ample;
};

Evaluator& evaluator_for(Device device) {
  static auto* const all = new std::list<Evaluator>;
  const auto found = std::ranges::find(*all, device, &Evaluator::device);
  return found != all->end() ? *found : all->emplace_back(device);
}

thread_local constinit std::optional<bool> forced_fusion;

void evaluate(std::span<const Array> arrays, Options options) {
  const graph::ApiScope scope("eval");
  options.fuse = forced_fusion.value_or(options.fuse);
  DeferredReleases releases;
  const std::scoped_lock lock(evaluation_lock());
  for (const Array& array : arrays) {
    const graph::Node& node = *graph::Access::node(array);
    if (!node.evaluated) evaluator_for(node.device).evaluate(arrays, options);
  }
}

}  // namespace

void release_caches(Device device) {
  evaluator_for(device).forget_plans();
  backend_for(device).release_kernels();
  backend_for(device).memory().release_idle();
  if (!device.is_cpu()) release_caches(Device::cpu());
}

ForcedFusion::ForcedFusion(bool fuse) : outer_(std::exchange(forced_fusion, fuse)) {}
ForcedFusion::~ForcedFusion() { forced_fusion = outer_; }

std::mutex& evaluation_lock() { return mutex_for(Lock::evaluation); }

}  // namespace backend

void eval(const std::vector<Array>& arrays, const Options& options) {
  backend::evaluate(arrays, options);
}

void eval(const Array& array, const Options& options) {
  if (!array.is_evaluated()) backend::evaluate({&array, 1}, options);
}

}  // namespace sinter
