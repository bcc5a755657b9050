#include "io/npy/npy_elements.hpp"

#include <algorithm>

#include <sinter/creation.hpp>
#include <sinter/manipulation.hpp>

#include "graph/base/dtypes.hpp"
#include "io/bytes/elements.hpp"

namespace sinter::io {
namespace {

void swap_byte_order(std::vector<std::byte>& data, DType dtype) {
  const std::int64_t width = itemsize(graph::real_dtype(dtype));
  for (auto number = data.begin(); number != data.end(); number += width)
    std::reverse(number, number + width);
}

}  // namespace

Array read_npy_elements(Source& source, const NpyHeader& header) {
  std::vector<std::byte> data = read_data(source, header.dtype, header.shape);
  if (header.big_endian) swap_byte_order(data, header.dtype);
  if (!header.fortran_order) return from_bytes(data, header.shape, header.dtype);

  std::vector<std::int64_t> reversed(header.shape.begin(), header.shape.end());
  std::ranges::reverse(reversed);
  return transpose(from_bytes(data, reversed, header.dtype));
}

}  // namespace sinter::io
