// Saving to a path, whatever is there.
#pragma once

#include <filesystem>
#include <functional>

#include "io/bytes/file.hpp"

namespace sinter::io {

/// Writes the contents of a file.
using Contents = std::function<void(OutputFile&)>;

/// Gives `path` these contents, or leaves it as it was. A symbolic link is followed, and a file
/// keeps its permissions. A pipe, a device or a descriptor such as /dev/stdout is written to.
void write_file(const std::filesystem::path& path, const Contents& contents);

}  // namespace sinter::io
