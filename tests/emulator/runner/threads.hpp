// The state of the cluster that is running, which the scheduler and the barriers share.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "tests/emulator/runner/fiber.hpp"
#include "tests/emulator/runner/shared_memory.hpp"

namespace sinter::emulator {

inline constexpr unsigned warp_size = 32;

enum class State : std::uint8_t { ready, at_warp, at_block, at_cluster, napping, exited };

struct Thread {
  Fiber* fiber = nullptr;
  State state = State::ready;
  int line = 0;  ///< Where it waits.
  int naps = 0;
  std::uint64_t cluster_phase = 0;  ///< The one that it has arrived to complete, until it waits.

  // Its part in an exchange within its warp.
  unsigned mask = 0;
  unsigned source = 0;
  std::uint64_t offered = 0;
  std::uint64_t received = 0;
  unsigned votes = 0;  ///< The lanes that offered more than zero.
};

struct Warp {
  std::array<Thread, warp_size> lanes;
  unsigned live = 0;        ///< A mask of the lanes that have not exited.
  unsigned exchanging = 0;  ///< A mask of those in `State::at_warp`.
  unsigned ready = 0;       ///< A mask of those in `State::ready`.
};

struct Block {
  unsigned rank = 0;
  std::vector<Warp> warps;
  unsigned live = 0;
  unsigned waiting = 0;
  int barrier_line = 0;
  int votes = 0;
  int votes_at_last_barrier = 0;
};

struct Cluster {
  std::vector<Block> blocks;
  SharedMemory shared;
  unsigned live = 0;
  unsigned arrived = 0;
  std::uint64_t phases_completed = 0;
};

/// The running thread, and all that it is part of.
struct Running {
  Cluster* cluster;
  Block* block;
  Warp* warp;
  Thread* thread;
};
extern Running running;

/// Makes a waiting lane ready.
inline void wake(Warp& warp, unsigned lane) {
  warp.lanes[lane].state = State::ready;
  warp.ready |= 1U << lane;
}

/// Makes ready the block's threads that are in `state`, and returns whether there were any.
bool wake_all(Block& block, State state);

/// Ends the running thread, which no barrier waits for from now on.
void exit_thread();

}  // namespace sinter::emulator
