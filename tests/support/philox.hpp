// Philox4x32-10 as its authors describe it, apart from the library's own.
#pragma once

#include <array>
#include <cstdint>

namespace sinter::testing {

using PhiloxWords = std::array<std::uint32_t, 4>;

/// The words for a counter and a key.
inline PhiloxWords philox(PhiloxWords x, std::array<std::uint32_t, 2> key) {
  const auto low = [](std::uint64_t product) { return static_cast<std::uint32_t>(product); };
  for (int round = 0; round < 10; ++round) {
    const std::uint64_t left = std::uint64_t{0xD2511F53} * x[0];
    const std::uint64_t right = std::uint64_t{0xCD9E8D57} * x[2];
    x = {low(right >> 32) ^ x[1] ^ key[0], low(right), low(left >> 32) ^ x[3] ^ key[1], low(left)};
    key = {key[0] + 0x9E3779B9, key[1] + 0xBB67AE85};
  }
  return x;
}

/// The word at `position` in a stream of a seed.
inline std::uint32_t philox_word(std::uint64_t seed, std::uint64_t stream, std::int64_t position) {
  const auto half = [](std::uint64_t both, int which) {
    return static_cast<std::uint32_t>(both >> 32 * which);
  };
  const auto place = static_cast<std::uint64_t>(position);
  return philox({half(place / 4, 0), half(place / 4, 1), half(stream, 0), half(stream, 1)},
                {half(seed, 0), half(seed, 1)})[place % 4];
}

}  // namespace sinter::testing
