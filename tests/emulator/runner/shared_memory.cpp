#include "tests/emulator/runner/shared_memory.hpp"

#include <cstdint>
#include <utility>

#include "tests/emulator/runner/failure.hpp"

namespace sinter::emulator {

void SharedMemory::add_to_every_block(int line, std::size_t bytes, std::size_t alignment) {
  bytes_per_block_ += bytes;
  if (bytes_per_block_ > 48 << 10) fail(line, "a block may declare only 48 KiB of shared memory");
  for (Block& block : blocks_) {
    const auto added = block.arrays.emplace(line, Array{Allocation(bytes, alignment)}).first;
    added->second.memory.set_forbidden(true);
  }
}

void* SharedMemory::declare(unsigned rank, int line, std::size_t bytes, std::size_t alignment) {
  if (!blocks_[rank].arrays.contains(line)) add_to_every_block(line, bytes, alignment);
  Array& array = blocks_[rank].arrays.at(line);
  if (!std::exchange(array.declared, true)) array.memory.set_forbidden(false);
  return array.memory.bytes().data();
}

void* SharedMemory::map(const void* address, unsigned from, unsigned to, int line) const {
  if (to >= blocks_.size()) fail(line, "the cluster has no block of rank " + std::to_string(to));
  if (blocks_[to].exited) fail(line, "the block of rank " + std::to_string(to) + " has exited");
  for (const auto& [declaration, array] : blocks_[from].arrays) {
    const std::span own = array.memory.bytes();
    const std::size_t offset =
        reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(own.data());
    if (offset <= own.size())
      return blocks_[to].arrays.at(declaration).memory.bytes().data() + offset;
  }
  fail(line, "the address to map is not in this block's shared memory");
}

void SharedMemory::release(unsigned rank) { blocks_[rank] = {.arrays = {}, .exited = true}; }

}  // namespace sinter::emulator
