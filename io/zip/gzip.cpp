#include "io/zip/gzip.hpp"

#include <cerrno>
#include <memory>
#include <new>

#include <zlib.h>

#include <sinter/error.hpp>

#include "io/bytes/file.hpp"

namespace sinter::io {

std::optional<std::string> read_expanded(const std::filesystem::path& path, std::int64_t most) {
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(path.c_str(), "rbe"), gzclose);
  check_system(file != nullptr);
  std::string bytes;
  char chunk[1 << 16];
  for (int got = 0; (got = gzread(file.get(), chunk, sizeof chunk)) > 0;) {
    if (std::ssize(bytes) + got > most) return std::nullopt;
    bytes.append(chunk, static_cast<std::size_t>(got));
  }
  int status = Z_OK;
  gzerror(file.get(), &status);
  switch (status) {
    case Z_OK: return bytes;
    case Z_ERRNO: fail_with(errno);
    case Z_MEM_ERROR: throw std::bad_alloc();
    case Z_BUF_ERROR: throw FileError("its gzipped data is truncated");
    default: throw FileError("its gzipped data is damaged");
  }
}

}  // namespace sinter::io
