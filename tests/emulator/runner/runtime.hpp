// What the runner offers a kernel. Like a kernel it includes nothing, so that compiling is quick.
// A `line` is that of the call in the kernel's source.
#pragma once

namespace sinter::emulator {

struct Dim3 {
  unsigned x, y, z;
};

/// Where the running thread stands in its grid.
struct Position {
  Dim3 thread, block, block_size, grid_size;
  unsigned cluster_size;
};
extern Position position;

/// Room for one of a kernel's parameters.
struct alignas(16) Slot {
  unsigned long long bits[2];
};

/// Waits for the block's other threads, and returns how many of all passed a true `vote`.
int sync_block(bool vote, int line);

/// Waits for the lanes in `mask`, and returns the `value` that lane `source` passed.
unsigned long long shuffle(unsigned mask, unsigned long long value, unsigned source, int line);

/// Waits for the lanes in `mask`, and returns a mask of those that passed a true `vote`.
unsigned ballot(unsigned mask, bool vote, int line);

/// Counts this thread in at the cluster's barrier, and goes on.
void arrive_in_cluster(int line);

/// Waits until the whole cluster has arrived.
void wait_for_cluster(int line);

/// Lets every other thread of the cluster run as far as it can.
void nap(int line);

/// This block's copy of the shared array that `line` declares.
void* shared_array(int line, unsigned long bytes, unsigned long alignment);

/// The counterpart, in the cluster's block of that rank, of an address in shared memory.
void* map_shared(const void* address, unsigned rank, int line);

}  // namespace sinter::emulator
