#pragma once

#include <cstddef>
#include <cstdlib>
#include <memory>
#include <span>

namespace sinter::emulator {

/// Heap memory full of junk, around which AddressSanitizer reports every access.
class Allocation {
 public:
  /// It begins `lead` bytes after an aligned address. An `alignment` under 16 is never one of 16,
  /// so none can rely on luck.
  Allocation(std::size_t size, std::size_t alignment, std::size_t lead = 0);

  std::span<std::byte> bytes() const { return bytes_; }

  /// The sanitizer cannot forbid the first bytes of a word, so a write there shows only here.
  bool was_written_before() const;

  /// Says whether an access to the bytes is an error for now.
  void set_forbidden(bool forbidden) const;

 private:
  std::unique_ptr<void, decltype(&std::free)> block_{nullptr, &std::free};
  std::span<std::byte> bytes_;
};

}  // namespace sinter::emulator
