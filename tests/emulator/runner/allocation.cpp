#include "tests/emulator/runner/allocation.hpp"

#include <algorithm>
#include <cstring>

#include "tests/emulator/launch_file.hpp"
#include "tests/emulator/runner/failure.hpp"

// NOLINTBEGIN(readability-identifier-naming)
extern "C" void __asan_poison_memory_region(const volatile void*, std::size_t);
extern "C" void __asan_unpoison_memory_region(const volatile void*, std::size_t);
// NOLINTEND(readability-identifier-naming)

namespace sinter::emulator {

Allocation::Allocation(std::size_t size, std::size_t alignment, std::size_t lead) {
  const std::size_t skew = lead + (alignment < 16 ? 8 : 0);
  void* block = nullptr;
  if (posix_memalign(&block, std::max<std::size_t>(alignment, 16), skew + size) != 0) {
    fail("there is no memory for an array");
  }
  block_.reset(block);
  bytes_ = {static_cast<std::byte*>(block) + skew, size};
  std::memset(block, junk, skew + size);
  __asan_poison_memory_region(block, skew);
}

bool Allocation::was_written_before() const {
  return std::any_of(static_cast<std::byte*>(block_.get()), bytes_.data(),
                     [](std::byte held) { return held != std::byte{junk}; });
}

void Allocation::set_forbidden(bool forbidden) const {
  const auto mark = forbidden ? __asan_poison_memory_region : __asan_unpoison_memory_region;
  mark(bytes_.data(), bytes_.size());
}

}  // namespace sinter::emulator
