// Barriers and exchanges. As on a GPU, a thread that has exited is not waited for.
#include "tests/emulator/runner/runtime.hpp"

#include <bit>
#include <utility>

#include "tests/emulator/runner/failure.hpp"
#include "tests/emulator/runner/threads.hpp"

namespace sinter::emulator {

Position position;
Running running;

namespace {

// Earlier clusters have finished and the rest of this one runs between naps, so few are needed.
constexpr int most_naps = 1000;

unsigned own_lane() { return position.thread.x % warp_size; }

template <class Visit>
void for_each_lane(unsigned mask, const Visit& visit) {
  for (; mask != 0; mask &= mask - 1) visit(static_cast<unsigned>(std::countr_zero(mask)));
}

void start_waiting(State state, int line) {
  running.thread->state = state;
  running.thread->line = line;
}

void complete_exchange_if_all_came(unsigned mask) {
  Warp& warp = *running.warp;
  const unsigned group = mask & warp.live;
  if ((warp.exchanging & group) != group) return;
  bool same_mask = true;
  unsigned votes = 0;
  for_each_lane(group, [&](unsigned lane) {
    same_mask = same_mask && warp.lanes[lane].mask == mask;
    if (warp.lanes[lane].offered != 0) votes |= 1U << lane;
  });
  if (!same_mask) return;  // Some have another exchange to finish first.

  for_each_lane(group, [&](unsigned lane) {
    Thread& thread = warp.lanes[lane];
    const Thread& source = warp.lanes[thread.source];
    if ((group >> thread.source & 1) == 0 || source.line != thread.line) {
      fail(thread.line, "lane " + std::to_string(lane) + " shuffles from lane " +
                            std::to_string(thread.source) + ", which does not take part");
    }
    thread.received = source.offered;
    thread.votes = votes;
    wake(warp, lane);
  });
  warp.exchanging &= ~group;
}

const Thread& exchange(unsigned mask, std::uint64_t value, unsigned source, int line) {
  if ((mask >> own_lane() & 1) == 0) fail(line, "the mask leaves out the calling lane");
  Thread& thread = *running.thread;
  thread.mask = mask;
  thread.offered = value;
  thread.source = source;
  start_waiting(State::at_warp, line);
  running.warp->exchanging |= 1U << own_lane();
  complete_exchange_if_all_came(mask);
  Fiber::suspend();
  return thread;
}

void open_block_barrier_if_all_came() {
  Block& block = *running.block;
  if (block.waiting < block.live) return;
  block.waiting = 0;
  block.votes_at_last_barrier = std::exchange(block.votes, 0);
  wake_all(block, State::at_block);
}

void open_cluster_barrier_if_all_came() {
  Cluster& cluster = *running.cluster;
  if (cluster.arrived < cluster.live) return;
  cluster.arrived = 0;
  ++cluster.phases_completed;
  for (Block& block : cluster.blocks) wake_all(block, State::at_cluster);
}

}  // namespace

bool wake_all(Block& block, State state) {
  bool any = false;
  for (Warp& warp : block.warps) {
    for_each_lane(warp.live, [&](unsigned lane) {
      if (warp.lanes[lane].state != state) return;
      wake(warp, lane);
      any = true;
    });
  }
  return any;
}

void exit_thread() {
  const auto [cluster, block, warp, thread] = running;
  thread->state = State::exited;
  warp->live &= ~(1U << own_lane());
  --block->live;
  --cluster->live;
  if (thread->cluster_phase > cluster->phases_completed) --cluster->arrived;
  if (block->live == 0) cluster->shared.release(block->rank);

  for_each_lane(warp->exchanging, [](unsigned lane) {
    complete_exchange_if_all_came(running.warp->lanes[lane].mask);
  });
  open_block_barrier_if_all_came();
  open_cluster_barrier_if_all_came();
}

int sync_block(bool vote, int line) {
  Block& block = *running.block;
  if (block.waiting++ > 0 && block.barrier_line != line) {
    fail(line, "other threads wait at a different barrier, at line " +
                   std::to_string(block.barrier_line));
  }
  block.barrier_line = line;
  block.votes += vote ? 1 : 0;
  start_waiting(State::at_block, line);
  open_block_barrier_if_all_came();
  Fiber::suspend();
  return block.votes_at_last_barrier;
}

unsigned long long shuffle(unsigned mask, unsigned long long value, unsigned source, int line) {
  return exchange(mask, value, source, line).received;
}

unsigned ballot(unsigned mask, bool vote, int line) {
  return exchange(mask, vote ? 1 : 0, own_lane(), line).votes;
}

void arrive_in_cluster(int line) {
  if (running.thread->cluster_phase != 0) fail(line, "the thread arrives twice without waiting");
  running.thread->cluster_phase = running.cluster->phases_completed + 1;
  ++running.cluster->arrived;
  open_cluster_barrier_if_all_came();
}

void wait_for_cluster(int line) {
  Thread& thread = *running.thread;
  if (thread.cluster_phase == 0) fail(line, "the thread waits without having arrived");
  if (thread.cluster_phase > running.cluster->phases_completed) {
    start_waiting(State::at_cluster, line);
    Fiber::suspend();
  }
  thread.cluster_phase = 0;
}

void nap(int line) {
  if (++running.thread->naps > most_naps) fail(line, "the thread spins without end");
  start_waiting(State::napping, line);
  Fiber::suspend();
}

void* shared_array(int line, unsigned long bytes, unsigned long alignment) {
  return running.cluster->shared.declare(running.block->rank, line, bytes, alignment);
}

void* map_shared(const void* address, unsigned rank, int line) {
  return running.cluster->shared.map(address, running.block->rank, rank, line);
}

}  // namespace sinter::emulator
