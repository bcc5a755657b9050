// Raw deflate streams and CRC-32, from zlib, for buffers of any size.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <span>
#include <vector>

namespace sinter::io {

/// Bytes that count as one sequence, though they lie apart.
using Pieces = std::initializer_list<std::span<const std::byte>>;

/// No stream grows by more than this: at best, two bits stand for a run of 258 bytes.
inline constexpr std::size_t greatest_expansion = 1032;

/// The CRC-32 of `bytes` when they follow others whose CRC-32 is `crc`.
std::uint32_t extend_crc(std::uint32_t crc, std::span<const std::byte> bytes);

/// The pieces as one stream, at the level that NumPy uses.
std::vector<std::byte> deflate_pieces(Pieces pieces);

/// Expands a stream only as far as it is asked to.
class Inflater {
 public:
  /// Gives the next part of the stream, of less than 4 GiB, or nothing if there is no more.
  using Supply = std::function<std::vector<std::byte>()>;

  explicit Inflater(Supply supply);
  ~Inflater();

  /// How many bytes it wrote, which is fewer than fit only if the stream has ended.
  std::size_t fill(std::span<std::byte> output);

 private:
  struct State;

  std::unique_ptr<State> stream_;
  Supply supply_;
  std::vector<std::byte> input_;
  bool ended_ = false;
};

}  // namespace sinter::io
