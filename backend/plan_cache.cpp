#include "backend/plan_cache.hpp"

#include <algorithm>
#include <list>
#include <unordered_map>

#include <boost/container_hash/hash.hpp>

#include "backend/counters.hpp"

namespace sinter::backend {
namespace {

using passes::Program;

constexpr std::size_t most_values_kept = 1 << 15;  // Over all the programs.

struct Request {
  Program program;
  const Backend* device;
  bool fuse, fast_math, decompose_batch_norm;

  friend bool operator==(const Request&, const Request&) = default;
};

std::size_t hash(const Request& request) {
  std::size_t seed = 0;
  for (const passes::Value& value : request.program.values) {
    boost::hash_combine(seed, passes::hash(value));
  }
  return seed;
}

// Forgets the plan that has gone unused for longest.
class PlanCache {
 public:
  std::shared_ptr<const PreparedPlan> find(const Request& request, std::size_t key) {
    for (auto [found, end] = by_key_.equal_range(key); found != end; ++found) {
      if (found->second->request != request) continue;
      by_age_.splice(by_age_.end(), by_age_, found->second);
      return found->second->prepared;
    }
    return nullptr;
  }

  void add(Request request, std::size_t key, std::shared_ptr<const PreparedPlan> prepared) {
    values_ += request.program.values.size();
    by_age_.push_back({std::move(request), key, std::move(prepared)});
    by_key_.emplace(key, std::prev(by_age_.end()));
    while (values_ > most_values_kept) forget_oldest();
  }

 private:
  struct Entry {
    Request request;
    std::size_t key;
    std::shared_ptr<const PreparedPlan> prepared;
  };

  void forget_oldest() {
    const auto [first, end] = by_key_.equal_range(by_age_.front().key);
    by_key_.erase(std::find_if(first, end,
                               [&](const auto& entry) { return entry.second == by_age_.begin(); }));
    values_ -= by_age_.front().request.program.values.size();
    by_age_.pop_front();
  }

  std::list<Entry> by_age_;
  std::unordered_multimap<std::size_t, std::list<Entry>::iterator> by_key_;
  std::size_t values_ = 0;
};

std::shared_ptr<const PreparedPlan> prepare_afresh(Program program, const Options& options,
                                                   Backend& device) {
  const auto prepared = std::make_shared<PreparedPlan>(
      PreparedPlan{make_plan(std::move(program), options, device.hardware())});
  ++counters.plan_misses;
  prepared->launches.reserve(prepared->plan.steps.size());
  for (const passes::Step& step : prepared->plan.steps) {
    prepared->launches.push_back(device.prepare(step, options));
  }
  return prepared;
}

}  // namespace

std::shared_ptr<const PreparedPlan> prepare_plan(Program program, const Options& options,
                                                 Backend& device) {
  if (program.values.size() > most_values_kept / 4) {
    return prepare_afresh(std::move(program), options, device);
  }
  static auto* const cache = new PlanCache;
  const auto& [fuse, fast_math, decompose_batch_norm] = options;
  Request request{std::move(program), &device, fuse, fast_math, decompose_batch_norm};
  const std::size_t key = hash(request);
  if (auto known = cache->find(request, key)) {
    ++counters.plan_hits;
    return known;
  }
  auto prepared = prepare_afresh(request.program, options, device);
  cache->add(std::move(request), key, prepared);
  return prepared;
}

}  // namespace sinter::backend
