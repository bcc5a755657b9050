#include "backend/api/evaluator.hpp"

#include <algorithm>

#include "backend/api/devices.hpp"
#include "backend/api/dump.hpp"
#include "backend/api/foreign_memory.hpp"
#include "backend/api/lock_of.hpp"
#include "backend/api/settle.hpp"
#include "backend/host/counters.hpp"
#include "backend/host/forks.hpp"
#include "passes/ir/capacity_clash.hpp"
#include "passes/report/widenings.hpp"

namespace sinter::backend {
namespace {

using graph::Walk;

// Gives a variable a value, until it goes out of scope.
template <class T>
class Setting {
 public:
  Setting(T& variable, T value) : variable_(variable), before_(std::exchange(variable, value)) {}
  ~Setting() { variable_ = before_; }
  Setting(const Setting&) = delete;
  Setting& operator=(const Setting&) = delete;

 private:
  T& variable_;
  T before_;
};

bool is_cacheable(const Walk& walk) { return walk.visits().size() <= PlanCache::most_nodes; }

// A donated input's nodes go with the evaluation, so a result in its buffer can have their
// reference.
void find_donors(PreparedPlan& prepared,
                 const passes::Table<passes::InputId, std::uint32_t>& holders) {
  const passes::Plan& plan = prepared.executable.plan();
  for (PreparedPlan::Result& result : prepared.results) {
    const std::optional input = plan.slots[plan.slot_of[plan.outputs[result.output].base]].input;
    if (input && number(*input) < holders.size() && plan.program.inputs[*input].donated)
      result.donor = holders[*input];
  }
}

}  // namespace

// A job for as long as a turn lasts.
class Evaluator::JobLease {
 public:
  JobLease(Evaluator& from, Turn& turn) : from_(from), turn_(turn) {
    if (from.idle_jobs_.empty()) from.idle_jobs_.emplace_back();
    job_ = from.idle_jobs_.begin();
    job_->thread = std::this_thread::get_id();
    from.jobs_.splice(from.jobs_.end(), from.idle_jobs_, job_);
  }
  ~JobLease() {
    if (std::exchange(job_->is_short_of_memory, false)) turn_.wake_others();
    if (!is_cacheable(job_->walk)) *job_ = {};
    job_->walk.forget_siblings();
    from_.idle_jobs_.splice(from_.idle_jobs_.begin(), from_.jobs_, job_);
  }
  JobLease(const JobLease&) = delete;
  JobLease& operator=(const JobLease&) = delete;

  Job& job() const { return *job_; }

 private:
  Evaluator& from_;
  Turn& turn_;
  std::list<Job>::iterator job_;
};

Evaluator::Evaluator(Device device, Evaluator* older) : device_(device), older_(older) {}

Evaluator& Evaluator::of(Device device) {
  static constinit std::atomic<Evaluator*> newest = nullptr;
  const auto find = [&] {
    Evaluator* found = newest.load(std::memory_order_acquire);
    while (found && found->device_ != device) found = found->older_;
    return found;
  };
  if (Evaluator* known = find()) return *known;
  const std::scoped_lock lock(mutex_for(Lock::evaluators));
  if (!find()) newest = new Evaluator(device, newest);
  return *find();
}

DeviceLock& lock_of(Device device) { return Evaluator::of(device).lock(); }

void Evaluator::evaluate(std::span<const Array> arrays, const Options& options,
                         passes::Memory memory) {
  const DeferredReleases releases;
  Turn turn(lock_);
  const JobLease lease(*this, turn);
  Job& job = lease.job();
  job.is_short_of_memory = memory == passes::Memory::scarce && device_.is_cpu();
  if (job.is_short_of_memory) job.fork_generation = fork_generation();
  SharedPlan fresh;
  std::vector<std::uint64_t> fresh_for;
  while (true) {
    walk(turn, job.walk, arrays);
    if (job.walk.outputs().empty()) return;
    if (finish_an_interrupted_run(turn, job.walk)) continue;
    if (must_leave_room(job)) {
      turn.wait();
      continue;
    }
    job.key.describe(job.walk, options, memory);
    // Nodes only ever settle, so the same structure means the very graph that was planned.
    if (fresh && std::ranges::equal(fresh_for, job.key.structure())) return run(turn, job, *fresh);
    const PreparedPlan* known = plans_.find(job.key);
    if (!known) known = find_padded(job, options, memory);
    if (known) {
      ++counters.plan_hits;
      return run(turn, job, *known);
    }
    if (is_being_planned(job.key)) {
      turn.wait();
      continue;
    }
    try {
      fresh = prepare(turn, job, options, memory);
    } catch (const passes::CapacityClash&) {
      lengths_.forget(job.key);
      continue;
    }
    if (!turn.was_overtaken()) return run(turn, job, *fresh);
    fresh_for.assign(job.key.structure().begin(), job.key.structure().end());
  }
}

void Evaluator::inspect(std::span<const Array> arrays, const Inspection& work) {
  const DeferredReleases releases;
  Turn turn(lock_);
  Walk pending;
  walk(turn, pending, arrays);
  Snapshot snapshot(pending);
  snapshot.remarks = passes::widenings(pending);
  const std::vector inputs = pending.hold_inputs();
  turn.unlocked([&] { work(std::move(snapshot), pending.inputs()); });
}

void Evaluator::visit(std::span<const Array> arrays, const std::function<void(const Walk&)>& work) {
  const DeferredReleases releases;
  Turn turn(lock_);
  while (true) {
    const Walk all(arrays);
    if (must_wait_for_a_claim(all)) {
      turn.wait();
    } else if (!finish_an_interrupted_run(turn, all)) {
      return work(all);
    }
  }
}

bool Evaluator::needs_unfinished_run(const Array& array) {
  const Turn turn(lock_);
  const Walk all({&array, 1});
  return claimant(all) || std::ranges::any_of(interrupted_, [&](const InterruptedRun& any) {
           return any.is_reached_by(all);
         });
}

void Evaluator::release_caches() {
  const DeferredReleases releases;
  const Turn turn(lock_);
  plans_ = {};
  lengths_ = {};
  backend_for(device_).release_kernels();
  backend_for(device_).memory().release_idle();
}

// It returns once the walk reaches no claim.
void Evaluator::walk(Turn& turn, Walk& walk, std::span<const Array> arrays) {
  for (;; turn.wait()) {
    walk.clear();
    for (const Array& array : arrays) {
      graph::Node& node = *graph::Access::node(array);
      if (node.device == device_ && !node.evaluated) walk.add(node);
    }
    walk.add_siblings();
    if (!must_wait_for_a_claim(walk)) return;
  }
}

// Only through a run's results can a walk reach an input that the run overwrites.
std::optional<std::thread::id> Evaluator::claimant(const Walk& walk) const {
  for (const Job& other : jobs_) {
    if (!other.running) continue;
    for (const auto [place, output, donor] : other.running->results) {
      if (walk.reaches(*other.walk.visits()[place].node)) return other.thread;
    }
  }
  for (const InterruptedRun& other : interrupted_) {
    if (other.runner && other.is_reached_by(walk)) return other.runner;
  }
  return std::nullopt;
}

bool Evaluator::must_wait_for_a_claim(const Walk& walk) const {
  const std::optional thread = claimant(walk);
  if (thread != std::this_thread::get_id()) return thread.has_value();
  graph::fail<ValueError>(
      "a progress callback cannot wait for the evaluation that has called it, as it must to read "
      "that one's results or to run a later collective; do so once the loop has ended");
}

bool Evaluator::finish_an_interrupted_run(Turn& turn, const Walk& walk) {
  if (interrupted_.empty()) return false;
  interrupted_.remove_if([](InterruptedRun& any) { return !any.runner && !any.is_wanted(); });
  const auto needed = std::ranges::find_if(
      interrupted_, [&](const InterruptedRun& any) { return any.is_reached_by(walk); });
  if (needed == interrupted_.end()) return false;
  // The caller has asked for it to stop, but it cannot be left out either.
  if (needed->run.has_stopped_ordered_loop() && needed->only_precedes(walk)) {
    graph::fail<ValueError>(
        "a loop that holds a collective was stopped by its progress callback, and the other ranks "
        "may be at other steps, so no later collective can run until its results are evaluated; to "
        "end a loop early, use iterate_while with a condition made from a collective");
  }
  try {
    const Setting claim(needed->runner, std::optional(std::this_thread::get_id()));
    start(turn, *needed->plan, needed->run);
  } catch (...) {
    needed->hand_on_tokens();
    throw;
  }
  settle(*needed->plan, needed->run, {}, [&](std::size_t i) { return needed->results[i].get(); });
  interrupted_.erase(needed);
  return true;
}

// Runs on the CPU that overlap need their memory at once. One that found no room goes next, alone.
bool Evaluator::must_leave_room(const Job& job) const {
  return std::ranges::any_of(jobs_, [&](const Job& other) {
    if (other.thread == job.thread) return false;  // Its progress callback has started this one.
    if (job.is_short_of_memory) return other.running != nullptr;
    return other.is_short_of_memory && other.fork_generation == fork_generation();
  });
}

// It leaves the key padded if the next plan should be.
const PreparedPlan* Evaluator::find_padded(Job& job, const Options& options,
                                           passes::Memory memory) {
  if (!options.fuse || memory == passes::Memory::scarce || !is_cacheable(job.walk)) return nullptr;
  if (job.key.pad_like(lengths_.padding_of(job.key))) {
    if (const PreparedPlan* known = plans_.find(job.key)) return known;
    job.key.describe(job.walk, options, memory);
  }
  const std::span lengths = lengths_.varying_in(job.walk, job.key);
  if (lengths.empty()) return nullptr;
  PaddedWords& padded = lengths_.padding_of(job.key);
  padded = job.key.pad(job.walk, lengths);
  const PreparedPlan* known = plans_.find(job.key);
  if (known || can_pad(job.walk, job.key.padding())) return known;
  lengths_.forget(job.key);
  job.key.describe(job.walk, options, memory);
  return nullptr;
}

bool Evaluator::is_being_planned(const PlanKey& key) const {
  return std::ranges::any_of(jobs_, [&](const Job& other) {
    return other.is_planning && std::ranges::equal(other.key.structure(), key.structure());
  });
}

// Another thread may settle nodes while this is away from the lock, and so outdate the walk.
Evaluator::SharedPlan Evaluator::prepare(Turn& turn, Job& job, const Options& options,
                                         passes::Memory memory) {
  const Walk& walk = job.walk;
  auto guards =
      is_cacheable(walk) ? std::make_unique<graph::Guards>(plans_.count(job.key)) : nullptr;
  Snapshot snapshot(walk, memory, guards.get(), job.key.padding());
  if (is_dumping()) snapshot.remarks = passes::widenings(walk);
  const bool shares_pending_nodes =
      std::ranges::any_of(walk.visits(), [](const Walk::Visit& visit) {
        return visit.outside_references > 0 && !visit.is_output && visit.node->operands.size() > 0;
      });

  passes::Table<passes::InputId, std::uint32_t> holders(walk.inputs().size());
  for (const Walk::Visit& visit : walk.visits()) {
    if (visit.node->buffer) holders[passes::InputId(visit.node->buffer->place)] = visit.node->place;
  }
  const Setting planning(job.is_planning, true);
  SharedPlan prepared = turn.unlocked([&] {
    Backend& backend = backend_for(device_);
    std::vector<passes::ValueId> outputs = snapshot.program.outputs;
    passes::Plan plan = make_plan_and_dump(std::move(snapshot.program), options, backend.hardware(),
                                           std::move(snapshot.remarks));
    ++counters.plan_misses;
    outputs.insert(outputs.end(), plan.program.kept.begin(), plan.program.kept.end());
    auto made =
        std::make_shared<PreparedPlan>(std::move(plan), std::move(guards), device_, backend);
    for (std::uint32_t output = 0; const passes::ValueId id : outputs)
      made->results.push_back({snapshot.places[id], output++});
    std::ranges::sort(made->results, {}, &PreparedPlan::Result::place);
    find_donors(*made, holders);
    made->survivors = std::move(snapshot.survivors);
    made->shares_pending_nodes = shares_pending_nodes;
    return made;
  });
  if (is_cacheable(walk)) plans_.add(job.key, walk.visits().size(), prepared);
  return prepared;
}

void Evaluator::run(Turn& turn, Job& job, const PreparedPlan& plan) {
  const std::span visits = job.walk.visits();
  // Away from the lock, the cache may forget the plan.
  const SharedPlan held = runs_unlocked(plan) ? plan.shared_from_this() : nullptr;
  Run work(plan.executable, job.walk.inputs(), job.key.variables());
  for (const auto [place, generation] : plan.survivors) visits[place].node->generation = generation;
  // A thread that settles a shared node meanwhile must neither free nor overwrite what this reads.
  std::vector<graph::BufferRef> inputs;
  if (plan.shares_pending_nodes && runs_unlocked(plan)) inputs = job.walk.hold_inputs();
  try {
    const Setting claim(job.running, &plan);
    start(turn, plan, work);
  } catch (...) {
    if (work.has_spent_inputs()) {
      interrupted_.emplace_back(plan.shared_from_this(), job.walk, job.key.variables(),
                                std::move(work));
      interrupted_.back().hand_on_tokens();
    }
    throw;
  }
  settle(plan, work,
         runs_unlocked(plan) && plan.shares_pending_nodes ? std::span<const Walk::Visit>() : visits,
         [&](std::size_t i) { return visits[plan.results[i].place].node; });
}

// A GPU's work is only queued, which but for a loop is quicker than a second turn.
bool Evaluator::runs_unlocked(const PreparedPlan& plan) const {
  return device_.is_cpu() || plan.executable.has_loops();
}

void Evaluator::start(Turn& turn, const PreparedPlan& plan, Run& run) const {
  if (!runs_unlocked(plan)) return run.start();
  turn.unlocked([&] { run.start(); });
}

}  // namespace sinter::backend
