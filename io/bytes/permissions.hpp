// Who may use a file that takes the place of another.
#pragma once

#include <filesystem>

#include <sys/stat.h>

namespace sinter::io {

/// Gives the open `file` the owner, group, mode, access list and attributes of the file at
/// `original`, which has this `status`. Where the caller may not set one, nobody gains access.
void copy_permissions(const std::filesystem::path& original, const struct stat& status, int file);

}  // namespace sinter::io
