// Each lane, warp and block runs as far ahead of the others as its barriers allow, in an order that
// is forward in some and backward in others, so that a missing barrier gives a wrong answer.
#include "tests/emulator/runner/scheduler.hpp"

#include <deque>
#include <map>

#include "tests/emulator/runner/failure.hpp"
#include "tests/emulator/runner/runtime.hpp"
#include "tests/emulator/runner/threads.hpp"

namespace sinter::emulator {
namespace {

const std::function<void()>* thread_body = nullptr;

void run_thread() {
  (*thread_body)();
  exit_thread();
}

// Gives each part a turn, again and again until none can go on. Returns whether any did.
template <class Turn>
bool take_turns(std::size_t parts, bool backward, const Turn& turn) {
  for (bool any = false;; any = true) {
    bool moved = false;
    for (unsigned i = 0; i < parts; ++i) moved |= turn(backward ? unsigned(parts) - 1 - i : i);
    if (!moved) return any;
  }
}

bool run_warp(Warp& warp, unsigned first_thread, bool backward) {
  running.warp = &warp;
  return warp.ready != 0 && take_turns(warp_size, backward, [&](unsigned lane) {
           if ((warp.ready >> lane & 1) == 0) return false;
           warp.ready &= ~(1U << lane);
           running.thread = &warp.lanes[lane];
           position.thread.x = first_thread + lane;
           running.thread->fiber->resume();
           return true;
         });
}

bool run_block(Block& block, unsigned number) {
  running.block = &block;
  position.block = {number, 0, 0};
  const bool backward = number % 2 == 1;
  return take_turns(block.warps.size(), backward, [&](unsigned warp) {
    return run_warp(block.warps[warp], warp * warp_size, backward);
  });
}

[[noreturn]] void report_deadlock(const Cluster& cluster) {
  std::map<std::pair<int, State>, int> waiting;
  for (const Block& block : cluster.blocks) {
    for (const Warp& warp : block.warps) {
      for (const Thread& thread : warp.lanes) {
        if (thread.fiber && thread.state != State::exited) ++waiting[{thread.line, thread.state}];
      }
    }
  }
  std::string report = "deadlock";
  for (const auto& [place, count] : waiting) {
    const auto [line, state] = place;
    report +=
        "\n  line " + std::to_string(line) + ": " + std::to_string(count) + " waiting for the ";
    report += state == State::at_warp ? "warp" : state == State::at_block ? "block" : "cluster";
  }
  fail(report);
}

Cluster make_cluster(const LaunchHeader& grid, std::deque<Fiber>& fibers) {
  Cluster cluster{std::vector<Block>(grid.cluster), SharedMemory(grid.cluster)};
  for (unsigned rank = 0; rank < grid.cluster; ++rank) {
    Block& block = cluster.blocks[rank];
    block.rank = rank;
    block.live = grid.threads;
    block.warps.resize((grid.threads + warp_size - 1) / warp_size);
    for (unsigned thread = 0; thread < grid.threads; ++thread) {
      Warp& warp = block.warps[thread / warp_size];
      warp.lanes[thread % warp_size].fiber = &fibers[cluster.live++];
      warp.ready = warp.live |= 1U << thread % warp_size;
    }
  }
  return cluster;
}

void run_cluster(Cluster cluster, unsigned number) {
  running.cluster = &cluster;
  while (true) {
    take_turns(cluster.blocks.size(), number % 2 == 1, [&](unsigned rank) {
      return run_block(cluster.blocks[rank], number * position.cluster_size + rank);
    });
    if (cluster.live == 0) break;
    bool any_napped = false;
    for (Block& block : cluster.blocks) any_napped |= wake_all(block, State::napping);
    if (!any_napped) report_deadlock(cluster);
  }
  running = {};
}

}  // namespace

void run_grid(const LaunchHeader& grid, const std::function<void()>& kernel) {
  thread_body = &kernel;
  position.block_size = {grid.threads, 1, 1};
  position.grid_size = {grid.blocks, 1, 1};
  position.cluster_size = grid.cluster;
  std::deque<Fiber> fibers;
  for (unsigned i = 0; i < grid.cluster * grid.threads; ++i) fibers.emplace_back(run_thread);
  for (unsigned number = 0; number < grid.blocks / grid.cluster; ++number) {
    run_cluster(make_cluster(grid, fibers), number);
  }
  thread_body = nullptr;
}

}  // namespace sinter::emulator
