#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

namespace sinter::io {

/// The bytes of a file or a pipe, expanded if they are gzipped, or nothing if there are over
/// `most`.
std::optional<std::string> read_expanded(const std::filesystem::path& path, std::int64_t most);

}  // namespace sinter::io
