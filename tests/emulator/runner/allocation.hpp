#pragma once

#include <cstddef>
#include <cstdlib>
#include <memory>
#include <span>

namespace sinter::emulator {

/// Heap memory full of junk, around which AddressSanitizer reports every access.
class Allocation {
 public:
  /// An `alignment` under 16 gives memory that is not aligned to 16, so none can rely on luck.
  Allocation(std::size_t size, std::size_t alignment);

  std::span<std::byte> bytes() const { return bytes_; }

  /// Says whether an access to the bytes is an error for now.
  void set_forbidden(bool forbidden) const;

 private:
  std::unique_ptr<void, decltype(&std::free)> block_{nullptr, &std::free};
  std::span<std::byte> bytes_;
};

}  // namespace sinter::emulator
