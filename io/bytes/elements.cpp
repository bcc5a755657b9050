#include "io/bytes/elements.hpp"

#include <ranges>

#include <fmt/format.h>

#include <sinter/error.hpp>
#include <sinter/eval.hpp>

namespace sinter::io {

std::size_t data_size(DType dtype, const Shape& shape) {
  std::int64_t bytes = itemsize(dtype);
  for (const std::int64_t extent : shape) {
    if (__builtin_mul_overflow(bytes, extent, &bytes)) {
      throw FileError(
          fmt::format("its header claims shape {}, which no file can hold", to_string(shape)));
    }
  }
  return static_cast<std::size_t>(bytes);
}

std::string describe_data(DType dtype, const Shape& shape) {
  return fmt::format("{} data of shape {}", to_string(dtype), to_string(shape));
}

std::vector<std::byte> read_data(Source& source, DType dtype, const Shape& shape) {
  return source.read(data_size(dtype, shape), describe_data(dtype, shape));
}

void eval_together(const NamedArrays& arrays) {
  const auto values = std::views::values(arrays);
  eval(std::vector<Array>(values.begin(), values.end()));
}

}  // namespace sinter::io
