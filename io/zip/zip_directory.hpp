// Finding the members of a zip archive.
#pragma once

#include <vector>

#include "io/bytes/file.hpp"
#include "io/zip/zip_format.hpp"

namespace sinter::io::zip {

struct Member {
  Entry entry;
  std::size_t data_offset = 0;
};

/// The members in the order of their data. Each lies within the file and apart from the others.
std::vector<Member> read_directory(InputFile& file);

}  // namespace sinter::io::zip
