#include <algorithm>
#include <list>

#include <sinter/eval.hpp>

#include "backend/counters.hpp"
#include "backend/plan_cache.hpp"
#include "graph/operation.hpp"

namespace sinter {
namespace backend {
namespace {

// Evaluates on one device. The walk and the key are kept only so that their memory is.
class Evaluator {
 public:
  explicit Evaluator(Device device) : device_(device), backend_(backend_for(device)) {}

  Device device() const { return device_; }

  // Passes over the arrays that are evaluated, or are on other devices.
  void evaluate(std::span<const Array> arrays, const Options& options) {
    walk_.clear();
    for (const Array& array : arrays) {
      graph::Node& node = *graph::Access::node(array);
      if (!node.evaluated && node.device == device_) walk_.add(node);
    }
    if (walk_.visits().size() <= PlanCache::most_nodes) {
      const PreparedPlan& plan = cached_plan(options);
      return plan.run(walk_, key_.variables());
    }
    const passes::Walk huge = std::exchange(walk_, {});
    PreparedPlan(huge, options, backend_, false).run(huge, {});
  }

 private:
  const PreparedPlan& cached_plan(const Options& options) {
    key_.describe(walk_, options);
    if (const PreparedPlan* known = plans_.find(key_)) {
      ++counters.plan_hits;
      return *known;
    }
    return plans_.add(key_, walk_.visits().size(),
                      std::make_unique<PreparedPlan>(walk_, options, backend_, true));
  }

  Device device_;
  Backend& backend_;
  PlanCache plans_;
  passes::Walk walk_;
  PlanKey key_;
};

Evaluator& evaluator_for(Device device) {
  static auto* const all = new std::list<Evaluator>;
  const auto found = std::ranges::find(*all, device, &Evaluator::device);
  return found != all->end() ? *found : all->emplace_back(device);
}

void evaluate(std::span<const Array> arrays, const Options& options) {
  const graph::Operation operation("eval");
  const std::scoped_lock lock(evaluation_lock());
  for (const Array& array : arrays) {
    const graph::Node& node = *graph::Access::node(array);
    if (!node.evaluated) evaluator_for(node.device).evaluate(arrays, options);
  }
}

}  // namespace

std::mutex& evaluation_lock() {
  static constinit std::mutex lock;
  return lock;
}

}  // namespace backend

void eval(const std::vector<Array>& arrays, const Options& options) {
  backend::evaluate(arrays, options);
}

void eval(const Array& array, const Options& options) {
  if (!array.is_evaluated()) backend::evaluate({&array, 1}, options);
}

}  // namespace sinter
