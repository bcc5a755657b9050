// How pending nodes come by their elements.
#pragma once

#include <functional>
#include <list>
#include <thread>

#include "backend/api/interrupted_run.hpp"
#include "backend/api/snapshot.hpp"
#include "backend/host/device_lock.hpp"
#include "backend/runtime/length_history.hpp"
#include "backend/runtime/plan_cache.hpp"

namespace sinter::backend {

/// Evaluates on one device, for any number of threads. A thread walks its nodes under the device's
/// lock, and lets go of that to plan and compile, and to run on the CPU or run a loop. The results
/// of such a run are *claimed* meanwhile, and a thread whose walk reaches one waits for it.
class Evaluator {
 public:
  /// The device's, which is never destroyed.
  static Evaluator& of(Device device);

  DeviceLock& lock() { return lock_; }

  /// Passes over the arrays that are evaluated, or are on other devices. A failure leaves them
  /// pending.
  void evaluate(std::span<const Array> arrays, const Options& options, passes::Memory memory);

  /// Shows `work` what `evaluate` would plan, and the buffers that it would read, with no lock
  /// held.
  using Inspection = std::function<void(Snapshot, std::span<graph::Buffer* const> inputs)>;
  void inspect(std::span<const Array> arrays, const Inspection& work);

  /// Shows `work` all the nodes behind some arrays of this device, with the lock held. No run is
  /// overwriting any of them, so `work` may keep references.
  void visit(std::span<const Array> arrays, const std::function<void(const graph::Walk&)>& work);

  /// Whether an array of this device needs a run that has begun, and is still going or has failed.
  bool needs_unfinished_run(const Array& array);

  /// Gives back the device's plans, kernels and idle blocks.
  void release_caches();

 private:
  using Turn = DeviceLock::Turn;
  using SharedPlan = std::shared_ptr<const PreparedPlan>;

  // One thread's evaluation. It is used again only so that its memory is.
  struct Job {
    graph::Walk walk;
    PlanKey key;
    std::thread::id thread;
    bool is_short_of_memory = false;
    // When it became so. A child has its parent's waiting jobs, but not their threads.
    int fork_generation = 0;
    bool is_planning = false;
    const PreparedPlan* running = nullptr;  // Its results are claimed.
  };
  class JobLease;

  Evaluator(Device device, Evaluator* older);

  void walk(Turn& turn, graph::Walk& walk, std::span<const Array> arrays);
  std::optional<std::thread::id> claimant(const graph::Walk& walk) const;
  bool must_wait_for_a_claim(const graph::Walk& walk) const;
  bool finish_an_interrupted_run(Turn& turn, const graph::Walk& walk);
  bool must_leave_room(const Job& job) const;
  const PreparedPlan* find_padded(Job& job, const Options& options, passes::Memory memory);
  bool is_being_planned(const PlanKey& key) const;
  SharedPlan prepare(Turn& turn, Job& job, const Options& options, passes::Memory memory);
  void run(Turn& turn, Job& job, const PreparedPlan& plan);
  bool runs_unlocked(const PreparedPlan& plan) const;
  void start(Turn& turn, const PreparedPlan& plan, Run& run) const;

  const Device device_;
  Evaluator* const older_;
  DeviceLock lock_;
  PlanCache plans_;
  LengthHistory lengths_;
  std::list<Job> jobs_, idle_jobs_;
  std::list<InterruptedRun> interrupted_;
};

}  // namespace sinter::backend
