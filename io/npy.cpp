// NumPy's `.npy` files.
#include <algorithm>
#include <bit>

#include <fmt/format.h>

#include <sinter/creation.hpp>
#include <sinter/io.hpp>
#include <sinter/manipulation.hpp>

#include "io/file.hpp"
#include "io/npy_header.hpp"

namespace sinter {
namespace {

static_assert(std::endian::native == std::endian::little, "elements are saved as they lie");

std::size_t data_size(const io::NpyHeader& header) {
  std::int64_t bytes = itemsize(header.dtype);
  for (const std::int64_t extent : header.shape) {
    if (__builtin_mul_overflow(bytes, extent, &bytes)) {
      throw FileError(fmt::format("its header claims shape {}, which no file can hold",
                                  to_string(header.shape)));
    }
  }
  return static_cast<std::size_t>(bytes);
}

void swap_byte_order(std::vector<std::byte>& data, DType dtype) {
  const std::int64_t parts = dtype == complex64 || dtype == complex128 ? 2 : 1;
  const std::int64_t width = itemsize(dtype) / parts;
  for (auto number = data.begin(); number != data.end(); number += width)
    std::reverse(number, number + width);
}

Array read_array(io::InputFile file) {
  const io::NpyHeader header = io::read_npy_header(file);
  std::vector<std::byte> data = file.read(
      data_size(header),
      fmt::format("{} data of shape {}", to_string(header.dtype), to_string(header.shape)));
  if (header.big_endian) swap_byte_order(data, header.dtype);
  if (!header.fortran_order) return from_bytes(data, header.shape, header.dtype);

  std::vector<std::int64_t> reversed(header.shape.begin(), header.shape.end());
  std::ranges::reverse(reversed);
  return transpose(from_bytes(data, reversed, header.dtype));
}

[[noreturn]] void fail(std::string_view action, const std::filesystem::path& path,
                       const Error& cause) {
  throw FileError(fmt::format("{} \"{}\": {}", action, path.string(), cause.what()));
}

}  // namespace

Array load_npy(const std::filesystem::path& path) {
  constexpr std::string_view action = "load_npy: cannot read";
  try {
    return read_array(io::InputFile(path));
  } catch (const FileError& cause) {
    fail(action, path, cause);
  } catch (const LimitError& cause) {  // An empty array's other extents can be anything.
    fail(action, path, cause);
  }
}

void save_npy(const std::filesystem::path& path, const Array& a) {
  const std::string header = io::npy_header_bytes(a.dtype(), a.shape());
  const std::vector<std::byte> data = a.to_bytes();
  try {
    io::write_file(path, {std::as_bytes(std::span(header)), data});
  } catch (const FileError& cause) {
    fail("save_npy: cannot write", path, cause);
  }
}

}  // namespace sinter
