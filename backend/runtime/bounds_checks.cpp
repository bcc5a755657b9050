#include "backend/runtime/bounds_checks.hpp"

#include <algorithm>
#include <iterator>

#include "backend/runtime/backend.hpp"
#include "backend/runtime/counters.hpp"
#include "backend/runtime/forks.hpp"
#include "graph/base/api_scope.hpp"

namespace sinter {

struct graph::PendingChecks : std::vector<std::shared_ptr<const backend::BoundsCheck>> {};

namespace backend {
namespace {

using graph::PendingChecks;
using SharedChecks = std::shared_ptr<const PendingChecks>;

// Past this many, it is time to wait for their verdicts and forget those that passed.
constexpr std::size_t most_pending = 64;
constexpr std::size_t records_per_page = 256;

struct RecordPool {
  std::mutex& mutex = mutex_for(Lock::fault_records);
  std::map<const Backend*, std::vector<FaultRecord*>> idle;
  std::uint64_t last_serial = 0;
};

RecordPool& pool() {
  static auto* const instance = new RecordPool;
  return *instance;
}

// What is worth remembering of checks that have finished.
SharedChecks first_failure(const SharedChecks& checks) {
  if (!checks) return nullptr;
  const auto failed = std::ranges::find_if(*checks, &BoundsCheck::failed);
  return failed == checks->end() ? nullptr
                                 : std::make_shared<PendingChecks>(PendingChecks{{*failed}});
}

// Unites sets of checks that have all been started.
class Unions {
 public:
  explicit Unions(Backend& device) : device_(device) {}

  SharedChecks of(const SharedChecks& a, const SharedChecks& b) {
    if (!a || !b || a == b) return a ? a : b;
    const auto [known, is_new] =
        known_.try_emplace({a, b});  // A few pairs come up again and again.
    if (is_new) known->second = united(a, b);
    return known->second;
  }

  // After one wait, every result forgets what has passed. Otherwise the next run would wait again.
  SharedChecks to_keep(const SharedChecks& checks) const {
    return has_waited_ ? first_failure(checks) : checks;
  }

 private:
  SharedChecks united(const SharedChecks& a, const SharedChecks& b) {
    const auto serial = &BoundsCheck::serial;
    if (std::ranges::includes(*a, *b, {}, serial, serial)) return a;
    if (std::ranges::includes(*b, *a, {}, serial, serial)) return b;
    auto both = std::make_shared<PendingChecks>();
    std::ranges::set_union(*a, *b, std::back_inserter(*both), {}, serial, serial);
    if (both->size() <= most_pending) return both;
    if (!std::exchange(has_waited_, true)) {
      counters.count_wait();
      device_.synchronize();
    }
    return first_failure(both);
  }

  Backend& device_;
  std::map<std::pair<SharedChecks, SharedChecks>, SharedChecks> known_;
  bool has_waited_ = false;
};

}  // namespace

BoundsCheck::BoundsCheck(Backend& device, const passes::Value& check)
    : device_(device), operation_(check.operation), limits_(*check.as<graph::CheckIndex>()) {
  const std::scoped_lock lock(pool().mutex);
  std::vector<FaultRecord*>& idle = pool().idle[&device];
  if (idle.empty()) {
    auto* page =
        static_cast<FaultRecord*>(device.allocate_shared(records_per_page * sizeof(FaultRecord)));
    for (FaultRecord& record : std::span(page, records_per_page)) idle.push_back(&(record = {}));
  }
  record_ = idle.back();
  idle.pop_back();
  serial_ = ++pool().last_serial;
}

BoundsCheck::~BoundsCheck() {
  const std::scoped_lock lock(pool().mutex);
  pool().idle[&device_].push_back(record_);
}

void BoundsCheck::raise() const {
  if (limits_.complaint) {
    const std::string message = fmt::format(
        "{}: {}; that follows from the elements of an array, so it is reported only now that a "
        "result which depends on them is read",
        operation_, limits_.complaint);
    using enum graph::CheckIndex::Raises;
    if (limits_.raises == lin_alg_error) throw LinAlgError(message);
    if (limits_.raises == index_error) throw IndexError(message);
    throw ValueError(message);
  }
  const bool was_lowered = limits_.negatives_lowered && record_->index < 0;
  throw IndexError(
      fmt::format("{}: index {} is out of range for axis {} with size {}; it was in an array, so "
                  "it is reported only now that a result which depends on it is read",
                  operation_, record_->index + (was_lowered ? limits_.extent : 0), limits_.axis,
                  limits_.extent));
}

BoundsChecks make_checks(const passes::Plan& plan, Backend& device) {
  BoundsChecks checks;
  for (const passes::ValueId id : plan.program.values.ids()) {
    if (!graph::is<graph::CheckIndex>(plan.program[id].primitive)) continue;
    checks.emplace(id, std::make_shared<BoundsCheck>(device, plan.program[id]));
  }
  return checks;
}

void inherit_checks(const Bindings& memory, std::span<graph::Buffer* const> inputs,
                    const ChecksOfLoops& of_loops, Backend& device) {
  const passes::Plan& plan = memory.plan;
  passes::PerValue<SharedChecks> rests_on(plan.program.values.size());
  Unions unions(device);
  for (const passes::ValueId id : plan.program.values.ids()) {
    const passes::Value& value = plan.program[id];
    // An empty array has no buffer.
    if (graph::is<graph::Stored>(value.primitive) && value.size() > 0)
      rests_on[id] = inputs[number(value.input)]->checks;
    if (const auto loop = of_loops.find(id); loop != of_loops.end() && !loop->second.empty()) {
      PendingChecks made{loop->second};
      std::ranges::sort(made, {}, &BoundsCheck::serial);
      rests_on[id] = std::make_shared<PendingChecks>(std::move(made));
    }
    if (graph::is<graph::CheckIndex>(value.primitive)) {
      rests_on[id] = std::make_shared<PendingChecks>(PendingChecks{{memory.checks.at(id)}});
    }
    for (const passes::ValueId operand : value.operands)
      rests_on[id] = unions.of(rests_on[id], rests_on[operand]);
  }
  for (const passes::Alias& output : plan.outputs) {
    // An input that a result only views keeps its own, which other threads may be reading.
    if (graph::is<graph::Stored>(plan.program[output.base].primitive)) continue;
    memory.buffer(output.base).checks = unions.to_keep(rests_on[output.base]);
  }
}

void require_sound(const graph::Buffer& buffer) {
  if (!buffer.checks) return;
  for (const auto& check : *buffer.checks) {
    if (check->failed()) check->raise();
  }
}

}  // namespace backend
}  // namespace sinter
