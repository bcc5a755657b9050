#pragma once

#include <map>
#include <vector>

#include "tests/emulator/runner/allocation.hpp"

namespace sinter::emulator {

/// The shared arrays of one cluster. A block's are there only from its start to its exit.
class SharedMemory {
 public:
  explicit SharedMemory(unsigned blocks) : blocks_(blocks) {}

  /// The copy, for the block of that rank, of the array that `line` declares.
  void* declare(unsigned rank, int line, std::size_t bytes, std::size_t alignment);

  /// Turns an address in the shared memory of block `from` into its counterpart in block `to`.
  void* map(const void* address, unsigned from, unsigned to, int line) const;

  /// Frees the arrays of a block that has exited.
  void release(unsigned rank);

 private:
  struct Array {
    Allocation memory;
    bool declared = false;
  };
  struct Block {
    std::map<int, Array> arrays;  // By line.
    bool exited = false;
  };

  void add_to_every_block(int line, std::size_t bytes, std::size_t alignment);

  std::vector<Block> blocks_;
  std::size_t bytes_per_block_ = 0;
};

}  // namespace sinter::emulator
