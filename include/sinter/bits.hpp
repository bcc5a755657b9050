// The bits of integers, counted, packed and unpacked.
#pragma once

#include <cstdint>
#include <optional>

#include <sinter/array.hpp>

#pragma GCC visibility push(default)
namespace sinter {

/// How many bits are set in the magnitude of each integer, as uint8.
Array bitwise_count(const Array& a);

/// Which bit of a byte comes first: the most significant, or the least.
enum class BitOrder : std::uint8_t { big, little };

/// Options of `packbits`.
struct PackbitsOptions {
  std::optional<std::int64_t> axis = {};  ///< Without one, the array is flattened.
  BitOrder bitorder = BitOrder::big;
};

/// Whether each integer or boolean is nonzero, eight to a uint8. Zeros fill the last of a line.
Array packbits(const Array& a, PackbitsOptions options = {});

/// Options of `unpackbits`.
struct UnpackbitsOptions {
  std::optional<std::int64_t> axis = {};   ///< Without one, the array is flattened.
  std::optional<std::int64_t> count = {};  ///< The bits to give of a line; if negative, to drop.
  BitOrder bitorder = BitOrder::big;
};

/// The bits of each uint8, as eight that are 0 or 1.
Array unpackbits(const Array& a, UnpackbitsOptions options = {});

}  // namespace sinter
#pragma GCC visibility pop
