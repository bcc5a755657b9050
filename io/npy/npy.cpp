// NumPy's `.npy` files.
#include <sinter/io.hpp>

#include "io/bytes/error_context.hpp"
#include "io/bytes/write_file.hpp"
#include "io/npy/npy_elements.hpp"
#include "io/npy/npy_header.hpp"

namespace sinter {

Array load_npy(const std::filesystem::path& path) {
  return io::on_file("load_npy: cannot read", path, [&] {
    io::InputFile file(path);
    const io::NpyHeader header = io::read_npy_header(file);
    return io::read_npy_elements(file, header);
  });
}

void save_npy(const std::filesystem::path& path, const Array& a) {
  const std::vector<std::byte> data = a.to_bytes();
  io::on_file("save_npy: cannot write", path, [&] {
    io::write_file(path, [&](io::OutputFile& file) {
      file.write(io::npy_header_bytes(a.dtype(), a.shape()));
      file.write(data);
    });
  });
}

}  // namespace sinter
