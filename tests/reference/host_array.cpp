#include "tests/reference/host_array.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <sstream>
#include <stdexcept>

#include <sinter/creation.hpp>

namespace sinter::reference {
namespace {

static_assert(std::numeric_limits<long double>::digits >= 64);

bool is_signed_integer(DType dtype) { return dtype >= int8 && dtype <= int64; }
bool is_inexact(DType dtype) { return dtype >= float16; }
int part_count(DType dtype) { return dtype >= complex64 ? 2 : 1; }
int part_bits(DType dtype) { return 8 * static_cast<int>(itemsize(dtype)) / part_count(dtype); }

struct FloatFormat {
  int fraction_bits, bias;

  std::uint64_t infinity() const { return std::uint64_t(2 * bias + 1) << fraction_bits; }
  int exponent(long double magnitude) const { return std::max(std::ilogb(magnitude), 1 - bias); }
};

FloatFormat format_of(DType dtype) {
  if (dtype == float16) return {10, 15};
  if (dtype == bfloat16) return {7, 127};
  return part_bits(dtype) == 32 ? FloatFormat{23, 127} : FloatFormat{52, 1023};
}

std::uint64_t encode(long double value, DType dtype) {
  if (is_signed_integer(dtype)) return static_cast<std::uint64_t>(static_cast<std::int64_t>(value));
  if (!is_inexact(dtype)) return static_cast<std::uint64_t>(value);
  const FloatFormat format = format_of(dtype);
  const std::uint64_t sign = std::uint64_t{std::signbit(value)} << (part_bits(dtype) - 1);
  if (std::isnan(value)) return format.infinity() | (1ULL << (format.fraction_bits - 1));
  if (std::isinf(value)) return sign | format.infinity();
  const auto steps = static_cast<std::uint64_t>(std::fabs(value) / spacing(dtype, value));
  const auto binade = static_cast<std::uint64_t>(format.exponent(value) + format.bias - 1);
  return sign | ((binade << format.fraction_bits) + steps);
}

long double decode(std::uint64_t bits, DType dtype) {
  const std::uint64_t sign = bits & (1ULL << (part_bits(dtype) - 1));
  const std::uint64_t rest = bits ^ sign;
  if (is_signed_integer(dtype)) {
    return static_cast<long double>(rest) - static_cast<long double>(sign);
  }
  if (!is_inexact(dtype)) return static_cast<long double>(bits);
  const FloatFormat format = format_of(dtype);
  if (rest > format.infinity()) return std::numeric_limits<long double>::quiet_NaN();
  const std::uint64_t binade = std::max<std::uint64_t>(rest >> format.fraction_bits, 1) - 1;
  const long double magnitude =
      rest == format.infinity()
          ? std::numeric_limits<long double>::infinity()
          : std::ldexp(static_cast<long double>(rest - (binade << format.fraction_bits)),
                       static_cast<int>(binade) + 1 - format.bias - format.fraction_bits);
  return sign != 0 ? -magnitude : magnitude;
}

long double parse_part(const std::string& word, DType dtype) {
  if (!is_inexact(dtype)) return std::stold(word);
  const long double value = std::strtod(word.c_str(), nullptr);
  if (!std::isfinite(value)) return value;
  return std::rint(value / spacing(dtype, value)) * spacing(dtype, value);
}

}  // namespace

DType parse_dtype(const std::string& word) {
  for (int number = 0; number <= static_cast<int>(complex128); ++number) {
    if (to_string(static_cast<DType>(number)) == word) return static_cast<DType>(number);
  }
  throw std::invalid_argument(word + " is not a dtype");
}

Shape parse_shape(const std::string& word) {
  Shape shape;
  std::istringstream extents(word.substr(1, word.size() - 2));
  for (std::string extent; std::getline(extents, extent, ',');) shape.push_back(std::stoll(extent));
  return shape;
}

HostArray parse_array(DType dtype, const Shape& shape, std::span<const std::string> words) {
  HostArray host{dtype, shape, {}};
  for (const std::string& word : words) {
    const std::size_t colon = word.find(':');
    host.elements.emplace_back(parse_part(word.substr(0, colon), dtype),
                               colon == word.npos ? 0 : parse_part(word.substr(colon + 1), dtype));
  }
  return host;
}

long double spacing(DType dtype, long double magnitude) {
  const FloatFormat format = format_of(dtype);
  return std::ldexp(1.0L, format.exponent(magnitude) - format.fraction_bits);
}

Array upload(const HostArray& host) {
  std::vector<std::byte> bytes;
  for (const Number& element : host.elements) {
    for (int part = 0; part < part_count(host.dtype); ++part) {
      const std::uint64_t bits = encode(part == 0 ? element.real() : element.imag(), host.dtype);
      for (int shift = 0; shift < part_bits(host.dtype); shift += 8) {
        bytes.push_back(static_cast<std::byte>(bits >> shift));
      }
    }
  }
  return from_bytes(bytes, host.shape, host.dtype);
}

HostArray download(const Array& array) {
  HostArray host{array.dtype(), array.shape(), {}};
  const std::vector<std::byte> bytes = array.to_bytes();
  const auto width = static_cast<std::size_t>(part_bits(host.dtype) / 8);
  std::size_t offset = 0;
  const auto next_part = [&] {
    std::uint64_t bits = 0;
    std::memcpy(&bits, &bytes[offset], width);
    offset += width;
    return decode(bits, host.dtype);
  };
  while (offset < bytes.size()) {
    const long double real = next_part();
    host.elements.emplace_back(real, part_count(host.dtype) == 2 ? next_part() : 0);
  }
  return host;
}

}  // namespace sinter::reference
